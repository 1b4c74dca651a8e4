---
- name: Make the cluster match the tenant list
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
        - name: Apply namespaces, limits, quotas, network policies and access
          ansible.builtin.import_role:
            name: headroom.k8s.tenants
