---
- name: Generate and test the rules, and make them {{ slo_rules_state }}
  headroom.k8s.slo_rules:
    kubeconfig: "{{ headroom_kubeconfig | default('') | headroom.k8s.user_path or omit }}"
    context: "{{ headroom_context | default('') or omit }}"
    tenant_label: "{{ headroom_tenant_label | default(omit) }}"
    slos: "{{ slo_rules_slos }}"
    tenant_alerts: "{{ slo_rules_tenant_alerts }}"
    tenant_alert_settings: "{{ slo_rules_tenant_alert_settings }}"
    dest: "{{ slo_rules_dest | headroom.k8s.user_path or omit }}"
    tests_dir: "{{ slo_rules_tests_dir | headroom.k8s.user_path or omit }}"
    namespace: "{{ slo_rules_namespace or omit }}"
    name: "{{ slo_rules_name }}"
    labels: "{{ slo_rules_labels }}"
    create_namespace: "{{ slo_rules_create_namespace }}"
    install_crd: "{{ slo_rules_install_crd }}"
    state: "{{ slo_rules_state }}"
  register: slo_rules_result

- name: Show what was tested and where it went
  headroom.k8s.show:
    lines: "{{ slo_rules_result.lines }}"
