---
ancestor: null
releases:
  0.1.0:
    release_date: "2027-01-04"
    changes:
      release_summary: >-
        The first release. Triage and recovery, fit, tenants as code, capacity, SLO alerts, right-sizing, cost by tenant,
        autoscaling, rebalancing, an HTML report, four graded labs and their sandbox.
        Snapshots and lab records have format 1.
