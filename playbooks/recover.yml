---
- name: Plan a workload's recovery, or apply it
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/cluster.yml
  vars:
    # workload is NAMESPACE/KIND/NAME, as triage prints it. The three also work as variables of their own, though
    # Ansible warns of two of those names, and Jinja's function `namespace` keeps that one from being undefined.
    __headroom_workload: >-
      {{ workload.split('/') if workload is defined else
         [lookup('ansible.builtin.vars', 'namespace', default=''), kind | default('Deployment'), name | default('')] }}
  tasks:
    - name: Check the command line
      ansible.builtin.import_tasks: tasks/whole_values.yml

    - name: Work on the controller
      delegate_to: localhost
      block:
        - name: Ask for the workload
          ansible.builtin.fail:
            msg: "Name the workload, as in: -e workload=tenant-red/Deployment/ledger"
          when: __headroom_workload | length != 3 or '' in __headroom_workload

        - name: Plan the recovery, and apply it if told to
          headroom.k8s.recover:
            kubeconfig: "{{ __headroom_kubeconfig }}"
            context: "{{ context | default(omit) }}"
            snapshot: "{{ __headroom_snapshot }}"
            tenant_label: "{{ __headroom_tenant_label }}"
            namespace: "{{ __headroom_workload[0] }}"
            kind: "{{ __headroom_workload[1] }}"
            name: "{{ __headroom_workload[2] }}"
            apply: "{{ apply | default(false) }}"
            remedy: "{{ remedy | default(omit) }}"
            timeout: "{{ recover_timeout | default(timeout) | default(omit) }}"
          register: headroom_recovery

        - name: Show the plan and its outcome
          headroom.k8s.show:
            lines: "{{ headroom_recovery.lines }}"
