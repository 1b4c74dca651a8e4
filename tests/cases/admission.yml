# Pod admission as recorded from Kubernetes v1.34.3. `expect` and each quota's `status` are the server's.
# All other manifests are as submitted, before the server's defaulting. Existing Pods predate the policies.
# cpu_m and memory_bytes are a quota's exact charge for the Pod, so memory_bytes can be fractional.

- name: quota_exact_fit
  about: A pod that brings usage exactly to the hard limit is admitted.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-01}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-01}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi}}
    status: {hard: {requests.cpu: '1', requests.memory: 1Gi}, used: {requests.cpu: 700m, requests.memory: 768Mi}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: old, namespace: tenant-01}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 700m, memory: 768Mi}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-01}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 300m, memory: 256Mi}}}]
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Burstable
    cpu_m: 300
    memory_bytes: 268435456

- name: quota_lowered_below_usage
  about: A quota set below current usage keeps the running pod and refuses any further CPU.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-03}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-03}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi}}
    status: {hard: {requests.cpu: '1', requests.memory: 1Gi}, used: {requests.cpu: 1500m, requests.memory: 128Mi}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: old, namespace: tenant-03}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 1500m, memory: 128Mi}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-03}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 1m, memory: 64Mi}}}]
  expect:
    admitted: false
    http_status: 403
    cause: quota_exceeded
    message: 'pods "new" is forbidden: exceeded quota: compute, requested: requests.cpu=1m, used: requests.cpu=1500m, limited: requests.cpu=1'

- name: quota_lowered_below_usage_zero_request
  about: An explicit zero CPU request satisfies must-specify and passes a CPU quota that is already overdrawn.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-04}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-04}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi}}
    status: {hard: {requests.cpu: '1', requests.memory: 1Gi}, used: {requests.cpu: 1500m, requests.memory: 128Mi}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: old, namespace: tenant-04}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 1500m, memory: 128Mi}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-04}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: '0', memory: 64Mi}}}]
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Burstable
    cpu_m: 0
    memory_bytes: 67108864

- name: count_pods_includes_finished_pods
  about: Unlike pods, count/pods counts Succeeded and Failed pods too.
  source: https://github.com/kubernetes/kubernetes/issues/117663
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-06}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-06}
    spec: {hard: {pods: '3', count/pods: '3'}}
    status: {hard: {count/pods: '3', pods: '3'}, used: {count/pods: '3', pods: '1'}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: done, namespace: tenant-06}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 900m, memory: 512Mi}}}]
    status: {phase: Succeeded}
  - apiVersion: v1
    kind: Pod
    metadata: {name: crashed, namespace: tenant-06}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 900m, memory: 512Mi}}}]
    status: {phase: Failed}
  - apiVersion: v1
    kind: Pod
    metadata: {name: waiting, namespace: tenant-06}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 500m, memory: 128Mi}}}]
    status: {phase: Pending}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-06}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 128Mi}}}]
  expect:
    admitted: false
    http_status: 403
    cause: quota_exceeded
    message: 'pods "new" is forbidden: exceeded quota: compute, requested: count/pods=1, used: count/pods=3, limited: count/pods=3'

- name: cpu_alias_means_requests
  about: The quota names cpu and memory cap requests, so much larger limits pass.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-07}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-07}
    spec: {hard: {cpu: 500m, memory: 256Mi}}
    status: {hard: {cpu: 500m, memory: 256Mi}, used: {cpu: '0', memory: '0'}}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-07}
    spec:
      containers:
      - name: app
        image: registry.example.invalid/app:1
        resources: {requests: {cpu: 500m, memory: 256Mi}, limits: {cpu: '4', memory: 4Gi}}
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Burstable
    cpu_m: 500
    memory_bytes: 268435456

- name: limits_quota_exceeded
  about: The requests fit but the memory limit overruns limits.memory.
  source: https://github.com/kubernetes/autoscaler/issues/8401
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-09}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-09}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi, limits.cpu: '2', limits.memory: 2Gi}}
    status:
      hard: {limits.cpu: '2', limits.memory: 2Gi, requests.cpu: '1', requests.memory: 1Gi}
      used: {limits.cpu: 500m, limits.memory: 1536Mi, requests.cpu: 100m, requests.memory: 128Mi}
  - apiVersion: v1
    kind: Pod
    metadata: {name: old, namespace: tenant-09}
    spec:
      containers:
      - name: app
        image: registry.example.invalid/app:1
        resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: 500m, memory: 1536Mi}}
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-09}
    spec:
      containers:
      - name: app
        image: registry.example.invalid/app:1
        resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: 500m, memory: 1Gi}}
  expect:
    admitted: false
    http_status: 403
    cause: quota_exceeded
    message: 'pods "new" is forbidden: exceeded quota: compute, requested: limits.memory=1Gi, used: limits.memory=1536Mi, limited: limits.memory=2Gi'

