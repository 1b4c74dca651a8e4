# Pod scheduling as recorded from Kubernetes v1.34.3, default scheduler profile. `expect` is the scheduler's.
# Manifests are as submitted, before the server's defaulting. A cordoned Node has spec.unschedulable but no taint.
# A reason that the scheduler gives without a count is recorded for every node; a gated Pod has no reasons.

- name: node_selector_miss
  about: One node has another value for the selected label and one lacks it.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-01}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, disk: hdd}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-01}
    spec:
      nodeSelector: {disk: ssd}
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect:
    schedulable: false
    message: '0/2 nodes are available: 2 node(s) didn''t match Pod''s node affinity/selector. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling.'
    reasons: {node(s) didn't match Pod's node affinity/selector: 2}

- name: affinity_terms_are_ored
  about: A node that meets only the second term is enough.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-03}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, topology.kubernetes.io/zone: zone-2, cores: '16'}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-03}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-1]}]}
            - {matchExpressions: [{key: cores, operator: Gt, values: ['8']}]}
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect: {schedulable: true, message: null, reasons: {}}

- name: affinity_not_in_matches_missing_label
  about: NotIn is met by a node that lacks the label altogether.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-04}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, pool: spot}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-04}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: NotIn, values: [spot]}]}]}
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect: {schedulable: true, message: null, reasons: {}}

- name: affinity_match_fields
  about: matchFields narrows the nodes before any filter runs, so the others get a reason of their own, even the cordoned one.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-06}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: 50m, memory: 4Gi, pods: '110'}
      allocatable: {cpu: 50m, memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c}}
    spec: {unschedulable: true}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-06}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [node-a]}]}]}
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect:
    schedulable: false
    message: '0/3 nodes are available: 1 Insufficient cpu, 2 node(s) didn''t satisfy plugin(s) [NodeAffinity]. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
    reasons: {Insufficient cpu: 1, 'node(s) didn''t satisfy plugin(s) [NodeAffinity]': 2}

- name: taints_not_tolerated
  about: A toleration fails on another value, on another effect and on a second taint it does not cover.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-07}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    spec: {taints: [{key: dedicated, value: web, effect: NoSchedule}]}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b}}
    spec: {taints: [{key: dedicated, value: batch, effect: NoExecute}]}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c}}
    spec:
      taints:
      - {key: dedicated, value: batch, effect: NoSchedule}
      - {key: maintenance, value: planned, effect: NoSchedule}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-07}
    spec:
      tolerations: [{key: dedicated, operator: Equal, value: batch, effect: NoSchedule}]
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect:
    schedulable: false
    message: '0/3 nodes are available: 3 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
    reasons: {node(s) had untolerated taint(s): 3}

- name: toleration_empty_key_passes_cordon
  about: Exists with no key tolerates every taint and even a cordon.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-09}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    spec: {unschedulable: true, taints: [{key: dedicated, value: batch, effect: NoSchedule}]}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-09}
    spec:
      tolerations: [{operator: Exists}]
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect: {schedulable: true, message: null, reasons: {}}

- name: prefer_no_schedule_does_not_block
  about: An untolerated PreferNoSchedule taint does not rule a node out.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-10}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    spec: {taints: [{key: dedicated, value: batch, effect: PreferNoSchedule}]}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-10}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect: {schedulable: true, message: null, reasons: {}}

