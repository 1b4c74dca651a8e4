"""The capacity lab: admitted is not placed."""

from __future__ import annotations

from ..._sandbox.settings import NodeGroup
from ..common import applies
from ..lab import Lab, Observation, Sheet, Step
from . import admission, placement, report, rights, setup
from .admission import BUDGET, BUDGET_FILE
from .setup import NEW, TOO_LARGE

BEFORE = Step(
    "before",
    "Keep a pod's identity",
    task="Look at the pod `old` in `cnpe-cap-defaults`, and save the `old` object of `baseline.json` as `before.json`. "
    "Never delete or recreate it, or any other pod that the set-up made.",
    hint="`jq .old baseline.json`. A name can be used again; a UID cannot.",
    sheet=Sheet("before.json", admission.count_before, "Copy the `old` object of baseline.json as it is."),
)
DEFAULTS = Step(
    "defaults",
    "Change the defaults for newcomers only",
    task="Change the LimitRange `defaults` in `cnpe-cap-defaults` with kubectl. It must have one Container rule: "
    "`defaultRequest` 50m and 48Mi, `default` 100m and 64Mi. `old` must keep its UID and its requests.",
    hint="Defaults are filled in at admission, and a pod that exists is not admitted again.",
    act=admission.change_defaults,
    act_is_answer=True,
    declarative=True,
    objects=(setup.LIMIT_RANGE,),
    check=admission.check_defaults,
)
QOS = Step(
    "qos",
    "Read the QoS class, do not guess it",
    task="Create the pod `new` from `new-pod.json`, with no resources. It must be Ready, and request 50m and 48Mi. "
    "In `qos.json`, record the real `status.qosClass` of `new` as `new`, and of `cnpe-cap-memory/memory-only` as "
    "`memory_only`.",
    hint="`memory-only` has equal memory request and limit, and no CPU. Guaranteed looks at both resources.",
    inputs={setup.NEW_POD_FILE: lambda view: view.lab_pod(NEW)},
    check_inputs=admission.check_new_pod_file,
    act=admission.create_new_pod,
    declarative=True,
    objects=(NEW,),
    check=admission.check_new_pod,
    sheet=Sheet("qos.json", admission.count_qos, "Read it with `kubectl get pod NAME -o jsonpath={.status.qosClass}`."),
)
QUOTA = Step(
    "quota",
    "Refuse a third pod at the door",
    task="In `quota-manifest.json`, write the ResourceQuota `budget` for `cnpe-cap-quota`: `requests.cpu` 100m, "
    "`requests.memory` 256Mi and `pods` 4. `first` and `second` request 50m each. Submitting asks for a third 50m "
    "pod, which must be refused for CPU, and records the answer in `quota.json`.",
    hint="A refused pod is never stored, so `kubectl get pods` shows no trace of it. Watch the quota's `status.used`.",
    inputs={BUDGET_FILE: lambda _: BUDGET.manifest(spec={"hard": admission.HARD})},
    check_inputs=admission.check_budget_file,
    act=applies(BUDGET_FILE, BUDGET),
    declarative=True,
    objects=(BUDGET,),
    check=admission.check_budget,
    observation=Observation("quota.json", admission.request_third_pod, admission.judge_third_pod),
)
PENDING = Step(
    "pending",
    "Get admitted, and find no seat",
    task="In `oversized-pod.json`, set the CPU request and limit of `too-large` to `wanted_cpu` from `baseline.json`, "
    "and create it. Leave the quota of `cnpe-cap-schedule` as it is. Submitting records in `pending.json` that the pod "
    "has no node, is Unschedulable for Insufficient cpu, and is charged to the quota all the same.",
    hint="A quota is a budget, and knows nothing about the size of a node.",
    inputs={setup.OVERSIZED_FILE: placement.solve_oversized},
    check_inputs=placement.check_oversized_file,
    act=placement.create_oversized,
    correctable=True,
    objects=(TOO_LARGE,),
    check=placement.check_quota,
    observation=placement.PENDING,
)
RECOVERED = Step(
    "recovered",
    "Recover without raising the quota",
    task="Write `recovery-pod.json`: `too-large` with the same name, namespace and security settings, requests of 25m "
    "and 32Mi, and limits of 25m and 64Mi. Recreate only that pod. Submitting records in `recovered.json` that it has "
    "a new UID and is Ready, with the quota unchanged.",
    hint="Copy `oversized-pod.json` and change only the resources. Submit step 5 before you delete the pod.",
    inputs={placement.RECOVERY_FILE: lambda view: view.lab_pod(TOO_LARGE, placement.SMALL)},
    check_inputs=placement.check_recovery_file,
    act=applies(placement.RECOVERY_FILE, TOO_LARGE),
    declarative=True,
    objects=(TOO_LARGE,),
    check=placement.check_recovery,
    observation=Observation(placement.RECOVERED_FILE, placement.observe_recovery, placement.judge_recovery),
)
RBAC = Step(
    "rbac",
    "Let the tenant read, and nothing else",
    task="In `role.json` and `binding.json`, write the Role and the RoleBinding `reader` for `cnpe-cap-quota`: only "
    "`get` and `list` on pods, for the ServiceAccount `tenant`. Use no wildcard and no ClusterRoleBinding. Submitting "
    "records in `rbac.json` three requests made as `tenant`: reading `first` works, reading `cnpe-cap-other/sample` "
    "is refused, and so is a PATCH of `budget` with its own values.",
    hint="`kubectl create role` and `kubectl create rolebinding` write the files with `--dry-run=client -o json`.",
    inputs={rights.ROLE_FILE: rights.solve_role, rights.BINDING_FILE: rights.solve_binding},
    check_inputs=rights.check_files,
    act=rights.grant,
    declarative=True,
    objects=(rights.ROLE, rights.BINDING),
    check=rights.check_rights,
    observation=Observation("rbac.json", rights.observe_requests, rights.judge_requests),
)
REPORT = Step(
    "report",
    "Tell what was proved from what was not",
    task="Write `report.json` with exactly nine fields. Integers, in millicores: `node_allocatable_m`, "
    "`pending_request_m`, `quota_hard_m` (of `cnpe-cap-schedule`) and `recovered_request_m`. `old_pod_recreated`: true "
    "or false, by UID. `memory_only_qos`: as observed. And `recovery_proves: placement_only`, "
    "`isolation_proves: api_permissions_only` and `cost_slo_verified: false`. "
    "The recovery and the rights must still hold.",
    hint="The numbers are in `baseline.json`, `pending.json` and `recovered.json`. One core is 1000 millicores.",
    check=report.check_what_still_holds,
    sheet=Sheet("report.json", report.count_report, "Take it from the evidence, and claim no more than that shows."),
    caveat="Ready proves placement, not performance. Refused requests prove API permissions, not isolation.",
)

LAB = Lab(
    "capacity",
    steps=(BEFORE, DEFAULTS, QOS, QUOTA, PENDING, RECOVERED, RBAC, REPORT),
    nodes=(NodeGroup(count=1),),
    namespaces=tuple(ref.name for ref in setup.NAMESPACES),
    recorder="collect",
    setup=setup.SETUP,
    guard=setup.check_initial_pods,
)
