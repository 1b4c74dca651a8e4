---
- name: Apply the tenant list
  headroom.k8s.tenants:
    kubeconfig: "{{ headroom_kubeconfig | default(kubeconfig) | default('') | headroom.k8s.user_path or omit }}"
    context: "{{ headroom_context | default(context) | default('') or omit }}"
    tenant_label: "{{ headroom_tenant_label | default(tenant_label) | default(omit) }}"
    tenants: "{{ headroom_tenants }}"
    tiers: "{{ headroom_tiers }}"
    prune: "{{ headroom_prune }}"
    max_overcommit: "{{ headroom_max_overcommit }}"
    stop_on_impact: "{{ headroom_stop_on_impact }}"
    manage: "{{ __tenants_manage | default(omit) }}"
    hold: "{{ __tenants_hold }}"
  register: headroom_tenants_result # noqa: var-naming[no-role-prefix]

- name: Show the changes and their effect
  headroom.k8s.show:
    lines: "{{ headroom_tenants_result.lines }}"
