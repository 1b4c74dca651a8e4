"""Use by tenant."""

from __future__ import annotations

from collections import Counter, defaultdict

from ..._model.cluster import Cluster
from ..._model.resources import Resources
from ..._model.usage import History
from .workloads import Subjects


def use_by_tenant(history: History, cluster: Cluster | None) -> dict[str, Resources]:
    """The mean over the time that has data."""
    subjects, seconds = Subjects(cluster, history), sum(history.covered.values())
    used: dict[str, Counter[str]] = defaultdict(Counter)
    for container, days in history.containers.items():
        for day in days:
            used[subjects.tenant_on(container, day)].update(day.used)
    return {
        tenant: {resource: round(1000 * unit_seconds / seconds) for resource, unit_seconds in sums.items()}
        for tenant, sums in sorted(used.items())
    }