- name: filter_order_early
  about: 'Each node fails one filter fewer than the last and is blamed for its first: cordon, taint, selector, host port, resources.'
  source: https://github.com/kubernetes/kubernetes/issues/87149
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-12}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    spec: {unschedulable: true, taints: [{key: dedicated, value: batch, effect: NoSchedule}]}
    status:
      capacity: {cpu: 150m, memory: 4Gi, pods: '110'}
      allocatable: {cpu: 150m, memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b}}
    spec: {taints: [{key: dedicated, value: batch, effect: NoSchedule}]}
    status:
      capacity: {cpu: 150m, memory: 4Gi, pods: '110'}
      allocatable: {cpu: 150m, memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c}}
    status:
      capacity: {cpu: 150m, memory: 4Gi, pods: '110'}
      allocatable: {cpu: 150m, memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-d, labels: {kubernetes.io/hostname: node-d, disk: ssd}}
    status:
      capacity: {cpu: 150m, memory: 4Gi, pods: '110'}
      allocatable: {cpu: 150m, memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-e, labels: {kubernetes.io/hostname: node-e, disk: ssd}}
    status:
      capacity: {cpu: 50m, memory: 4Gi, pods: '110'}
      allocatable: {cpu: 50m, memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: edge-a, namespace: team-12}
    spec:
      nodeName: node-a
      containers:
      - name: app
        image: registry.example.invalid/app:1
        ports: [{containerPort: 8080, hostPort: 8080, protocol: TCP}]
        resources: {requests: {cpu: 100m, memory: 64Mi}}
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: edge-b, namespace: team-12}
    spec:
      nodeName: node-b
      containers:
      - name: app
        image: registry.example.invalid/app:1
        ports: [{containerPort: 8080, hostPort: 8080, protocol: TCP}]
        resources: {requests: {cpu: 100m, memory: 64Mi}}
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: edge-c, namespace: team-12}
    spec:
      nodeName: node-c
      containers:
      - name: app
        image: registry.example.invalid/app:1
        ports: [{containerPort: 8080, hostPort: 8080, protocol: TCP}]
        resources: {requests: {cpu: 100m, memory: 64Mi}}
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: edge-d, namespace: team-12}
    spec:
      nodeName: node-d
      containers:
      - name: app
        image: registry.example.invalid/app:1
        ports: [{containerPort: 8080, hostPort: 8080, protocol: TCP}]
        resources: {requests: {cpu: 100m, memory: 64Mi}}
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-12}
    spec:
      nodeSelector: {disk: ssd}
      containers:
      - name: app
        image: registry.example.invalid/app:1
        ports: [{containerPort: 8080, hostPort: 8080, protocol: TCP}]
        resources: {requests: {cpu: 100m, memory: 64Mi}}
  expect:
    schedulable: false
    message: '0/5 nodes are available: 1 Insufficient cpu, 1 node(s) didn''t have free ports for the requested pod ports, 1 node(s) didn''t match Pod''s node affinity/selector, 1 node(s) had untolerated taint(s), 1 node(s) were unschedulable. no new claims to deallocate, preemption: 0/5 nodes are available: 1 No preemption victims found for incoming pod, 4 Preemption is not helpful for scheduling.'
    reasons:
      Insufficient cpu: 1
      node(s) didn't have free ports for the requested pod ports: 1
      node(s) didn't match Pod's node affinity/selector: 1
      node(s) had untolerated taint(s): 1
      node(s) were unschedulable: 1

- name: filter_order_late
  about: 'Each node fails one filter fewer than the last and is blamed for its first: resources, volume, topology spread, anti-affinity.'
  source: https://github.com/kubernetes-sigs/cluster-capacity/issues/137
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-13}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, topology.kubernetes.io/zone: zone-2}}
    status:
      capacity: {cpu: 150m, memory: 4Gi, pods: '110'}
      allocatable: {cpu: 150m, memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, topology.kubernetes.io/zone: zone-2}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c, topology.kubernetes.io/zone: zone-1}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-d, labels: {kubernetes.io/hostname: node-d, topology.kubernetes.io/zone: zone-1, rack: r1}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: disk}
    provisioner: kubernetes.io/no-provisioner
    volumeBindingMode: Immediate
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: volume-1}
    spec:
      storageClassName: disk
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      csi: {driver: disk.example.invalid, volumeHandle: volume-1}
      claimRef: {namespace: team-13, name: data}
      nodeAffinity:
        required:
          nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-1]}]}]
    status: {phase: Bound}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: team-13}
    spec:
      storageClassName: disk
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Gi}}
      volumeName: volume-1
    status: {phase: Bound}
  - apiVersion: v1
    kind: Pod
    metadata: {name: cache-a, namespace: team-13, labels: {app: cache}}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: cache-b, namespace: team-13, labels: {app: cache}}
    spec:
      nodeName: node-b
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: cache-c, namespace: team-13, labels: {app: cache}}
    spec:
      nodeName: node-c
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: cache-d, namespace: team-13, labels: {app: cache}}
    spec:
      nodeName: node-d
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-13, labels: {app: web}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {app: cache}}, topologyKey: kubernetes.io/hostname}]
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect:
    schedulable: false
    message: '0/4 nodes are available: 1 Insufficient cpu, 1 node(s) didn''t match PersistentVolume''s node affinity, 1 node(s) didn''t match pod anti-affinity rules, 1 node(s) didn''t match pod topology spread constraints (missing required label). no new claims to deallocate, preemption: 0/4 nodes are available: 2 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling.'
    reasons:
      Insufficient cpu: 1
      node(s) didn't match PersistentVolume's node affinity: 1
      node(s) didn't match pod anti-affinity rules: 1
      node(s) didn't match pod topology spread constraints (missing required label): 1

