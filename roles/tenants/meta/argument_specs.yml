---
argument_specs:
  main:
    short_description: Make a cluster match a list of tenants
    version_added: 0.1.0
    author: The headroom.k8s maintainers
    description:
      - Applies all that the list declares, with M(headroom.k8s.tenants).
      - The module's result is left in C(headroom_tenants_result).
    options:
      headroom_tenants:
        description: The tenants, as the collection's C(docs/tenants.md) describes them.
        type: list
        elements: raw
        required: true
      headroom_tiers:
        description: Named settings that a tenant takes with C(tier).
        type: dict
      headroom_tenant_label:
        description: The label with a tenant's name. Else C(tenant_label), else C(platform.labhub.io/tenant).
        type: str
      headroom_prune:
        description: Delete the role's objects that a listed namespace no longer declares.
        type: bool
      headroom_max_overcommit:
        description: Change nothing if the overcommit would rise above this number, or these numbers by resource.
        type: raw
      headroom_stop_on_impact:
        description: Change nothing if a quota would fall below its use, or a workload's pods would be refused.
        type: bool
      headroom_kubeconfig:
        description: A path or an inline kubeconfig. Else C(kubeconfig), else kubernetes.core's defaults.
        type: raw
      headroom_context:
        description: The kubeconfig's context. Else C(context), else the current one.
        type: str
    examples: |
      - name: Apply the list
        ansible.builtin.import_role:
          name: headroom.k8s.tenants
        vars:
          headroom_tenants:
            - name: red
              quota: {requests.cpu: 9, requests.memory: 24Gi}
