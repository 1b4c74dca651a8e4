"""What other controllers manage, and would undo or be confused by if we changed it."""

from __future__ import annotations

from .._model.cluster import Cluster
from .._model.events import Event
from .._model.meta import MANAGED_BY_LABEL, MANAGER, KubeObject
from .._model.nodes import Node
from .._model.pods import Pod
from .._model.workloads import Deployment

TENANTS_ROLE = "the tenants role"
KARPENTER = "Karpenter"
CLUSTER_AUTOSCALER = "cluster-autoscaler"

_GIT_LABELS = {
    "argocd.argoproj.io/instance": "Argo CD",
    "kustomize.toolkit.fluxcd.io/name": "Flux",
    "helm.toolkit.fluxcd.io/name": "Flux",
    "helm.sh/chart": "Helm",
    "app.kubernetes.io/instance": "Argo CD",  # how it tracks objects by default before 3.0
}
_MANAGED_BY = {MANAGER: TENANTS_ROLE, "helm": "Helm", "argocd": "Argo CD", "flux": "Flux"}
_NODE_GROUP_LABELS = {
    "karpenter.sh/nodepool": KARPENTER,
    "karpenter.sh/provisioner-name": KARPENTER,
    "karpenter.sh/registered": KARPENTER,
    "karpenter.sh/initialized": KARPENTER,
    "eks.amazonaws.com/nodegroup": "an EKS node group",
    "alpha.eksctl.io/nodegroup-name": "an EKS node group",
    "cloud.google.com/gke-nodepool": "a GKE node pool",
    "kubernetes.azure.com/agentpool": "an AKS node pool",
    "doks.digitalocean.com/node-pool": "a DigitalOcean node pool",
    "kops.k8s.io/instancegroup": "a kOps instance group",
}
_REMOVAL_TAINTS = {
    "ToBeDeletedByClusterAutoscaler": CLUSTER_AUTOSCALER,
    "DeletionCandidateOfClusterAutoscaler": CLUSTER_AUTOSCALER,
    "karpenter.sh/disrupted": KARPENTER,
    "karpenter.sh/disruption": KARPENTER,
}
_SCALE_UP_REASONS = ("TriggeredScaleUp", "NotTriggerScaleUp", "FailedScaleUp")
_RESERVED_DOMAINS = (
    "kubernetes.io",
    "k8s.io",
    "x-k8s.io",
    "k8s.aws",
    "karpenter.sh",
    "amazonaws.com",
    "aws.com",
    "eksctl.io",
    "google.com",
    "gke.io",
    "azure.com",
    "digitalocean.com",
    "oraclecloud.com",
    "alibabacloud.com",
    "hetzner.cloud",
    "linode.com",
    "openshift.io",
    "k3s.io",
    "nvidia.com",
    "amd.com",
    "intel.com",
)
_RESERVED_NAMES = ("agentpool",)


def git_manager(item: KubeObject) -> str | None:
    """The tool that keeps this object equal to a source elsewhere: change that source, not the object."""
    annotations, labels = item.metadata.annotations, item.labels
    if annotations.argo_tracking_id:
        return "Argo CD"
    marks = [tool for label, tool in _GIT_LABELS.items() if label in labels]
    if "Flux" in marks:
        return "Flux"
    if annotations.helm_release:
        return "Helm"
    return _MANAGED_BY.get(labels.get(MANAGED_BY_LABEL, "").lower()) or next(iter(marks), None)


def manager_of(item: KubeObject) -> str | None:
    """As `git_manager`, and also an operator that owns the object."""
    owner = item.controller
    return git_manager(item) or (f"{owner.kind} {owner.name}" if owner else None)


def is_being_removed(node: Node) -> bool:
    """Deleted, or marked by an autoscaler for removal."""
    return node.terminating or any(taint.key in _REMOVAL_TAINTS for taint in node.spec.taints)


def node_manager(node: Node, autoscalers: frozenset[str] = frozenset()) -> str | None:
    """What makes and replaces this node. `autoscalers` is from `node_autoscalers`."""
    if marked := _marked_by_autoscaler(node):
        return marked
    for label, manager in _NODE_GROUP_LABELS.items():
        if label in node.labels:
            return manager
    if node.metadata.annotations.cluster_api_machine:
        return "Cluster API"
    # cluster-autoscaler leaves no mark on the nodes of a plain scaling group; the cloud provider does.
    if CLUSTER_AUTOSCALER in autoscalers and "node.kubernetes.io/instance-type" in node.labels:
        return CLUSTER_AUTOSCALER
    return None


def node_autoscalers(cluster: Cluster) -> frozenset[str]:
    """Those that show themselves on a node, in an event, or as a Deployment or its pods."""
    found = {_marked_by_autoscaler(node) for node in cluster.nodes}
    found |= set(map(autoscaler_behind, cluster.objects.get(Event, ())))
    running = cluster.objects.get(Deployment, ()), cluster.objects.get(Pod, ())
    found |= {_autoscaler_named(item.metadata.name) for items in running for item in items}
    return frozenset(filter(None, found))


def autoscaler_behind(event: Event) -> str | None:
    return CLUSTER_AUTOSCALER if event.reason in _SCALE_UP_REASONS else _autoscaler_named(event.component)


def _autoscaler_named(name: str) -> str | None:
    return KARPENTER if "karpenter" in name else CLUSTER_AUTOSCALER if CLUSTER_AUTOSCALER in name else None


def is_reserved_label(key: str) -> bool:
    """Well-known, cloud and hardware labels state facts about a machine; setting one makes none of them true."""
    domain, _, name = key.rpartition("/")
    if not domain:
        return name in _RESERVED_NAMES
    return any(domain == reserved or domain.endswith(f".{reserved}") for reserved in _RESERVED_DOMAINS)


def _marked_by_autoscaler(node: Node) -> str | None:
    for taint in node.spec.taints:
        if taint.key in _REMOVAL_TAINTS:
            return _REMOVAL_TAINTS[taint.key]
    if any(manager == KARPENTER and label in node.labels for label, manager in _NODE_GROUP_LABELS.items()):
        return KARPENTER
    return CLUSTER_AUTOSCALER if node.metadata.annotations.scale_down_disabled else None
