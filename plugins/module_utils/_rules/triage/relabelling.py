"""What else follows when a node gets a label: DaemonSets come and go, and pods that avoid the label lose the node."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ..._model.cluster import Cluster
from ..._model.nodes import Node
from ..._model.pods import Pod
from ..._model.workloads import DaemonSet
from ..admission.admit import admit
from .nodes import label_choices


class Relabelling:
    def __init__(self, cluster: Cluster) -> None:
        templates = (one.new_pod() for one in cluster.all(DaemonSet) if not one.terminating)
        self._daemons = [admit(cluster, pod).pod for pod in templates if label_choices(pod) != [()]]
        self._avoiding_daemons = list(filter(_avoids_a_label, self._daemons))
        self._avoiding: dict[str, list[Pod]] = defaultdict(list)
        for pod in cluster.pods:
            if pod.spec.affinity.node_affinity.required and pod.holds_room and _avoids_a_label(pod):
                self._avoiding[pod.spec.node_name].append(pod)

    @property
    def may_displace(self) -> bool:
        return bool(self._avoiding or self._avoiding_daemons)

    def displaces(self, node: Node, labels: Mapping[str, str]) -> bool:
        """Whether, with these labels, the node no longer suits a pod that runs on it."""
        daemons = (pod for pod in self._avoiding_daemons if _tolerates(pod, node))
        pods = (*daemons, *self._avoiding.get(node.name, ()))
        return any(_selects(pod, node.labels) and not _selects(pod, labels) for pod in pods)

    def arrivals(self, node: Node, labels: Mapping[str, str]) -> list[Pod]:
        """The DaemonSets' pods that these labels bring to the node."""
        drawn = (pod for pod in self._daemons if _selects(pod, labels) and not _selects(pod, node.labels))
        return [pod for pod in drawn if _tolerates(pod, node)]


def _avoids_a_label(pod: Pod) -> bool:
    return any(one.operator in ("NotIn", "DoesNotExist") for choice in label_choices(pod) for one in choice)


def _selects(pod: Pod, labels: Mapping[str, str]) -> bool:
    return any(all(one.accepts(labels.get(one.key)) for one in choice) for choice in label_choices(pod))


def _tolerates(daemon: Pod, node: Node) -> bool:
    """Its controller adds tolerations for Kubernetes' own taints."""
    taints = (one for one in node.spec.taints if not one.key.startswith("node.kubernetes.io/"))
    return all(taint.effect == "PreferNoSchedule" or daemon.spec.tolerates(taint) for taint in taints)
