---
# The roles tenants, quotas and limit_ranges share these, so they carry the collection's prefix.
headroom_tiers: {} # noqa: var-naming[no-role-prefix]
headroom_prune: false # noqa: var-naming[no-role-prefix]
headroom_max_overcommit: {} # noqa: var-naming[no-role-prefix]
headroom_stop_on_impact: false # noqa: var-naming[no-role-prefix]