- name: must_specify_on_init_container
  about: An init container without resources is refused although the main container sets everything.
  source: https://github.com/grafana/grafana-operator/issues/207
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-10}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-10}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi, limits.cpu: '2', limits.memory: 2Gi}}
    status:
      hard: {limits.cpu: '2', limits.memory: 2Gi, requests.cpu: '1', requests.memory: 1Gi}
      used: {limits.cpu: '0', limits.memory: '0', requests.cpu: '0', requests.memory: '0'}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-10}
    spec:
      initContainers: [{name: setup, image: 'registry.example.invalid/app:1'}]
      containers:
      - name: app
        image: registry.example.invalid/app:1
        resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: 200m, memory: 256Mi}}
  expect:
    admitted: false
    http_status: 403
    cause: quota_requires_value
    message: 'pods "new" is forbidden: failed quota: compute: must specify limits.cpu for: setup; limits.memory for: setup; requests.cpu for: setup; requests.memory for: setup'

- name: limit_range_max_becomes_default
  about: A container max alone becomes the default limit and the default request.
  source: https://github.com/kubernetes/kubernetes/issues/74507
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-12}}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: limits, namespace: tenant-12}
    spec: {limits: [{type: Container, max: {cpu: '2', memory: 1Gi}}]}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-12}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1'}]}
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Guaranteed
    cpu_m: 2000
    memory_bytes: 1073741824

- name: limit_range_min_becomes_default_request
  about: A container min alone becomes the default request and sets no limit.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-13}}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: limits, namespace: tenant-13}
    spec: {limits: [{type: Container, min: {cpu: 50m, memory: 32Mi}}]}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-13}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1'}]}
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Burstable
    cpu_m: 50
    memory_bytes: 33554432

- name: limit_range_max_checked_before_quota
  about: A pod that breaks both the container max and the quota is refused for the LimitRange.
  source: https://github.com/kubernetes-sigs/cluster-capacity/issues/11
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-15}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-15}
    spec: {hard: {limits.cpu: '1'}}
    status: {hard: {limits.cpu: '1'}, used: {limits.cpu: '0'}}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: limits, namespace: tenant-15}
    spec: {limits: [{type: Container, max: {cpu: '1'}}]}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-15}
    spec:
      containers:
      - name: app
        image: registry.example.invalid/app:1
        resources: {requests: {cpu: 500m}, limits: {cpu: 1500m}}
  expect:
    admitted: false
    http_status: 403
    cause: limit_range
    message: 'pods "new" is forbidden: maximum cpu usage per Container is 1, but limit is 1500m'

- name: limit_range_ratio_with_default_limit
  about: A small request with the defaulted limit breaks maxLimitRequestRatio.
  source: https://github.com/kubernetes/autoscaler/issues/1812
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-16}}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: limits, namespace: tenant-16}
    spec:
      limits: [{type: Container, default: {cpu: '1'}, defaultRequest: {cpu: 500m}, maxLimitRequestRatio: {cpu: '4'}}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-16}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 200m}}}]}
  expect:
    admitted: false
    http_status: 403
    cause: limit_range
    message: 'pods "new" is forbidden: cpu max limit to request ratio per Container is 4, but provided ratio is 5.000000'

- name: limit_range_pod_max_with_unlimited_container
  about: A max of type Pod passes when one container has a limit, although another has none.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-18}}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: limits, namespace: tenant-18}
    spec: {limits: [{type: Pod, max: {memory: 1Gi}}]}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-18}
    spec:
      containers:
      - name: app
        image: registry.example.invalid/app:1
        resources: {requests: {memory: 128Mi}, limits: {memory: 600Mi}}
      - {name: worker, image: 'registry.example.invalid/app:1', resources: {requests: {memory: 128Mi}}}
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Burstable
    cpu_m: 0
    memory_bytes: 268435456

