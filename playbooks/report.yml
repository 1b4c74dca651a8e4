---
- name: Report on the cluster
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/cluster.yml
  vars:
    __report_dir: "{{ report_dir | default('report') }}"
    __own_dir: "{{ __report_dir | headroom.k8s.user_path(subfolder=__headroom_host) }}"
    # In a fleet, the summary lists a cluster that failed.
    __in_fleet: "{{ ansible_play_hosts_all | length > 1 }}"
    __activity_is_file: "{{ activity is defined and activity is string and activity is search('(?i)[.](csv|tsv|txt)$') }}"
    __hosts: "{{ ansible_play_hosts_all | map('extract', hostvars) }}"
    # A report that was skipped takes the failure of its reading.
    __reports: >-
      {{ __hosts | map(attribute='headroom_reading', default={})
         | zip(__hosts | map(attribute='headroom_report', default={})) | map('combine') }}
  tasks:
    - name: Check the command line
      ansible.builtin.import_tasks: tasks/whole_values.yml

    - name: Work on the controller
      delegate_to: localhost
      block:
        - name: Read the cluster
          headroom.k8s.snapshot:
            kubeconfig: "{{ __headroom_kubeconfig }}"
            context: "{{ context | default(omit) }}"
            dest: "{{ __own_dir }}/snapshot.json"
          register: headroom_reading
          # Check mode writes no snapshot, so the next task reads the cluster itself.
          when: snapshot is undefined and not ansible_check_mode
          ignore_errors: "{{ __in_fleet }}"

        - name: Read the usage, work out the answers, and write the page
          headroom.k8s.report:
            kubeconfig: "{{ __headroom_kubeconfig }}"
            context: "{{ context | default(omit) }}"
            snapshot: "{{ headroom_reading.path | default(__headroom_snapshot) }}"
            tenant_label: "{{ __headroom_tenant_label }}"
            report_dir: "{{ __own_dir }}"
            title: "{{ title | default(__headroom_host) or omit }}"
            usage: "{{ usage | default('') | headroom.k8s.user_path or omit }}"
            patch_dir: "{{ patch_dir | default('') | headroom.k8s.user_path(subfolder=__headroom_host) or omit }}"
            prometheus_ca_cert: "{{ prometheus_ca_cert | default('') | headroom.k8s.user_path or omit }}"
            activity: "{{ activity | headroom.k8s.user_path if __activity_is_file | bool else activity | default(omit) }}"
            timestamp_format: "{{ timestamp_format | default(omit) }}"
            prometheus_url: "{{ prometheus_url | default(omit) }}"
            prometheus_token: "{{ prometheus_token | default(omit) }}"
            prometheus_username: "{{ prometheus_username | default(omit) }}"
            prometheus_password: "{{ prometheus_password | default(omit) }}"
            prometheus_tenant: "{{ prometheus_tenant | default(omit) }}"
            prometheus_labels: "{{ prometheus_labels | default(omit) }}"
            start: "{{ start | default(omit) }}"
            end: "{{ end | default(omit) }}"
            history_days: "{{ history_days | default(omit) }}"
            total_cost: "{{ total_cost | default(omit) }}"
            prices: "{{ prices | default(omit) }}"
            node_prices: "{{ node_prices | default(omit) }}"
            currency: "{{ currency | default(omit) }}"
            method: "{{ method | default(omit) }}"
            activity_namespaces: "{{ activity_namespaces | default(omit) }}"
            shared_namespaces: "{{ shared_namespaces | default(omit) }}"
            spread_idle: "{{ spread_idle | default(omit) }}"
            spread_shared: "{{ spread_shared | default(omit) }}"
            pool_label: "{{ pool_label | default(omit) }}"
            simulated: "{{ simulated | default(omit) }}"
          register: headroom_report
          when: headroom_reading is succeeded
          ignore_errors: "{{ __in_fleet }}"

        - name: Show what to do first
          headroom.k8s.show:
            lines: "{{ headroom_report.lines }}"
          when: headroom_report.lines is defined

    - name: Summarise an inventory of clusters
      delegate_to: localhost
      when: __headroom_host != '' and inventory_hostname == ansible_play_hosts[0]
      block:
        - name: Write the summary across the clusters
          headroom.k8s.fleet_report:
            report_dir: "{{ __report_dir | headroom.k8s.user_path }}"
            reports: "{{ dict(ansible_play_hosts_all | zip(__reports)) }}"
          register: headroom_fleet

        - name: Show the summary
          headroom.k8s.show:
            lines: "{{ headroom_fleet.lines }}"

        - name: Fail when no cluster gave a report
          ansible.builtin.fail:
            msg: "{{ headroom_fleet.lines[0] }}"
          when: headroom_fleet.totals.clusters == 0
