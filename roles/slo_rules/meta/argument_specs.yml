---
argument_specs:
  main:
    short_description: Generate Prometheus alerts for SLOs and tenants, test them, and deploy what passed
    version_added: 0.1.0
    author: The headroom.k8s maintainers
    description:
      - Calls M(headroom.k8s.slo_rules), prints the outcome, and leaves the result in C(slo_rules_result).
      - Relative paths start from the folder in which Ansible was started.
    options:
      slo_rules_slos:
        description: The objectives, as the module's C(slos).
        type: list
        elements: dict
        default: []
      slo_rules_tenant_alerts:
        description: Adds alerts for a quota nearly full, overcommit, and pods Pending too long.
        type: bool
        default: false
      slo_rules_tenant_alert_settings:
        description: Their thresholds, as the module's C(tenant_alert_settings).
        type: dict
        default: {}
      slo_rules_dest:
        description: The plain rule file to write. Empty means none.
        type: str
        default: ""
      slo_rules_tests_dir:
        description: A folder for the rule file's generated promtool tests. Empty means that they are not kept.
        type: str
        default: ""
      slo_rules_namespace:
        description: The namespace of the PrometheusRule. Empty means that no cluster is contacted.
        type: str
        default: ""
      slo_rules_name:
        description: The name of the PrometheusRule.
        type: str
        default: headroom-slo
      slo_rules_labels:
        description: The labels of the PrometheusRule, such as those that a Prometheus' C(ruleSelector) asks for.
        type: dict
        default: {}
      slo_rules_create_namespace:
        description: Creates the namespace if it is missing.
        type: bool
        default: false
      slo_rules_install_crd:
        description: Defines the PrometheusRule kind if the cluster lacks it.
        type: bool
        default: false
      slo_rules_state:
        description: V(absent) removes the object and the files that the role made.
        type: str
        choices: [present, absent]
        default: present
      headroom_kubeconfig:
        description: The kubeconfig, as a path or a dictionary. Without it, the usual credentials apply.
        type: raw
      headroom_context:
        description: The kubeconfig's context.
        type: str
      headroom_tenant_label:
        description: The label of a pod or a namespace that names its tenant.
        type: str
    examples: |
      - name: Write tested burn-rate alerts to a rule file
        ansible.builtin.import_role:
          name: headroom.k8s.slo_rules
        vars:
          slo_rules_dest: rules/platform.yaml
          slo_rules_slos:
            - name: checkout
              objective: 99.9
              total: http_requests_total{job="checkout"}
              failure: http_requests_total{job="checkout",code=~"5.."}
