"""The pods that a controller has, and the one that it would make in place of, or beside, them."""

from __future__ import annotations

from .._model.cluster import Cluster, Owner
from .._model.libraries import msgspec
from .._model.meta import find_condition
from .._model.pods import Pod
from .._model.workloads import StatefulSet, Workload


def controller_of(cluster: Cluster, pod: Pod) -> Workload | None:
    """The direct one: a ReplicaSet, not its Deployment."""
    reference = pod.controller
    return cluster.find_workload(Owner(pod.namespace, reference.kind, reference.name)) if reference else None


def is_serving(pod: Pod) -> bool:
    """Ready. A manifest has no conditions, so there a pod that has a node is taken to be."""
    ready = find_condition(pod.status.conditions, "Ready")
    return pod.holds_room and pod.status.phase != "Pending" and (ready is None or ready.status == "True")


def copy_of(pod: Pod) -> Pod:
    """The best guess when the template is not at hand."""
    metadata = msgspec.structs.replace(pod.metadata, uid="", deletion_timestamp=None)
    return Pod(metadata, msgspec.structs.replace(pod.spec, node_name=""))


def successor_of(cluster: Cluster, pod: Pod) -> Pod:
    """As submitted. It comes from today's template, so it may differ from the pod that it replaces."""
    controller = controller_of(cluster, pod)
    if controller is None or not controller.spec.template.spec.containers:
        return copy_of(pod)
    new = controller.new_pod()
    if not isinstance(controller, StatefulSet):
        return new
    # It keeps its name, the labels that follow from the name, and its claims.
    metadata = msgspec.structs.replace(new.metadata, name=pod.name, labels=pod.labels | new.labels)
    return Pod(metadata, msgspec.structs.replace(new.spec, volumes=pod.spec.volumes))