- name: fragmentation
  about: The cluster has 1800m free in all, but no node has the 1000m asked for.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-15}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: old-a, namespace: team-15}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 1400m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: old-b, namespace: team-15}
    spec:
      nodeName: node-b
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 1400m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: old-c, namespace: team-15}
    spec:
      nodeName: node-c
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 1400m}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-15}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: '1'}}}]}
  expect:
    schedulable: false
    message: '0/3 nodes are available: 3 Insufficient cpu. no new claims to deallocate, preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod.'
    reasons: {Insufficient cpu: 3}

- name: max_pods
  about: A node at its pod count refuses even a pod without requests.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-16}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '2'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '2'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: old-1, namespace: team-16}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: old-2, namespace: team-16}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-16}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1'}]}
  expect:
    schedulable: false
    message: '0/1 nodes are available: 1 Too many pods. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod.'
    reasons: {Too many pods: 1}

- name: extended_resource_short
  about: An extended resource is used up on one node and absent from the other, with the same reason for both.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-18}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110', example.com/gpu: '1'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110', example.com/gpu: '1'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: old, namespace: team-18}
    spec:
      nodeName: node-a
      containers:
      - name: app
        image: registry.example.invalid/app:1
        resources: {requests: {example.com/gpu: '1'}, limits: {example.com/gpu: '1'}}
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-18}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {limits: {example.com/gpu: '1'}}}]
  expect:
    schedulable: false
    message: '0/2 nodes are available: 2 Insufficient example.com/gpu. no new claims to deallocate, preemption: 0/2 nodes are available: 1 No preemption victims found for incoming pod, 1 Preemption is not helpful for scheduling.'
    reasons: {Insufficient example.com/gpu: 2}

- name: host_port_conflict
  about: A host port bound on all addresses conflicts with the same port on one address.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-19}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: edge, namespace: team-19}
    spec:
      nodeName: node-a
      containers:
      - name: app
        image: registry.example.invalid/app:1
        ports: [{containerPort: 8080, hostPort: 8080, protocol: TCP}]
        resources: {requests: {cpu: 100m, memory: 64Mi}}
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-19}
    spec:
      containers:
      - name: app
        image: registry.example.invalid/app:1
        ports: [{containerPort: 8080, hostPort: 8080, protocol: TCP, hostIP: '192.0.2.10'}]
        resources: {requests: {cpu: 100m, memory: 64Mi}}
  expect:
    schedulable: false
    message: '0/1 nodes are available: 1 node(s) didn''t have free ports for the requested pod ports. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod.'
    reasons: {node(s) didn't have free ports for the requested pod ports: 1}

- name: init_request_of_running_pod_is_held
  about: A running pod goes on holding the larger request of its init container.
  source: https://github.com/kubernetes/kubernetes/issues/122113
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-21}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: old, namespace: team-21}
    spec:
      nodeName: node-a
      initContainers: [{name: setup, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 1800m}}}]
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-21}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 300m}}}]}
  expect:
    schedulable: false
    message: '0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod.'
    reasons: {Insufficient cpu: 1}

