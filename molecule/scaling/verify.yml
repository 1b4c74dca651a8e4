---
- name: Verify the scaling lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Grade every step, now that the last has run
      headroom.k8s.grade:
        lab: scaling
        lab_dir: "{{ lab_dir }}"
      register: result

    - name: Plan again, with the default policy
      headroom.k8s.rebalance:
        kubeconfig: "{{ sandbox_dir }}/kubeconfig"
      register: second

    - name: Check the grade and the evidence
      ansible.builtin.assert:
        that:
          - result.passed and not result.complete
          - result.checks | selectattr('status', 'eq', 'skipped') | map(attribute='step') | list == ['oom', 'throttle']
          - "headroom_requests.observed == {'running': 6, 'pending': 2, 'free_cpu_m': 40}"
          - "headroom_hpa.at_100_percent == {'predicted': 4, 'observed': 4}"
          - "headroom_hpa.under_more_load == {'predicted': 10, 'observed': 10}"
          - headroom_skew.counts == [9, 1, 0]
          - headroom_policy.moves == 0
          - headroom_rebalance.counts == [4, 3, 3]
          - headroom_rebalance.moves | map(attribute='as_predicted') | list == [true] * 5
          - second.moves == []
