---
- name: Use the roles as a platform team with its own names would
  hosts: localhost
  gather_facts: false
  vars:
    sandbox_dir: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/sandbox"
    headroom_kubeconfig: "{{ sandbox_dir }}/kubeconfig"
    headroom_tenant_label: example.org/squad
    headroom_max_overcommit: 1.25
    headroom_tiers:
      standard:
        quota: {requests.cpu: 4, requests.memory: 8Gi}
        limits: {default: {cpu: 500m, memory: 256Mi}, max: {cpu: 2}}
        pod_security: baseline
        default_deny: ingress
    payments:
      name: payments
      owner: payments@example.org
      namespaces: [pay-prod, pay-test]
      tier: standard
      editors: {groups: [payments-dev]}
    grown: "{{ payments | combine({'quota': {'requests.cpu': 6}}) }}"
    actions: "{{ headroom_tenants_result.changes | map(attribute='action') | list }}"
  module_defaults:
    group/headroom.k8s.k8s:
      kubeconfig: "{{ headroom_kubeconfig }}"
  tasks:
    - name: Start a cluster
      ansible.builtin.import_role: {name: headroom.k8s.sandbox}

    - name: Preview the first run
      ansible.builtin.import_role: {name: headroom.k8s.tenants}
      vars: {headroom_tenants: ["{{ payments }}"]}
      check_mode: true
      diff: true

    - name: Keep the preview
      ansible.builtin.set_fact:
        preview: "{{ headroom_tenants_result.changes }}"

    - name: Create
      ansible.builtin.import_role: {name: headroom.k8s.tenants}
      vars: {headroom_tenants: ["{{ payments }}"]}

    - name: The run did what the preview said
      ansible.builtin.assert:
        that: ["actions == ['create'] * 10", headroom_tenants_result.changes == preview]

    - name: Raise the quotas alone
      ansible.builtin.import_role: {name: headroom.k8s.quotas}
      vars: {headroom_tenants: ["{{ grown }}"]}

    - name: Two quotas changed, and the new overcommit was told
      ansible.builtin.assert:
        that: ["actions == ['update'] * 2", headroom_tenants_result.overcommit.cpu.after == 0.5]

    - name: Let a LimitRange and a namespace drift
      kubernetes.core.k8s:
        definition:
          - apiVersion: v1
            kind: LimitRange
            metadata: {name: pay-prod-limits, namespace: pay-prod}
            spec: {limits: [{type: Container, max: {cpu: "64"}}]}
          - apiVersion: v1
            kind: Namespace
            metadata: {name: pay-prod, labels: {pod-security.kubernetes.io/enforce: privileged}}

    - name: Repair the limits alone
      ansible.builtin.import_role: {name: headroom.k8s.limit_ranges}
      vars: {headroom_tenants: ["{{ grown }}"]}

    - name: Only the LimitRange was repaired
      ansible.builtin.assert:
        that: headroom_tenants_result.changes | map(attribute='name') | list == ['pay-prod-limits']

    - name: Repair the rest
      ansible.builtin.import_role: {name: headroom.k8s.tenants}
      vars: {headroom_tenants: ["{{ grown }}"]}

    - name: Read the capacity
      headroom.k8s.capacity_info:
        tenant_label: "{{ headroom_tenant_label }}"
      register: capacity

    - name: Only the namespace was left to repair, and both quotas count for the squad
      ansible.builtin.assert:
        that:
          - headroom_tenants_result.changes | map(attribute='name') | list == ['pay-prod']
          - (capacity.tenants | selectattr('tenant', '==', 'payments') | first).promised.cpu_m == 12000

    - name: Deploy the tenant alerts
      ansible.builtin.import_role: {name: headroom.k8s.slo_rules}
      vars:
        slo_rules_tenant_alerts: true
        slo_rules_namespace: observability
        slo_rules_create_namespace: true
        slo_rules_install_crd: true

    - name: Remove the tenant
      ansible.builtin.import_role: {name: headroom.k8s.tenants}
      vars: {headroom_tenants: ["{{ grown | combine({'state': 'absent'}) }}"]}

    - name: Look for its namespaces
      kubernetes.core.k8s_info:
        kind: Namespace
        label_selectors: [example.org/squad=payments]
        field_selectors: [status.phase=Active]
      register: active

    - name: The alerts were stored, and the namespaces are going
      ansible.builtin.assert:
        that: [slo_rules_result is changed, "actions == ['delete'] * 2", not active.resources]
