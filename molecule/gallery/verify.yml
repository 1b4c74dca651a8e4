---
- name: Diagnose every incident, and prove every remedy
  hosts: localhost
  gather_facts: false
  vars_files:
    - vars/incidents.yml
  vars:
    staged: "{{ gallery | sort(attribute='name') }}"
    found: "{{ before.findings | sort(attribute='namespace') }}"
    mendable: "{{ staged | selectattr('remedy', 'defined') }}"
  module_defaults:
    group/headroom.k8s.k8s:
      kubeconfig: "{{ sandbox_dir }}/kubeconfig"
  tasks:
    - name: Triage, once the controllers and the scheduler have had their say
      headroom.k8s.triage_info:
      register: before
      until:
        - found | map(attribute='namespace') == staged | map(attribute='name')
        - found | map(attribute='cause') == staged | map(attribute='cause')
        - found | map(attribute='pods') == staged | map(attribute='pods', default=1)
        - found | rejectattr('cause', 'eq', 'scheduling_gate') | rejectattr('message') | length == 0
      retries: 30
      delay: 1

    - name: Show the screen
      headroom.k8s.show:
        lines: "{{ before.lines }}"

    - name: Check the remedies that are offered
      ansible.builtin.assert:
        that:
          - found | selectattr('remedies') | map(attribute='namespace') == mendable | map(attribute='name')
          - found | map(attribute='remedies') | flatten | map(attribute='id') == mendable | map(attribute='remedy')

    - name: Apply those that recover may apply
      headroom.k8s.recover:
        namespace: "{{ item }}"
        kind: Deployment
        name: app
        apply: true
      loop: "{{ mendable | rejectattr('remedy', 'eq', 'add_nodes') | map(attribute='name') }}"
      register: recovery
      failed_when: recovery is failed or recovery.after.placed != recovery.after.wanted

    - name: Add the nodes that the others ask for
      headroom.k8s.sandbox:
        dir: "{{ sandbox_dir }}"
        nodes: "{{ gallery_nodes + lookup('ansible.builtin.template', 'new_nodes.yml.j2') | from_yaml }}"

    - name: Wait until only the incidents without a remedy are left
      headroom.k8s.triage_info:
      register: after
      until:
        - after.summary.starting == 0
        - after.findings | map(attribute='namespace') | sort == staged | difference(mendable) | map(attribute='name') | sort
      retries: 60
      delay: 1
