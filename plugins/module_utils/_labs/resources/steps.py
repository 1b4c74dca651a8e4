"""The resources lab: the CPU looks idle, so why no room?"""

from __future__ import annotations

from typing import Any

from ..._sandbox.settings import NodeGroup
from ..lab import Lab, Step
from . import actions, control, inputs, observations


def _input(file: str) -> dict[str, Any]:
    return {"inputs": {file: inputs.RIGHT[file]}, "check_inputs": inputs.check(file)}


BASELINE = Step(
    "baseline",
    "Write down how things stand",
    task="Look at the node's allocatable CPU, at the empty namespace `kcna-capacity`, and at the pod `control` in "
    "`kcna-capacity-control`. Submitting records them in `baseline.json`. Leave the node and the control pod alone "
    "for the whole lab.",
    hint="`kubectl describe node` shows Allocatable and the sum of requests. Neither is a measure of use.",
    observation=observations.BASELINE,
)
UNSCHEDULABLE = Step(
    "unschedulable",
    "Ask for more than the node has",
    task="Write `oversized-resources.json` with the objects `requests` and `limits`. In both, `cpu` is the node's "
    'allocatable plus one core, as a string in millicores such as `"3000m"`. `memory` is 32Mi and 64Mi. Submitting '
    "creates the pod `oversized`, and records in `unschedulable.json` that it exists and has no node.",
    hint="`node.allocatable_cpu_m` is in `baseline.json`. The scheduler adds up requests, however idle the node is.",
    **_input(inputs.OVERSIZED),
    act=actions.create_oversized,
    objects=(actions.OVERSIZED,),
    observation=observations.UNSCHEDULABLE,
    check=observations.same_answer("unschedulable"),
)
FITTED = Step(
    "fitted",
    "Ask for what fits",
    task="Write `fit-resources.json` with `requests` of 50m and 32Mi, and `limits` of 200m and 64Mi. Submitting "
    "deletes the `oversized` that you examined, creates `fit`, and records it in `fitted.json` once it is Ready.",
    hint='The shape is `{"requests": {"cpu": "...", "memory": "..."}, "limits": {...}}`.',
    **_input(inputs.FIT),
    act=actions.replace_with_fit,
    objects=(actions.FIT,),
    observation=observations.FITTED,
    check=observations.same_answer("fitted"),
)
DEFAULTS = Step(
    "defaults",
    "Give defaults to pods that name nothing",
    task="Write `defaults-policy.json` with `type: Container`, a `defaultRequest` of 100m and 32Mi, and a `default` of "
    "200m and 64Mi. Submitting creates that LimitRange and the pod `defaulted`, with no resources. `defaults.json` "
    "records that `defaulted` requests 100m while `fit` still requests 50m.",
    hint="The file is one rule of a LimitRange, not a whole manifest.",
    **_input(inputs.POLICY),
    act=actions.set_defaults,
    objects=(actions.LIMIT_RANGE, actions.DEFAULTED),
    observation=observations.DEFAULTS,
    check=observations.same_answer("defaults"),
)
DENIED = Step(
    "quota_denied",
    "Be refused by the quota",
    task="Write `quota.json`, with every value a string: `requests.cpu` 200m, `requests.memory` 128Mi, `limits.cpu` 1, "
    "`limits.memory` 256Mi and `pods` 4. Submitting creates the quota `team-budget` and requests the pod `extra`. "
    "`quota_denied.json` records a use of 150m, the 403, and that no `extra` exists.",
    hint="RBAC answers 403 too. Only the body tells which of the two refused.",
    **_input(inputs.QUOTA),
    act=actions.set_quota,
    objects=(actions.BUDGET,),
    observation=observations.DENIED,
    check=observations.same_answer("quota_denied"),
)
ADMITTED = Step(
    "quota_admitted",
    "Raise one limit, and ask again",
    task="Write `increase.json` with only `requests.cpu` 300m. Submitting raises it and sends the same request. "
    "`quota_admitted.json` records the 201, the Ready pod and a use of 250m.",
    hint="A 201 means stored, not running. Check that the same UID became Ready.",
    **_input(inputs.INCREASE),
    act=actions.raise_quota,
    objects=(actions.EXTRA,),
    observation=observations.ADMITTED,
    check=observations.same_answer("quota_admitted"),
)
LOWERED = Step(
    "quota_lowered",
    "Lower the quota below what is used",
    task="Write `lower.json` with only `requests.cpu` 100m. Submitting lowers it and requests the pod `small` at "
    "10m. `quota_lowered.json` records the 403, and the same pods and containers still using 250m.",
    hint="A quota guards the door. It never evicts.",
    **_input(inputs.LOWER),
    act=actions.lower_quota,
    observation=observations.LOWERED,
    check=observations.same_answer("quota_lowered"),
)
RESTORED = Step(
    "budget_restored",
    "Get back within the budget",
    task="Write `recover.json` with `remove: extra`, `requests.cpu` 200m, and a `replacement` that has `requests` of "
    "50m and 32Mi and `limits` of 200m and 64Mi. Submitting deletes that pod by its UID, waits for the use to fall, "
    "sets the quota and creates `small`. `budget_restored.json` records the 201 and a use of 200m.",
    hint="`requests.cpu` is one key with a dot in it. The quota's books follow a deletion a moment later.",
    **_input(inputs.RECOVER),
    act=actions.restore_budget,
    objects=(actions.SMALL,),
    observation=observations.RESTORED,
    check=observations.same_answer("budget_restored"),
    caveat="This lab compares requests with what there is. It measures no use, throttling or latency.",
)

LAB = Lab(
    "resources",
    steps=(BASELINE, UNSCHEDULABLE, FITTED, DEFAULTS, DENIED, ADMITTED, LOWERED, RESTORED),
    nodes=(NodeGroup(count=1),),
    namespaces=tuple(ref.name for ref in control.NAMESPACES),
    recorder="capture",
    setup=control.SETUP,
    guard=control.check_undisturbed,
)
