---
- name: Verify the ops lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Grade every step, now that the last has run
      headroom.k8s.grade:
        lab: ops
        lab_dir: "{{ lab_dir }}"
      register: result

    - name: Check the grade and the evidence
      ansible.builtin.assert:
        that:
          - result.passed and result.complete
          - result.steps | length == 8
          - "headroom_inventory == {'tenants': 3, 'tenant_list': 'tenant-gold,tenant-green,tenant-red'}"
          - headroom_capacity.quota_cpu / headroom_capacity.allocatable_cpu == 1.125
          - headroom_triage.required_cpu == '1500m'
          - headroom_ops_report.ledger_running == headroom_triage.replicas
