"""The workload and the tenant of pods that may be long gone, from kube-state-metrics."""

from __future__ import annotations

import re

from ..._model.cluster import Cluster
from ..._model.pods import Pod
from ..._model.text import counted, some
from ..._model.usage import ContainerId
from .store import Metric, Store

_RANDOM = "[bcdfghjklmnpqrstvwxz2456789]{5}"
# What a Deployment or CronJob, a DaemonSet or Job, and a StatefulSet append.
_POD_SUFFIX = re.compile(rf"-(?=[a-z]*[0-9])[a-z0-9]{{5,10}}-[a-z0-9]{{5}}$|-{_RANDOM}$|-[0-9]+$")
_MIDDLE = {
    "ReplicaSet": ("kube_replicaset_owner", "replicaset", "Deployment", re.compile(r"-[a-z0-9]{5,10}$")),
    "Job": ("kube_job_owner", "job_name", "CronJob", re.compile(r"-[0-9]{8,}$")),
}

Name = tuple[str, str]  # namespace and name


class Owners:
    def __init__(self, store: Store, cluster: Cluster | None, tenant_label: str) -> None:
        self._cluster, self._tenant_label = cluster, tenant_label
        self._of_pod = _owners(store, "kube_pod_owner", "pod")
        self._above = {kind: _owners(store, metric, label) for kind, (metric, label, _, _) in _MIDDLE.items()}
        label = exported_label(tenant_label)
        self._pod_tenants = {
            (series.get("namespace"), series.get("pod")): series[label]
            for series in store.series(Metric("kube_pod_labels", (f'{label}!=""',)))
        }
        self._namespace_tenants = {
            series.get("namespace"): series[label]
            for series in store.series(Metric("kube_namespace_labels", (f'{label}!=""',)))
        }
        self._tops = {pod: self._top(pod[0], *owner) for pod, owner in self._of_pod.items()}
        self._kinds = {(namespace, name): kind for (namespace, _), (kind, name) in self._tops.items()}
        self._guessed: set[str] = set()

    def container(self, namespace: str, pod: str, container: str) -> ContainerId:
        if (namespace, pod) not in self._tops:
            name = self._name_without_series(namespace, pod)
            self._tops[namespace, pod] = self._kinds.get((namespace, name), ""), name
        kind, name = self._tops[namespace, pod]
        return ContainerId(namespace, name, container, kind)

    def tenant(self, namespace: str, pod: str) -> str | None:
        """None leaves it to the cluster, which may know a label of the pods that the store lacks."""
        own = self._pod_tenants.get((namespace, pod))
        if own or (self._cluster and not self._pod_tenants and self._cluster.within(Pod, namespace)):
            return own
        return self._namespace_tenants.get(namespace)

    @property
    def gaps(self) -> list[str]:
        gaps = []
        if self._guessed:
            gaps.append(
                f"kube_pod_owner is missing for {counted(len(self._guessed), 'pod')} ({some(sorted(self._guessed))}), "
                "so the workload was told from the pod's name."
            )
        owning = {kind for kind, _ in self._of_pod.values()}
        gaps += [
            f"{metric} is missing, so the {above} of a {kind} was told from its name."
            for kind, (metric, _, above, _) in _MIDDLE.items()
            if kind in owning and not self._above[kind]
        ]
        if not self._pod_tenants and not self._namespace_tenants:
            label = self._tenant_label
            gaps.append(
                f"Neither kube_pod_labels nor kube_namespace_labels has {exported_label(label)}, so past tenants are "
                f"unknown. Run kube-state-metrics with --metric-labels-allowlist=pods=[{label}],namespaces=[{label}]."
            )
        return gaps

    def _top(self, namespace: str, kind: str, name: str) -> tuple[str, str]:
        if kind not in _MIDDLE:
            return kind, name
        if known := self._above[kind].get((namespace, name)):
            return (kind, name) if known[0] == Pod.kind else known
        _, _, above, suffix = _MIDDLE[kind]
        return (above, suffix.sub("", name)) if suffix.search(name) else (kind, name)

    def _name_without_series(self, namespace: str, pod: str) -> str:
        if self._cluster and (found := self._cluster.find(Pod, pod, namespace)):
            return self._cluster.top_owner(found).name
        self._guessed.add(f"{namespace}/{pod}")
        return _POD_SUFFIX.sub("", pod)


def exported_label(key: str) -> str:
    """As kube-state-metrics names a Kubernetes label."""
    return "label_" + re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", re.sub(r"[^A-Za-z0-9_]", "_", key)).lower()


def _owners(store: Store, metric: str, label: str) -> dict[Name, tuple[str, str]]:
    """An object that nothing controls comes back as a Pod of its own name."""
    owners: dict[Name, tuple[str, str]] = {}
    for series in store.series(Metric(metric)):
        key = series.get("namespace", ""), series.get(label, "")
        kind = series.get("owner_kind", "<none>")
        if kind in ("<none>", "Node") or series.get("owner_is_controller") == "false":
            owners.setdefault(key, (Pod.kind, key[1]))
        else:
            owners[key] = kind, series.get("owner_name", "")
    return owners
