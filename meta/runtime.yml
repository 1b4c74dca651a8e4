---
requires_ansible: ">=2.17.0"
action_groups:
  k8s:
    - metadata:
        extend_group: [kubernetes.core.k8s]
    - act
    - autoscale_info
    - capacity_info
    - capture
    - collect
    - cost_info
    - fit_info
    - grade
    - rebalance
    - recover
    - report
    - rightsize_info
    - slo_rules
    - snapshot
    - tenants
    - triage_info
