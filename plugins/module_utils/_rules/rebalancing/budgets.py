"""PodDisruptionBudgets. Pods move one at a time and each is replaced first, so one allowed disruption is enough."""

from __future__ import annotations

from ..._model.cluster import Cluster
from ..._model.pods import Pod
from ..._model.policies import PodDisruptionBudget
from ..rollout import scaled_count
from ..successors import controller_of, is_serving


def budgets_of(cluster: Cluster, pod: Pod) -> list[PodDisruptionBudget]:
    return [budget for budget in cluster.within(PodDisruptionBudget, pod.namespace) if _selects(budget, pod)]


def allows_disruption(cluster: Cluster, budget: PodDisruptionBudget) -> bool:
    """By its status, which is what the Eviction API reads. A manifest has none, and is worked out from the pods."""
    if budget.status is not None:
        return budget.status.disruptions_allowed > 0
    pods = [pod for pod in cluster.within(Pod, budget.namespace) if _selects(budget, pod) and not pod.finished]
    healthy = sum(is_serving(pod) and not pod.terminating for pod in pods)
    scales = {(owner.kind, owner.name): owner.wanted for pod in pods if (owner := controller_of(cluster, pod))}
    expected, spec = max(len(pods), sum(scales.values())), budget.spec
    if spec.max_unavailable is not None:
        return healthy > expected - scaled_count(spec.max_unavailable, 0, expected, round_up=True)
    return healthy > scaled_count(spec.min_available, 0, expected, round_up=True)


def _selects(budget: PodDisruptionBudget, pod: Pod) -> bool:
    return budget.spec.selector is not None and budget.spec.selector.matches(pod.labels)
