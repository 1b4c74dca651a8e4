---
- name: Triage the cluster
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/cluster.yml
  tasks:
    - name: Check the command line
      ansible.builtin.import_tasks: tasks/whole_values.yml

    - name: Work on the controller
      delegate_to: localhost
      block:
        - name: Find the workloads that are short of pods
          headroom.k8s.triage_info:
            kubeconfig: "{{ __headroom_kubeconfig }}"
            context: "{{ context | default(omit) }}"
            snapshot: "{{ __headroom_snapshot }}"
            tenant_label: "{{ __headroom_tenant_label }}"
            tenant: "{{ tenant | default(omit) }}"
            # Ansible warns of a variable named namespace, and Jinja's function of that name is never undefined.
            namespace: "{{ triage_namespace | default(lookup('ansible.builtin.vars', 'namespace', default='')) }}"
            kubelets: "{{ kubelets | default(omit) }}"
            throttling_window: "{{ throttling_window | default(omit) }}"
            dest: "{{ dest | default('triage.json') | headroom.k8s.user_path(subfolder_before_file=__headroom_host) }}"
          register: headroom_triage

        - name: Show the findings
          headroom.k8s.show:
            lines: "{{ headroom_triage.lines }}"

        - name: Fail unless all is clear
          ansible.builtin.fail:
            msg: "{{ headroom_triage.lines[0] }}"
          when: fail_on_findings | default(false) | bool and not headroom_triage.summary.all_clear
