---
- name: Plan the evictions that spread pods better, or make them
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
        # The module holds a lock for each cluster, so hosts that name the same one apply in turn.
        - name: Plan the moves, and make them if told to
          headroom.k8s.rebalance:
            kubeconfig: "{{ __headroom_kubeconfig }}"
            context: "{{ context | default(omit) }}"
            snapshot: "{{ __headroom_snapshot }}"
            tenant_label: "{{ __headroom_tenant_label }}"
            policy: "{{ policy | headroom.k8s.user_path if policy is defined else omit }}"
            apply: "{{ apply | default(false) }}"
            max_moves: "{{ max_moves | default(omit) }}"
            timeout: "{{ rebalance_timeout | default(omit) }}"
          register: headroom_rebalancing

        - name: Show the moves, and why other pods stay
          headroom.k8s.show:
            lines: "{{ headroom_rebalancing.lines }}"
