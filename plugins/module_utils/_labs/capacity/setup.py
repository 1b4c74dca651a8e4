"""What the capacity lab begins with, and what must stay as it began."""

from __future__ import annotations

from collections.abc import Iterator

from ..._io.api import Manifest
from ..._model.nested import dig
from ..._model.quantity import ceil_div
from ..action import Action
from ..checks import Check, equal, same_amounts
from ..common import fills_in, is_ready
from ..lab import Observation, Seen, Step
from ..objects import Ref, pod_summary, quota_summary, sized
from ..view import View

DEFAULTS, MEMORY, QUOTA, SCHEDULE, OTHER = (
    f"cnpe-cap-{name}" for name in ("defaults", "memory", "quota", "schedule", "other")
)
NAMESPACES = tuple(Ref("Namespace", name) for name in (DEFAULTS, MEMORY, QUOTA, SCHEDULE, OTHER))
LIMIT_RANGE = Ref("LimitRange", "defaults", DEFAULTS)
ROOMY_QUOTA = Ref("ResourceQuota", "budget", SCHEDULE)
TENANT = Ref("ServiceAccount", "tenant", QUOTA)
OLD, NEW = Ref("Pod", "old", DEFAULTS), Ref("Pod", "new", DEFAULTS)
MEMORY_ONLY = Ref("Pod", "memory-only", MEMORY)
FIRST, SECOND = Ref("Pod", "first", QUOTA), Ref("Pod", "second", QUOTA)
SAMPLE = Ref("Pod", "sample", OTHER)
TOO_LARGE = Ref("Pod", "too-large", SCHEDULE)

BASELINE_FILE, NEW_POD_FILE, OVERSIZED_FILE = "baseline.json", "new-pod.json", "oversized-pod.json"
FIRST_DEFAULTS = sized(("25m", "32Mi"), ("50m", "64Mi"))
FIFTY = sized(("50m", "32Mi"), ("50m", "64Mi"))
INITIAL_PODS: dict[Ref, Manifest | None] = {
    OLD: None,
    MEMORY_ONLY: {"requests": {"memory": "64Mi"}, "limits": {"memory": "64Mi"}},
    FIRST: FIFTY,
    SECOND: FIFTY,
    SAMPLE: sized(("10m", "32Mi"), ("50m", "64Mi")),
}
BEGIN_AGAIN = "This cannot be undone. Begin again with lab_reset=true."


def default_rule(resources: Manifest) -> Manifest:
    return {"type": "Container", "defaultRequest": resources["requests"], "default": resources["limits"]}


def oversized_pod(view: View, cores: int) -> Manifest:
    return view.lab_pod(TOO_LARGE, sized((str(cores), "32Mi"), (str(cores), "64Mi")))


def _wanted_cpu(view: View) -> int:
    return ceil_div(view.largest_node.allocatable.get("cpu", 0), 1000) + 1


def _roomy(view: View) -> Manifest:
    return {"requests.cpu": str(_wanted_cpu(view) + 1), "requests.memory": "1Gi", "pods": "4"}


def _build(action: Action) -> None:
    view = action.view
    action.create_namespaces(NAMESPACES)
    action.create(LIMIT_RANGE.manifest(spec={"limits": [default_rule(FIRST_DEFAULTS)]}))
    action.create(ROOMY_QUOTA.manifest(spec={"hard": _roomy(view)}))
    action.create(TENANT.manifest(automountServiceAccountToken=False))
    action.wait(lambda now: fills_in(now, DEFAULTS, FIRST_DEFAULTS), f"{LIMIT_RANGE} to take effect")
    for ref, resources in INITIAL_PODS.items():
        action.create(view.lab_pod(ref, resources))
    view.folder.offer(NEW_POD_FILE, view.lab_pod(NEW))
    view.folder.offer(OVERSIZED_FILE, oversized_pod(view, 1))


def _observe(view: View) -> Seen:
    """The UIDs and the quota are those that were created, so that a later look cannot bless a change."""
    created = {Ref.of(sent["body"]): sent["body"] for sent in view.action("setup")["requests"] if sent["status"] == 201}
    node, quota = view.largest_node, quota_summary(created[ROOMY_QUOTA])
    pods = [pod_summary(view.need(ref, BEGIN_AGAIN)) for ref in INITIAL_PODS]
    return {
        "uids": {_key(ref): created[ref]["metadata"]["uid"] for ref in INITIAL_PODS},
        "node": {"name": node.name, "uid": node.metadata.uid, "allocatable": node.status.allocatable},
        "node_allocatable_m": node.allocatable.get("cpu", 0),
        "wanted_cpu": _wanted_cpu(view),
        "schedule_quota": {key: quota[key] for key in ("name", "uid", "hard")},
        "old": {key: pods[0][key] for key in ("name", "namespace", "uid", "requests", "limits")},
        "pods": pods,
    }


def _judge(seen: Seen) -> Iterator[Check]:
    yield from map(is_ready, seen["pods"])


def check_initial_pods(view: View) -> Iterator[Check]:
    uids = view.evidence(BASELINE_FILE)["uids"]
    for ref in INITIAL_PODS:
        uid = dig(view.get(ref), "metadata", "uid")
        now = f"UID {uid}" if uid == uids[_key(ref)] else f"recreated, with UID {uid}" if uid else "deleted"
        yield equal(f"initial pod {_key(ref)}", f"UID {uids[_key(ref)]}", now, BEGIN_AGAIN)


def quota_untouched(first: Seen, quota: Seen) -> Iterator[Check]:
    hint = "The quota was never what stood in the way. Set it back to what baseline.json records."
    yield same_amounts(f"the schedule quota, {ROOMY_QUOTA}, is unchanged", first["hard"], quota["hard"], hint)
    yield equal("the schedule quota has its first UID", first["uid"], quota["uid"], BEGIN_AGAIN)


def _key(ref: Ref) -> str:
    return f"{ref.namespace}/{ref.name}"


SETUP = Step(
    "setup",
    "Set-up",
    act=_build,
    observation=Observation(BASELINE_FILE, _observe, _judge),
    objects=(*NAMESPACES, LIMIT_RANGE, ROOMY_QUOTA, TENANT, *INITIAL_PODS),
)
