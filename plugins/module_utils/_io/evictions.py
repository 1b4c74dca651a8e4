"""Evicting one pod through the Eviction API, and following its replacement."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from .._model.errors import HeadroomError
from .._model.meta import find_condition
from .._model.pods import Pod
from .._model.policies import PodDisruptionBudget
from .api import Api, path_of
from .transport import ApiError
from .waiting import DeadlineError, wait_for

BUDGET_SECONDS = 30


class ReplacementError(HeadroomError):
    """The pod is gone or going, and no Ready pod has taken its place."""


class Eviction:
    """`shared` are labels that the pod and its replacement both have."""

    def __init__(self, api: Api, pod: Pod, shared: Iterable[tuple[str, str]]) -> None:
        self._api, self._pod = api, pod
        self._selector = ",".join(f"{key}={value}" for key, value in shared) or None
        self._before = self._siblings()
        self.replacement: Pod | None = None

    @property
    def pod_has_changed(self) -> bool:
        now = self._before.get(self._pod.metadata.uid)
        return now is None or (now.metadata, now.ready) != (self._pod.metadata, self._pod.ready)

    def send(self, grace_seconds: int | None) -> str | None:
        """The server's words, if it refuses because of a budget or because that pod is gone."""
        pod = self._pod
        body = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": pod.name, "namespace": pod.namespace},
            "deleteOptions": {"preconditions": {"uid": pod.metadata.uid}, "gracePeriodSeconds": grace_seconds},
        }
        response = self._api.request("POST", f"{path_of(Pod, pod.name, pod.namespace)}/eviction", body)
        if not response.ok and response.status not in (404, 409, 429):
            raise ApiError(f"Evicting {pod.namespace}/{pod.name}", response)
        return None if response.ok else response.message

    def await_replacement(self, timeout: float) -> Pod:
        """Until it is Ready and the old pod has given back its room."""
        try:
            return wait_for(self._settled, timeout=timeout, what=self._awaited)
        except DeadlineError as error:
            raise ReplacementError(str(error)) from error

    def await_budgets(self, budgets: Iterable[PodDisruptionBudget]) -> None:
        """A budget's status follows its pods a moment later. One that stays shut is the next plan's finding."""
        for budget in budgets:

            def is_open(name: str = budget.name) -> bool:
                found = self._api.find(PodDisruptionBudget, name, self._pod.namespace)
                return found is None or bool(found.status and found.status.disruptions_allowed)

            with contextlib.suppress(DeadlineError):
                wait_for(is_open, timeout=BUDGET_SECONDS, what=f"the budget {budget.name}")

    def _settled(self) -> Pod | None:
        now = self._siblings()
        fresh = [pod for uid, pod in now.items() if uid not in self._before and not pod.terminating]
        new = self.replacement = min(fresh, key=lambda pod: (pod.finished, not pod.ready, pod.name), default=None)
        if new is None:
            return None
        scheduled = find_condition(new.status.conditions, "PodScheduled")
        if scheduled and scheduled.reason == "Unschedulable" and self._pod.metadata.uid not in now:
            raise ReplacementError(f"Its replacement {new.name} is Pending: {scheduled.message}")
        return new if new.ready and self._pod.metadata.uid not in now else None

    def _awaited(self) -> str:
        new = self.replacement
        if new is None:
            return "its controller to create a replacement"
        return "the old pod to end" if new.ready else f"its replacement {new.name}, {new.status.phase}, to be Ready"

    def _siblings(self) -> dict[str, Pod]:
        pods = self._api.items(Pod, self._pod.namespace, labelSelector=self._selector)
        return {pod.metadata.uid: pod for pod in pods if pod.controller == self._pod.controller}
