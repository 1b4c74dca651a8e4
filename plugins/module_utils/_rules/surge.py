"""Whether a rolling update finds room for its new pods beside the old ones."""

from __future__ import annotations

from .._model.libraries import Record
from .._model.pods import Pod
from .candidate import Candidate
from .quota_room import room_in_quota
from .rollout import rollout_bounds
from .scheduling.replicas import pinned_node


class Rollout(Record, frozen=True):
    surge: int
    max_unavailable: int
    surge_fits: bool
    can_proceed: bool


def assess_rollout(candidate: Candidate, steady: int) -> Rollout | None:
    """`steady` is how many replicas fit once the old pods are gone."""
    subject, replicas, replaced = candidate.subject, candidate.replicas, candidate.replaced
    bounds = None if isinstance(subject, Pod) else rollout_bounds(subject, replicas)
    if bounds is None:
        return None
    surge, unavailable = bounds
    spare = candidate.room(()) - (replicas - len(replaced)) if replaced else _spare_beside_itself(candidate, steady)
    # Without a pod to take down, the last new pod starts while one old pod still runs.
    by_surge = spare > 0 and (not replaced or candidate.room(replaced[1:]) >= replicas)
    enough = steady >= replicas
    return Rollout(
        surge, unavailable, enough and spare >= surge, enough and (unavailable > 0 or by_surge or not replicas)
    )


def _spare_beside_itself(candidate: Candidate, steady: int) -> int:
    if candidate.daemons is None:
        return steady - candidate.replicas
    with candidate.placement.trial():
        for pod in candidate.daemons:
            candidate.placement.place(pod, pinned_node(pod) or "")
        by_nodes = candidate.room_on_nodes()
    by_quota, _ = room_in_quota(candidate.cluster, candidate.subject, ())
    # Every node has its turn, so one without room for a second pod stops the surge.
    spare = by_nodes if by_nodes == candidate.replicas else 0
    return spare if by_quota is None else min(spare, by_quota - candidate.replicas)
