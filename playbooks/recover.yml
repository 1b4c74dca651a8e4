---
- name: Plan a workload's recovery, or apply it
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/cluster.yml
  vars:
    # Jinja has a function named namespace, so the bare variable is never undefined.
    __headroom_namespace: "{{ lookup('ansible.builtin.vars', 'namespace', default='') }}"
    # Ansible warns of a variable called name, so workload is offered in its place.
    __headroom_name: "{{ workload | default(name) | default('') }}"
  tasks:
    - name: Work on the controller
      delegate_to: localhost
      block:
        - name: Ask for the workload
          ansible.builtin.fail:
            msg: "Name the workload, as in: -e namespace=tenant-red -e kind=Deployment -e workload=ledger"
          when: not __headroom_namespace or not __headroom_name

        - name: Plan the recovery, and apply it if told to
          headroom.k8s.recover:
            kubeconfig: "{{ __headroom_kubeconfig }}"
            context: "{{ context | default(omit) }}"
            snapshot: "{{ __headroom_snapshot }}"
            tenant_label: "{{ __headroom_tenant_label }}"
            namespace: "{{ __headroom_namespace }}"
            kind: "{{ kind | default(omit) }}"
            name: "{{ __headroom_name }}"
            apply: "{{ apply | default(false) }}"
            remedy: "{{ remedy | default(omit) }}"
            timeout: "{{ recover_timeout | default(timeout) | default(omit) }}"
          register: headroom_recovery

        - name: Show the plan and its outcome
          headroom.k8s.show:
            lines: "{{ headroom_recovery.lines }}"