- name: default_limit_below_request
  about: A defaulted limit below the explicit request makes the pod invalid, though the request is within max.
  source: https://github.com/kubernetes/kubernetes/issues/112835
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-19}}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: limits, namespace: tenant-19}
    spec: {limits: [{type: Container, default: {cpu: 500m}, max: {cpu: '2'}}]}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-19}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 700m}}}]}
  expect:
    admitted: false
    http_status: 422
    cause: invalid
    message: 'Pod "new" is invalid: spec.containers[0].resources.requests: Invalid value: "700m": must be less than or equal to cpu limit of 500m'

- name: limits_only_copy_to_requests
  about: Missing requests are copied from the container's own limits, not from the LimitRange's defaultRequest.
  source: https://github.com/kubernetes/website/issues/7734
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-21}}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: limits, namespace: tenant-21}
    spec:
      limits: [{type: Container, default: {cpu: 500m, memory: 512Mi}, defaultRequest: {cpu: 100m, memory: 256Mi}}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-21}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {limits: {cpu: 800m, memory: 1Gi}}}]
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Guaranteed
    cpu_m: 800
    memory_bytes: 1073741824

- name: init_containers_max_per_resource
  about: Each resource takes the larger of the biggest init container and the sum of the main containers.
  source: https://github.com/robscott/kube-capacity/issues/53
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-22}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-22}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi}}
    status: {hard: {requests.cpu: '1', requests.memory: 1Gi}, used: {requests.cpu: '0', requests.memory: '0'}}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-22}
    spec:
      initContainers:
      - {name: setup, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 900m, memory: 64Mi}}}
      - {name: migrate, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 400m, memory: 384Mi}}}
      containers:
      - {name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 200m, memory: 256Mi}}}
      - {name: worker, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 256Mi}}}
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Burstable
    cpu_m: 900
    memory_bytes: 536870912

- name: sidecar_after_init_container
  about: A sidecar listed after an init container adds only to the main containers.
  source: https://github.com/kubernetes-sigs/karpenter/issues/479
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-24}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-24}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi}}
    status: {hard: {requests.cpu: '1', requests.memory: 1Gi}, used: {requests.cpu: '0', requests.memory: '0'}}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-24}
    spec:
      initContainers:
      - {name: setup, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 500m, memory: 32Mi}}}
      - name: proxy
        image: registry.example.invalid/app:1
        restartPolicy: Always
        resources: {requests: {cpu: 200m, memory: 64Mi}}
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m, memory: 256Mi}}}]
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Burstable
    cpu_m: 500
    memory_bytes: 335544320

- name: overhead_is_charged
  about: RuntimeClass overhead is charged to the quota but is not held against a LimitRange max of type Pod.
  source: https://github.com/kubernetes/kubernetes/issues/99577
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-25}}
  - apiVersion: node.k8s.io/v1
    kind: RuntimeClass
    metadata: {name: sandboxed}
    handler: sandboxed
    overhead: {podFixed: {cpu: 250m, memory: 120Mi}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-25}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi}}
    status: {hard: {requests.cpu: '1', requests.memory: 1Gi}, used: {requests.cpu: '0', requests.memory: '0'}}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: limits, namespace: tenant-25}
    spec: {limits: [{type: Pod, max: {cpu: 500m}}]}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-25}
    spec:
      runtimeClassName: sandboxed
      containers:
      - name: app
        image: registry.example.invalid/app:1
        resources: {requests: {cpu: 500m, memory: 256Mi}, limits: {cpu: 500m, memory: 256Mi}}
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Guaranteed
    cpu_m: 750
    memory_bytes: 394264576

- name: pod_level_resources_replace_containers
  about: Pod-level resources set the charge and the QoS class, and excuse the containers from must-specify.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-27}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-27}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi, limits.cpu: '2', limits.memory: 2Gi}}
    status:
      hard: {limits.cpu: '2', limits.memory: 2Gi, requests.cpu: '1', requests.memory: 1Gi}
      used: {limits.cpu: '0', limits.memory: '0', requests.cpu: '0', requests.memory: '0'}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-27}
    spec:
      resources: {requests: {cpu: 600m, memory: 512Mi}, limits: {cpu: 600m, memory: 512Mi}}
      containers:
      - {name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}
      - {name: worker, image: 'registry.example.invalid/app:1'}
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Guaranteed
    cpu_m: 600
    memory_bytes: 536870912

