"""The resources lab's set-up: an empty namespace, and a control group that nothing may disturb."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.nested import dig
from ..action import Action
from ..checks import Check, equal, expect
from ..common import is_ready
from ..lab import Observation, Seen, Step
from ..objects import Ref, pod_summary, sized
from ..view import View

NAMESPACE, CONTROL_NAMESPACE = "kcna-capacity", "kcna-capacity-control"
NAMESPACES = (Ref("Namespace", NAMESPACE), Ref("Namespace", CONTROL_NAMESPACE))
CONTROL = Ref("Pod", "control", CONTROL_NAMESPACE)
SETUP_FILE = "setup.json"
BEGIN_AGAIN = "Without an undisturbed control, no comparison holds. Begin again with lab_reset=true."
CONSTANT = ("uid", "container_id", "ready", "restart_count")


def _build(action: Action) -> None:
    action.create_namespaces(NAMESPACES)
    action.create(action.view.lab_pod(CONTROL, sized(("25m", "32Mi"), ("100m", "64Mi"))))


def _observe(view: View) -> Seen:
    node = view.largest_node
    return {
        "node": {"name": node.name, "uid": node.metadata.uid, "allocatable_cpu_m": node.allocatable.get("cpu", 0)},
        "control": pod_summary(view.need(CONTROL, BEGIN_AGAIN)),
        "created_uid": view.action("setup")["body"]["metadata"]["uid"],
    }


def _judge(seen: Seen) -> Iterator[Check]:
    yield equal("the control pod's UID", seen["created_uid"], seen["control"]["uid"], BEGIN_AGAIN)
    yield is_ready(seen["control"])


def current(view: View) -> Seen:
    """The control pod and the node of the set-up, as they are now."""
    name = view.evidence(SETUP_FILE)["node"]["name"]
    nodes = [
        {"name": name, "uid": node.metadata.uid, "allocatable_cpu_m": node.allocatable.get("cpu", 0)}
        for node in view.nodes
        if node.name == name
    ]
    return {"node": dig(nodes, 0), "control": view.pod(CONTROL)}


def check_undisturbed(view: View) -> Iterator[Check]:
    first, now = view.evidence(SETUP_FILE), current(view)
    was, found = ({key: dig(state, "control", key) for key in CONSTANT} for state in (first, now))
    fate = "deleted" if not now["control"] else "replaced" if was["uid"] != found["uid"] else "changed"
    observed = found if was == found else {fate: found}
    yield expect("the control pod is undisturbed", was == found, was, observed, BEGIN_AGAIN)
    yield equal("the node is undisturbed", first["node"], now["node"], BEGIN_AGAIN)


SETUP = Step(
    "setup",
    "Set-up",
    act=_build,
    observation=Observation(SETUP_FILE, _observe, _judge),
    objects=(*NAMESPACES, CONTROL),
)
