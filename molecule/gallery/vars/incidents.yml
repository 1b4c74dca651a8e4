---
# One namespace and one Deployment `app` for each incident. `pool` confines its pods to nodes of their own,
# by a label that no remedy may set. `remedy` is the one that triage must offer.
gallery_pool: node.kubernetes.io/instance-type
gallery_nodes:
  - {prefix: spare, count: 3, cpu: 2}
  - {prefix: common, labels: {node.kubernetes.io/instance-type: common}}
  - {prefix: taint, labels: {node.kubernetes.io/instance-type: taint}, taints: [{key: reserved}]}
  - {prefix: cordon, labels: {node.kubernetes.io/instance-type: cordon}}
  - {prefix: small, cpu: 2, labels: {node.kubernetes.io/instance-type: small}}
  - {prefix: split, count: 2, cpu: 3, labels: {node.kubernetes.io/instance-type: split}}
  - {prefix: full, cpu: 2, labels: {node.kubernetes.io/instance-type: full}}
  - {prefix: port, labels: {node.kubernetes.io/instance-type: port}}
  - {prefix: apart, labels: {node.kubernetes.io/instance-type: apart}}
  - {prefix: east, labels: {node.kubernetes.io/instance-type: zones, topology.kubernetes.io/zone: east}}
  - {prefix: west, cpu: 1, labels: {node.kubernetes.io/instance-type: zones, topology.kubernetes.io/zone: west}}
gallery:
  - {name: quota, cause: quota_exceeded, pods: 2, replicas: 4, quota: {requests.cpu: 200m}, remedy: raise_quota}
  - {name: unstated, cause: quota_requires_value, quota: {limits.memory: 1Gi}}
  - {name: range, cause: limit_range, limits: {type: Container, min: {cpu: 500m}}}
  - {name: invalid, cause: invalid, cpu: 1, limits: {type: Container, default: {cpu: 500m}}}
  - {name: security, cause: pod_security, labels: {pod-security.kubernetes.io/enforce: restricted}}
  - {name: webhook, cause: webhook, labels: {gallery: webhook}}
  - {name: selector, cause: node_selector, pods: 3, replicas: 3, cpu: 1, selector: {pool: gpu}, remedy: label_nodes}
  - {name: both, cause: quota_exceeded, quota: {pods: 0}, selector: {pool: ssd}, remedy: raise_quota+label_nodes}
  - {name: taint, cause: taint, pool: taint, remedy: add_nodes}
  - {name: cordon, cause: cordon, pool: cordon, remedy: uncordon}
  - {name: large, cause: too_large, pool: small, cpu: 3, remedy: add_nodes}
  - {name: split, cause: fragmented, pool: split, replicas: 3, cpu: 2, remedy: add_nodes}
  - {name: full, cause: no_room, pool: full, pods: 3, replicas: 5, cpu: 1, remedy: add_nodes}
  - name: port
    cause: host_port
    pool: port
    replicas: 2
    remedy: add_nodes
    ports: [{containerPort: 80, hostPort: 8080}]
  - name: apart
    cause: pod_affinity
    pool: apart
    pods: 2
    replicas: 3
    remedy: add_nodes
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: app}}}
  - name: spread
    cause: topology_spread
    pool: zones
    replicas: 4
    cpu: 1
    remedy: add_nodes
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: app}}
  - {name: volume, cause: volume, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: missing}}]}}
  - {name: gate, cause: scheduling_gate, spec: {schedulingGates: [{name: example.org/approval}]}}