- name: sidecar_request_adds_up
  about: A sidecar's request adds to the main container's and overruns the node.
  source: https://github.com/kubernetes/kubernetes/issues/119406
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-22}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '1', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '1', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-22}
    spec:
      initContainers:
      - name: proxy
        image: registry.example.invalid/app:1
        restartPolicy: Always
        resources: {requests: {cpu: 500m}}
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 600m}}}]
  expect:
    schedulable: false
    message: '0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling.'
    reasons: {Insufficient cpu: 1}

- name: terminating_pod_holds_room
  about: A pod that is being deleted keeps its room until it is gone.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-24}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: old, namespace: team-24, deletionTimestamp: '2099-01-01T00:00:00Z', deletionGracePeriodSeconds: 3600}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 1500m}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-24}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: '1'}}}]}
  expect:
    schedulable: false
    message: '0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod.'
    reasons: {Insufficient cpu: 1}

- name: finished_pods_free_room
  about: Succeeded and Failed pods hold neither resources, pod slots nor host ports.
  source: https://github.com/robscott/kube-capacity/issues/5
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-25}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '1'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '1'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: done, namespace: team-25}
    spec:
      nodeName: node-a
      containers:
      - name: app
        image: registry.example.invalid/app:1
        ports: [{containerPort: 8080, hostPort: 8080, protocol: TCP}]
        resources: {requests: {cpu: '2'}}
    status: {phase: Succeeded}
  - apiVersion: v1
    kind: Pod
    metadata: {name: crashed, namespace: team-25}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: '2'}}}]
    status: {phase: Failed}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-25}
    spec:
      containers:
      - name: app
        image: registry.example.invalid/app:1
        ports: [{containerPort: 8080, hostPort: 8080, protocol: TCP}]
        resources: {requests: {cpu: '2'}}
  expect: {schedulable: true, message: null, reasons: {}}

- name: pod_affinity_first_of_its_group
  about: A pod that matches its own affinity term is placed although no such pod exists yet.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-27}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-27, labels: {app: web}}
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {app: web}}, topologyKey: kubernetes.io/hostname}]
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect: {schedulable: true, message: null, reasons: {}}

- name: anti_affinity_covers_the_zone
  about: Anti-affinity by zone and namespaceSelector rules out the empty node beside another namespace's pod too.
  source: https://github.com/kubernetes-sigs/descheduler/issues/1279
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-28}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: other-28, labels: {tier: shared}}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, topology.kubernetes.io/zone: zone-1}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, topology.kubernetes.io/zone: zone-1}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-1, namespace: other-28, labels: {app: web}}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-28, labels: {app: web}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector: {matchLabels: {app: web}}
            topologyKey: topology.kubernetes.io/zone
            namespaceSelector: {matchLabels: {tier: shared}}
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect:
    schedulable: false
    message: '0/2 nodes are available: 2 node(s) didn''t match pod anti-affinity rules. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod.'
    reasons: {node(s) didn't match pod anti-affinity rules: 2}

- name: anti_affinity_node_without_topology_label
  about: Anti-affinity by zone does not rule out a node with no zone label, even beside a matching pod.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-30}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-1, namespace: team-30, labels: {app: web}}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-30, labels: {app: web}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {app: web}}, topologyKey: topology.kubernetes.io/zone}]
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect: {schedulable: true, message: null, reasons: {}}

