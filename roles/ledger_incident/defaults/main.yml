---
ledger_incident_name: ledger
ledger_incident_namespace: tenant-red
ledger_incident_replicas: 3
ledger_incident_node_selector:
  platform.labhub.io/pool: gpu
ledger_incident_requests:
  cpu: 500m
  memory: 512Mi
ledger_incident_limits: "{{ ledger_incident_requests }}"
ledger_incident_image: docker.io/library/busybox:1.36.1@sha256:73aaf090f3d85aa34ee199857f03fa3a95c8ede2ffd4cc2cdb5b94e566b11662
ledger_incident_image_pull_policy: Always
ledger_incident_state: present
ledger_incident_apply: true
ledger_incident_dest: ""