- name: pod_level_limits_only
  about: With pod-level limits alone, a request defaults to the containers' total if they have one and otherwise to the limit.
  source: https://github.com/kubernetes-sigs/kueue/pull/15715
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-28}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-28}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi, limits.cpu: '2', limits.memory: 2Gi}}
    status:
      hard: {limits.cpu: '2', limits.memory: 2Gi, requests.cpu: '1', requests.memory: 1Gi}
      used: {limits.cpu: '0', limits.memory: '0', requests.cpu: '0', requests.memory: '0'}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-28}
    spec:
      resources: {limits: {cpu: '1', memory: 512Mi}}
      containers:
      - {name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 100m}}}
      - {name: worker, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 150m}}}
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Burstable
    cpu_m: 250
    memory_bytes: 536870912

- name: sub_millicore_rounds_up_per_container
  about: Each container's CPU is rounded up to a whole millicore before the sum.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-30}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-30}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi}}
    status: {hard: {requests.cpu: '1', requests.memory: 1Gi}, used: {requests.cpu: '0', requests.memory: '0'}}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-30}
    spec:
      containers:
      - {name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: '0.0001', memory: 1Mi}}}
      - {name: worker, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 1100u, memory: 1Mi}}}
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Burstable
    cpu_m: 3
    memory_bytes: 2097152

- name: fractional_bytes_are_kept
  about: 0.1Gi is not a whole number of bytes, and the quota charges the fraction.
  source: https://github.com/kubernetes/apimachinery/issues/72
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-31}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-31}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi}}
    status: {hard: {requests.cpu: '1', requests.memory: 1Gi}, used: {requests.cpu: '0', requests.memory: '0'}}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-31}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: '0.1', memory: 0.1Gi}}}]
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Burstable
    cpu_m: 100
    memory_bytes: 107374182.4

- name: exponent_forms
  about: Lower and upper case exponents are powers of ten, not the exa suffix.
  source: https://github.com/DataDog/integrations-core/pull/17280
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-33}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-33}
    spec: {hard: {requests.cpu: '1', requests.memory: 1Gi}}
    status: {hard: {requests.cpu: '1', requests.memory: 1Gi}, used: {requests.cpu: '0', requests.memory: '0'}}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-33}
    spec:
      containers:
      - {name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: '1e-1', memory: '129e6'}}}
      - {name: worker, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: '2.5E-1', memory: '1E3'}}}
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Burstable
    cpu_m: 350
    memory_bytes: 129001000

- name: quantity_upper_case_k
  about: Kilo is a lower case k, so 900K is refused.
  given: [{apiVersion: v1, kind: Namespace, metadata: {name: tenant-34}}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-34}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {memory: 900K}}}]}
  expect:
    admitted: false
    http_status: 400
    cause: invalid
    message: 'Pod in version "v1" cannot be handled as a Pod: unable to parse quantity''s suffix'

- name: quantity_inner_space
  about: A space between number and suffix is refused.
  given: [{apiVersion: v1, kind: Namespace, metadata: {name: tenant-36}}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-36}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {memory: 1 Mi}}}]}
  expect:
    admitted: false
    http_status: 400
    cause: invalid
    message: 'Pod in version "v1" cannot be handled as a Pod: quantities must match the regular expression ''^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'''

- name: quantity_exponent_and_suffix
  about: An exponent cannot be combined with a suffix.
  given: [{apiVersion: v1, kind: Namespace, metadata: {name: tenant-37}}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-37}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {memory: 1e3Mi}}}]}
  expect:
    admitted: false
    http_status: 400
    cause: invalid
    message: 'Pod in version "v1" cannot be handled as a Pod: quantities must match the regular expression ''^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'''

- name: scope_terminating_means_deadline
  about: The Terminating scope selects pods with activeDeadlineSeconds, and the roomy NotTerminating quota does not help them.
  source: https://github.com/kubernetes/kubernetes/issues/138148
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-39}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: batch, namespace: tenant-39}
    spec: {hard: {requests.cpu: 500m}, scopes: [Terminating]}
    status: {hard: {requests.cpu: 500m}, used: {requests.cpu: 400m}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: services, namespace: tenant-39}
    spec: {hard: {requests.cpu: '8'}, scopes: [NotTerminating]}
    status: {hard: {requests.cpu: '8'}, used: {requests.cpu: '2'}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: job, namespace: tenant-39}
    spec:
      activeDeadlineSeconds: 3600
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 400m}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: tenant-39}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: '2'}}}]}
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-39}
    spec:
      activeDeadlineSeconds: 600
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 200m}}}]
  expect:
    admitted: false
    http_status: 403
    cause: quota_exceeded
    message: 'pods "new" is forbidden: exceeded quota: batch, requested: requests.cpu=200m, used: requests.cpu=400m, limited: requests.cpu=500m'

