"""The scaling lab: requests, limits, autoscaling and rebalancing."""

from __future__ import annotations

from ..._sandbox.settings import NodeGroup
from ..lab import Lab, Sheet, Step
from . import autoscaling, limits, placement, requests, setup

REQUESTS = Step(
    "requests",
    "Fill a node with requests",
    task="Eight replicas will be confined to the first node. Write `requests-cpu.json` with each one's `request` and "
    "`limit`: 100m and 470m on the sandbox, or any values with which some replicas wait and the limits of the others "
    "add up to more than the node has. Predict the integers `running`, `pending` and `free_cpu_m` in "
    "`requests-prediction.json`. Submitting records the outcome in `requests.json`, and removes the pods.",
    hint="`setup.json` has the node's allocatable and free CPU. The system pod's request is gone already. If you did "
    "step 5 first, its pods on that node take 4m each.",
    inputs={requests.INPUT: requests.sizes, requests.PREDICTION: requests.prediction},
    check_inputs=requests.check_inputs,
    act=requests.create,
    correctable=True,
    observation=requests.OBSERVATION,
    check=requests.check_prediction,
    objects=(requests.CROWD,),
    removes=(requests.CROWD,),
    after=(),
)
OOM = Step(
    "oom",
    "Go over a memory limit",
    task="Write `oom-resources.json` with the objects `requests` and `limits`, and a memory limit of 100Mi. Submitting "
    "creates the pod `hungry`, which allocates 250M. `oom.json` records OOMKilled, exit code 137, a restart within "
    "the same pod, and CrashLoopBackOff.",
    hint='The shape is `{"requests": {"memory": "..."}, "limits": {"memory": "..."}}`. See `lastState`.',
    inputs={limits.OOM_INPUT: lambda _: limits.RIGHT[limits.OOM_INPUT]},
    check_inputs=limits.limits(limits.OOM_INPUT, "memory"),
    act=limits.create_hungry,
    correctable=True,
    observation=limits.OOM,
    objects=(limits.HUNGRY,),
    removes=(limits.HUNGRY,),
    after=(),
    lacks=setup.lacks_kubelet,
)
THROTTLE = Step(
    "throttle",
    "Go over a CPU limit",
    task="Write `throttle-resources.json` with the objects `requests` and `limits`, and a CPU limit of 10m. Submitting "
    "creates the pod `spinner`, which runs a busy loop. `throttle.json` records two readings of its CFS counters: "
    "the throttled periods rise, and it is never killed.",
    hint="A request cannot exceed its limit. 10m is 1 ms of CPU in every period of 100 ms.",
    inputs={limits.THROTTLE_INPUT: lambda _: limits.RIGHT[limits.THROTTLE_INPUT]},
    check_inputs=limits.limits(limits.THROTTLE_INPUT, "cpu"),
    act=limits.create_spinner,
    correctable=True,
    observation=limits.THROTTLE,
    objects=(limits.SPINNER,),
    removes=(limits.SPINNER,),
    after=(),
    lacks=setup.lacks_kubelet,
)
HPA = Step(
    "hpa",
    "Predict the autoscaler",
    task="Write `hpa-settings.json` with `request` 5m, `target_percent` 30, `min_replicas` 1 and `max_replicas` 10. In "
    "`hpa-prediction.json`, predict the replicas `at_100_percent` of one pod's request, and `under_more_load`, when "
    "every pod stays at 100%. Submitting sets these loads, and records the formula's and the real controller's counts "
    "side by side in `hpa.json`.",
    hint="Utilisation is use over the request, not over the limit or the node.",
    inputs={autoscaling.INPUT: lambda _: autoscaling.SETTINGS, autoscaling.PREDICTION: lambda _: autoscaling.OUTCOME},
    check_inputs=autoscaling.check_inputs,
    act=autoscaling.scale,
    correctable=True,
    observation=autoscaling.OBSERVATION,
    check=autoscaling.check_prediction,
    objects=(autoscaling.WORKER, autoscaling.HPA),
    removes=(autoscaling.HPA, autoscaling.WORKER),
    after=(),
    lacks=setup.lacks_metrics,
    caveat="On virtual nodes the controller is real and the load is staged.",
)
SKEW = Step(
    "skew",
    "See a skew that stays",
    task="Submitting puts the ten replicas of `web` on the three nodes as 9 / 1 / 0, as a drain or a late node would "
    "leave them, and records that in `skew.json`. Watch for as long as you like: the scheduler places a pod once, and "
    "never looks at it again.",
    hint=f"`kubectl get pods -n {setup.NAMESPACE} -o wide` shows the nodes.",
    act=placement.create_skew,
    observation=placement.SKEW,
    objects=(placement.WEB,),
    after=(),
    lacks=setup.lacks_nodes,
)
POLICY = Step(
    "policy",
    "Explain a policy that moves nothing",
    task="Write `low-policy.yaml`, a descheduler policy of `LowNodeUtilization` alone, with `thresholds` of cpu 10, "
    "memory 10 and pods 0, and `targetThresholds` of 25, 25 and 5. Say why it moves nothing in `policy-why.json`: "
    "under each node's name an object of `cpu_percent` and `pods_percent`, rounded down, and beside them the number "
    "of `underutilized_nodes`. Submitting records the plan in `policy.json`.",
    hint="The values are percentages of allocatable, also for pods, and system pods count. A node is underutilised "
    "only at or below all three thresholds.",
    inputs={placement.LOW_POLICY: lambda _: placement.policy(placement.LOW_POLICY)},
    check_inputs=placement.holds_policy(placement.LOW_POLICY),
    observation=placement.POLICY,
    sheet=Sheet(placement.WHY, placement.count_why, "Divide each node's requests and pods by its allocatable."),
    after=("skew",),
    lacks=setup.lacks_nodes,
)
REBALANCE = Step(
    "rebalance",
    "Even it out",
    task="Write `rebalance-policy.yaml`: the same policy with `RemoveDuplicates` added. Submitting creates a "
    "disruption budget of one pod, and evicts through the Eviction API, one pod at a time. `rebalance.json` "
    "records five evictions, each one's predicted and actual node, and the end at 4 / 3 / 3.",
    hint="A node's share is ten replicas over three nodes, rounded up.",
    inputs={placement.FULL_POLICY: lambda _: placement.policy(placement.FULL_POLICY)},
    check_inputs=placement.holds_policy(placement.FULL_POLICY),
    act=placement.even_out,
    observation=placement.REBALANCE,
    objects=(placement.BUDGET,),
    after=("policy",),
    lacks=setup.lacks_nodes,
    caveat="This proves placement. It measures no load on the nodes.",
)

LAB = Lab(
    "scaling",
    steps=(REQUESTS, OOM, THROTTLE, HPA, SKEW, POLICY, REBALANCE),
    nodes=(NodeGroup(count=3, cpu="940m", system_cpu="300m"),),
    namespaces=(setup.NAMESPACE,),
    recorder="capture",
    setup=setup.SETUP,
)