- name: spread_missing_label
  about: A hard spread constraint rules out nodes without its topology label.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-31}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-31, labels: {app: web}}
    spec:
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect:
    schedulable: false
    message: '0/2 nodes are available: 2 node(s) didn''t match pod topology spread constraints (missing required label). no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling.'
    reasons: {node(s) didn't match pod topology spread constraints (missing required label): 2}

- name: spread_counts_tainted_node
  about: By default an empty zone counts toward the skew although its only node is tainted.
  source: https://github.com/kubernetes/kubernetes/issues/107464
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-33}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c, topology.kubernetes.io/zone: zone-3}}
    spec: {taints: [{key: dedicated, value: batch, effect: NoSchedule}]}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, topology.kubernetes.io/zone: zone-1}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, topology.kubernetes.io/zone: zone-2}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-1, namespace: team-33, labels: {app: web}}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-2, namespace: team-33, labels: {app: web}}
    spec:
      nodeName: node-b
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-33, labels: {app: web}}
    spec:
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect:
    schedulable: false
    message: '0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 node(s) didn''t match pod topology spread constraints. no new claims to deallocate, preemption: 0/3 nodes are available: 1 Preemption is not helpful for scheduling, 2 No preemption victims found for incoming pod.'
    reasons: {node(s) had untolerated taint(s): 1, node(s) didn't match pod topology spread constraints: 2}

- name: spread_honors_taints
  about: With nodeTaintsPolicy Honor the tainted node's zone is left out of the skew.
  source: https://github.com/kubernetes/kubernetes/issues/107464
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-34}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c, topology.kubernetes.io/zone: zone-3}}
    spec: {taints: [{key: dedicated, value: batch, effect: NoSchedule}]}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, topology.kubernetes.io/zone: zone-1}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, topology.kubernetes.io/zone: zone-2}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-1, namespace: team-34, labels: {app: web}}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-2, namespace: team-34, labels: {app: web}}
    spec:
      nodeName: node-b
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-34, labels: {app: web}}
    spec:
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
        nodeTaintsPolicy: Honor
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect: {schedulable: true, message: null, reasons: {}}

- name: unbound_immediate_claim
  about: An unbound claim of an Immediate class stops the pod before any node is looked at.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-36}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b}}
    spec: {unschedulable: true}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: disk}
    provisioner: kubernetes.io/no-provisioner
    volumeBindingMode: Immediate
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: team-36}
    spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    status: {phase: Pending}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-36}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect:
    schedulable: false
    message: '0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found'
    reasons: {pod has unbound immediate PersistentVolumeClaims: 2}

- name: unbound_claim_waits_for_consumer
  about: An unbound claim of a WaitForFirstConsumer class is no obstacle when a volume is available.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-37}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, topology.kubernetes.io/zone: zone-1}}
    status:
      capacity: {cpu: '2', memory: 4Gi, pods: '110'}
      allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: disk}
    provisioner: kubernetes.io/no-provisioner
    volumeBindingMode: WaitForFirstConsumer
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: volume-1}
    spec:
      storageClassName: disk
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      csi: {driver: disk.example.invalid, volumeHandle: volume-1}
      nodeAffinity:
        required:
          nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-1]}]}]
    status: {phase: Available}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: team-37}
    spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    status: {phase: Pending}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-37}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  expect: {schedulable: true, message: null, reasons: {}}

- name: small_node_sixth_pod_fits
  about: With 940m allocatable and 300m of system requests the sixth 100m pod fits, whatever its limit.
  source: https://github.com/kubernetes/kubernetes/issues/33777
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-39}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: other-39, labels: {tier: shared}}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '1', memory: 4Gi, pods: '110'}
      allocatable: {cpu: 940m, memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: system, namespace: other-39}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 300m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-1, namespace: team-39}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-2, namespace: team-39}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-3, namespace: team-39}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-4, namespace: team-39}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-5, namespace: team-39}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-39}
    spec:
      containers:
      - name: app
        image: registry.example.invalid/app:1
        resources: {requests: {cpu: 100m}, limits: {cpu: '4'}}
  expect: {schedulable: true, message: null, reasons: {}}

- name: small_node_seventh_pod_does_not_fit
  about: With 940m allocatable and 300m of system requests the seventh 100m pod does not fit, though capacity would hold it.
  source: https://github.com/kubernetes/kubernetes/issues/33777
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-40}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: other-40, labels: {tier: shared}}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status:
      capacity: {cpu: '1', memory: 4Gi, pods: '110'}
      allocatable: {cpu: 940m, memory: 4Gi, pods: '110'}
      conditions: [{type: Ready, status: 'True'}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: system, namespace: other-40}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 300m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-1, namespace: team-40}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-2, namespace: team-40}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-3, namespace: team-40}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-4, namespace: team-40}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-5, namespace: team-40}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-6, namespace: team-40}
    spec:
      nodeName: node-a
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: team-40}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}]}
  expect:
    schedulable: false
    message: '0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod.'
    reasons: {Insufficient cpu: 1}
