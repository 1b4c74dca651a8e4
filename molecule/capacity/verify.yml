---
- name: Verify the capacity lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Grade every step, now that the last has run
      headroom.k8s.grade:
        lab: capacity
        lab_dir: "{{ lab_dir }}"
      register: result

    - name: Check the grade and the evidence
      ansible.builtin.assert:
        that:
          - result.passed and result.complete
          - result.steps | length == 8
          - headroom_quota.request.status == 403
          - headroom_pending.pod.node is none
          - headroom_recovered.pod.uid != headroom_pending.pod.uid
          - headroom_report.pending_request_m == headroom_report.node_allocatable_m + 1000
