"""The cause `throttled`: containers that the kernel holds back at their CPU limit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from ..._model.cluster import Cluster
from ..._model.pods import Pod
from .nodes import is_virtual
from .symptoms import Diagnosis

THROTTLED_SHARE = 0.25
FEWEST_PERIODS = 30  # three busy seconds; fewer are only a start-up


class ContainerKey(NamedTuple):
    namespace: str
    pod: str
    container: str


class Periods(NamedTuple):
    """CFS periods in which a container wanted to run, and those in which it used up its limit."""

    total: int
    throttled: int

    @property
    def share(self) -> float:
        return self.throttled / self.total if self.total else 0.0

    def since(self, earlier: Periods) -> Periods:
        """A restart resets the counters."""
        if self.total < earlier.total or self.throttled < earlier.throttled:
            return self
        return Periods(self.total - earlier.total, self.throttled - earlier.throttled)


class Throttling(NamedTuple):
    """`window` is the seconds between two readings, or 0 for counts since each container started."""

    counters: Mapping[ContainerKey, Periods]
    window: int = 0
    notes: tuple[str, ...] = ()

    def worst_by_pod(self) -> dict[tuple[str, str], tuple[str, Periods]]:
        """The pods that are throttled, by namespace and name, each with its most throttled container."""
        return {
            (key.namespace, key.pod): (key.container, periods)
            for key, periods in sorted(self.counters.items(), key=lambda item: item[1].share)
            if periods.total >= FEWEST_PERIODS and periods.share > THROTTLED_SHARE
        }


def nodes_to_ask(cluster: Cluster, tenant: str | None, namespace: str | None) -> list[str]:
    """Those with a live kubelet and pods that have a CPU limit; the ones with most such pods first."""
    limited = Counter(
        pod.spec.node_name
        for pod in (cluster.within(Pod, namespace) if namespace else cluster.pods)
        if pod.status.phase == "Running" and _has_cpu_limit(pod) and (not tenant or cluster.tenant_of(pod) == tenant)
    )
    for node in cluster.nodes:
        if not node.ready or is_virtual(node):
            del limited[node.name]
    return sorted(limited, key=lambda name: (-limited[name], name))


def _has_cpu_limit(pod: Pod) -> bool:
    return any("cpu" in container.resources.limits for container in pod.spec.all_containers)


def diagnose_throttled(pod: Pod, name: str, periods: Periods, window: int) -> Diagnosis:
    limit = next((one.resources.limits.get("cpu") for one in pod.spec.all_containers if one.name == name), None)
    return Diagnosis(
        "throttled",
        f"Container {name} was held back at its CPU limit{f' of {limit}' if limit else ''} in {periods.throttled} of "
        f"{periods.total} periods ({periods.share:.0%}) {f'over {window} s' if window else 'since it started'}. "
        "It is slowed, never killed.",
        owner_changes=(f"Raise the CPU limit of {name}.",),
    )
