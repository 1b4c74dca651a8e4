---
- name: Verify the resources lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Grade every step, now that the last has run
      headroom.k8s.grade:
        lab: resources
        lab_dir: "{{ lab_dir }}"
      register: result

    - name: Check the grade and the evidence
      ansible.builtin.assert:
        that:
          - result.passed and result.complete
          - result.steps | length == 8
          - headroom_quota_denied.request.status == 403
          - headroom_quota_admitted.request.status == 201
          - headroom_quota_lowered.quota.used['requests.cpu'] == '250m'
          - headroom_budget_restored.control == headroom_baseline.control
