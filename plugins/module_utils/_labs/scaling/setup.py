"""The scaling lab's namespace, what its steps need of a cluster, and the workloads that they share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._io.api import Manifest
from ..._model.nested import dig
from ..._model.nodes import HOSTNAME_LABEL, Node
from ..._model.pods import Pod
from ..._model.resources import pod_requests
from ..action import Action
from ..checks import Check, equal, unmet
from ..lab import Observation, Seen, Step
from ..objects import Ref, pod_summary
from ..view import View

NAMESPACE = "scaling-lab"
NAMESPACE_REF = Ref("Namespace", NAMESPACE)
SETUP_FILE = "setup.json"
BUSY = ("sh", "-c", "while :; do :; done")


def usable_nodes(view: View) -> list[Node]:
    usable = (node for node in view.nodes if node.ready and not node.spec.unschedulable)
    untainted = (node for node in usable if all(taint.effect == "PreferNoSchedule" for taint in node.spec.taints))
    return sorted(untainted, key=lambda node: node.name)


def free_cpu(view: View, node: Node) -> int:
    pods = view.api.items(Pod, fieldSelector=f"spec.nodeName={node.name}")
    return node.allocatable.get("cpu", 0) - sum(pod_requests(pod).get("cpu", 0) for pod in pods if pod.holds_room)


def lacks_kubelet(view: View) -> str | None:
    return None if view.runtime == "real" else "it needs a real kubelet, and these nodes are virtual."


def lacks_metrics(view: View) -> str | None:
    served = view.api.request("GET", "/apis/metrics.k8s.io/v1beta1").status not in (404, 503)
    return None if served else "it needs a metrics API, such as metrics-server."


def lacks_nodes(view: View) -> str | None:
    count = len(usable_nodes(view))
    return None if count >= 3 else f"it needs three nodes that take pods, and this cluster has {count}."


def workload(ref: Ref, replicas: int, spec: Manifest) -> Manifest:
    labels = {"app": ref.name}
    template = {"metadata": {"labels": labels}, "spec": spec}
    return ref.manifest(spec={"replicas": replicas, "selector": {"matchLabels": labels}, "template": template})


def confined(spec: Manifest, nodes: Sequence[Node]) -> Manifest:
    hosts = [node.labels.get(HOSTNAME_LABEL, node.name) for node in nodes]
    terms = [{"matchExpressions": [{"key": HOSTNAME_LABEL, "operator": "In", "values": hosts}]}]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return {**spec, "affinity": {"nodeAffinity": required}}


def pods_of(view: View, ref: Ref) -> list[Seen]:
    pods = view.items("pods", NAMESPACE, labelSelector=f"app={ref.name}")
    return [pod_summary(pod) for pod in pods if "deletionTimestamp" not in pod["metadata"]]


def await_no_pods(action: Action, ref: Ref) -> None:
    """An earlier try's pods outlive their Deployment for a moment, and would be counted as this one's."""
    action.wait(lambda view: view.get(ref) or not pods_of(view, ref), f"the last pods of {ref} to be gone")


def _observe(view: View) -> Seen:
    return {
        "namespace_uid": dig(view.need(NAMESPACE_REF), "metadata", "uid"),
        "nodes": [
            {"name": node.name, "allocatable_cpu_m": node.allocatable.get("cpu", 0), "free_cpu_m": free_cpu(view, node)}
            for node in usable_nodes(view)[:3]
        ],
    }


def _judge(seen: Seen) -> Iterator[Check]:
    hint = "The lab needs a Ready node without a taint or a cordon."
    yield equal("a node takes pods", True, bool(seen["nodes"]), hint, "waiting")


def lab_nodes(view: View) -> list[Node]:
    """The first three, as the set-up found them."""
    names = [node["name"] for node in view.evidence(SETUP_FILE)["nodes"]]
    found = sorted((node for node in view.nodes if node.name in names), key=lambda node: node.name)
    if len(found) < len(names):
        raise unmet("the lab's nodes", names, [node.name for node in found], "Begin again with lab_reset=true.")
    return found


SETUP = Step(
    "setup",
    "Set-up",
    act=lambda action: action.create_namespaces([NAMESPACE_REF]),
    observation=Observation(SETUP_FILE, _observe, _judge),
    objects=(NAMESPACE_REF,),
)
