"""What becomes of an evicted pod's replacement: whether it is admitted, and where the scheduler puts it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from ..._model.libraries import Record, msgspec
from ..._model.meta import holds
from ..._model.pods import Pod
from ..._model.workloads import ReplicaSet
from ..admission.admit import admit
from ..scheduling.scheduler import Verdict, schedule
from ..scheduling.scores.ranking import Ranking, scores_all
from ..scheduling.state import Placement
from ..successors import successor_of
from .records import Obstacle

Vet = Callable[[Pod], str | None]  # a live server's refusal of this pod's replacement
QuotaChange = Counter[tuple[str, str, str]]


class Prediction(Record, frozen=True):
    replacement: Pod
    nodes: tuple[str, ...]  # the likeliest first
    exact: bool
    quota_change: QuotaChange


class Predictor:
    def __init__(self, placement: Placement, vet: Vet | None) -> None:
        self._placement, self._vet = placement, vet
        self._ranking = Ranking(placement)
        self.quota_change: QuotaChange = Counter()  # by the moves so far: a replacement may be larger than its pod

    def predict(self, pod: Pod) -> Prediction | Obstacle:
        """The replacement may be scheduled while the pod still terminates or after it is gone, so both are tried."""
        placement, cluster = self._placement, self._placement.cluster
        submitted = successor_of(cluster, pod)
        after, beside = admit(cluster, submitted, [pod]), admit(cluster, submitted)
        if after.cause:
            return Obstacle("not_admitted", f"Its replacement would be refused: {after.message}.")
        change: QuotaChange = Counter()
        for freed, held in zip(after.charges, beside.charges, strict=True):
            key = pod.namespace, freed.quota, freed.resource
            change[key] = freed.used + freed.requested - held.used
            if held.used + self.quota_change[key] + change[key] > held.hard:
                return Obstacle("not_admitted", f"After the earlier moves, the quota {held.quota} has no room for it.")
        if beside.cause and any(
            holds(s.status.conditions, "ReplicaFailure") for s in cluster.within(ReplicaSet, pod.namespace)
        ):
            return Obstacle("not_admitted", "The quota is full, and another workload waits to take what it would free.")
        overlaps = not (pod.controller and pod.controller.kind == "StatefulSet")
        with placement.trial():
            placement.remove(pod)
            verdict = schedule(placement, after.pod)
            nodes = self._best(after.pod, verdict, pod)
            if overlaps and not isinstance(nodes, Obstacle):
                leaving = msgspec.structs.replace(pod.metadata, deletion_timestamp=cluster.taken_at)
                placement.place(msgspec.structs.replace(pod, metadata=leaving), pod.spec.node_name)
                early = self._best(after.pod, schedule(placement, after.pod), pod)
                nodes = (
                    early
                    if isinstance(early, Obstacle)
                    else [*sorted(early, key=nodes.__contains__, reverse=True), *nodes]
                )
        if isinstance(nodes, Obstacle):
            return nodes
        if self._vet and (refusal := self._vet(pod)):
            return Obstacle("not_admitted", f"Its replacement would be refused: {refusal}")
        exact = scores_all(len(placement.nodes), len(verdict.feasible))
        return Prediction(after.pod, tuple(dict.fromkeys(nodes)), exact, change)

    def _best(self, replacement: Pod, verdict: Verdict, pod: Pod) -> list[str] | Obstacle:
        source = pod.spec.node_name
        if verdict.unknown:
            return Obstacle("unknown", f"Its replacement's node cannot be predicted: {verdict.unknown[0]}.")
        if not verdict.feasible - {source}:
            reasons = ", ".join(f"{count} {reason}" for reason, count in sorted(verdict.reasons.items()))
            outcome = "would_return" if verdict.feasible else "would_be_pending"
            return Obstacle(outcome, f"No other node can take its replacement: {reasons or 'there is none'}.")
        best = self._ranking.best(replacement, verdict.feasible)
        if source in best:
            how = "highest" if len(best) == 1 else "as high as any other"
            return Obstacle("would_return", f"It would come straight back: the scheduler scores its node {how}.")
        return best
