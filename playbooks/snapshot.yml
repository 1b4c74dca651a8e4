---
- name: Save a snapshot of the cluster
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
        - name: Read the cluster and write the file
          headroom.k8s.snapshot:
            kubeconfig: "{{ __headroom_kubeconfig }}"
            context: "{{ context | default(omit) }}"
            snapshot: "{{ __headroom_snapshot }}"
            namespace: "{{ snapshot_namespace | default(omit) }}"
            dest: "{{ dest | default('snapshot.json') | headroom.k8s.user_path(subfolder_before_file=__headroom_host) }}"
          register: headroom_snapshot

        - name: Show what was saved
          headroom.k8s.show:
            lines: "{{ headroom_snapshot.lines }}"
