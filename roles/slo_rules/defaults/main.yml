---
slo_rules_slos: []
slo_rules_tenant_alerts: false
slo_rules_tenant_alert_settings: {}
slo_rules_dest: ""
slo_rules_tests_dir: ""
slo_rules_namespace: ""
slo_rules_name: headroom-slo
slo_rules_labels: {}
slo_rules_create_namespace: false
slo_rules_install_crd: false
slo_rules_state: present