- name: scope_priority_class_by_global_default
  about: A pod that names no PriorityClass gets the global default and falls under that class's quota.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-40}}
  - apiVersion: scheduling.k8s.io/v1
    kind: PriorityClass
    metadata: {name: standard}
    value: 100
    globalDefault: true
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: standard, namespace: tenant-40}
    spec:
      hard: {requests.cpu: 500m}
      scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [standard]}]}
    status: {hard: {requests.cpu: 500m}, used: {requests.cpu: '0'}}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-40}
    spec: {containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {cpu: 600m}}}]}
  expect:
    admitted: false
    http_status: 403
    cause: quota_exceeded
    message: 'pods "new" is forbidden: exceeded quota: standard, requested: requests.cpu=600m, used: requests.cpu=0, limited: requests.cpu=500m'

- name: scope_miss_skips_must_specify
  about: A quota whose scope misses the pod neither limits it nor demands requests of it.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-42}}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: 10}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: high, namespace: tenant-42}
    spec:
      hard: {pods: '0', requests.cpu: '0'}
      scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
    status: {hard: {pods: '0', requests.cpu: '0'}, used: {pods: '0', requests.cpu: '0'}}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-42}
    spec: {priorityClassName: low, containers: [{name: app, image: 'registry.example.invalid/app:1'}]}
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: BestEffort
    cpu_m: 0
    memory_bytes: 0

- name: extended_resource_quota
  about: An extended resource given only as a limit is charged to its requests quota.
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-43}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-43}
    spec: {hard: {requests.example.com/gpu: '2'}}
    status: {hard: {requests.example.com/gpu: '2'}, used: {requests.example.com/gpu: '1'}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: old, namespace: tenant-43}
    spec:
      containers:
      - name: app
        image: registry.example.invalid/app:1
        resources: {requests: {example.com/gpu: '1'}, limits: {example.com/gpu: '1'}}
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-43}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {limits: {example.com/gpu: '2'}}}]
  expect:
    admitted: false
    http_status: 403
    cause: quota_exceeded
    message: 'pods "new" is forbidden: exceeded quota: compute, requested: requests.example.com/gpu=2, used: requests.example.com/gpu=1, limited: requests.example.com/gpu=2'

- name: ephemeral_storage_exceeded
  about: A declared ephemeral storage request is charged like any other.
  source: https://github.com/kubernetes/kubernetes/issues/110956
  given:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-45}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: compute, namespace: tenant-45}
    spec: {hard: {requests.ephemeral-storage: 1Gi}}
    status: {hard: {requests.ephemeral-storage: 1Gi}, used: {requests.ephemeral-storage: 600Mi}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: old, namespace: tenant-45}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {ephemeral-storage: 600Mi}}}]
    status: {phase: Running}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-45}
    spec:
      containers: [{name: app, image: 'registry.example.invalid/app:1', resources: {requests: {ephemeral-storage: 500Mi}}}]
  expect:
    admitted: false
    http_status: 403
    cause: quota_exceeded
    message: 'pods "new" is forbidden: exceeded quota: compute, requested: requests.ephemeral-storage=500Mi, used: requests.ephemeral-storage=600Mi, limited: requests.ephemeral-storage=1Gi'

- name: qos_memory_only_equal
  about: Equal memory request and limit without any CPU is Burstable, not Guaranteed.
  given: [{apiVersion: v1, kind: Namespace, metadata: {name: tenant-46}}]
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: new, namespace: tenant-46}
    spec:
      containers:
      - name: app
        image: registry.example.invalid/app:1
        resources: {requests: {memory: 256Mi}, limits: {memory: 256Mi}}
  expect:
    admitted: true
    http_status: 201
    cause: null
    message: null
    qos_class: Burstable
    cpu_m: 0
    memory_bytes: 268435456

