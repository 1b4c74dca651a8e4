"""The work of `rebalance`: plan, or evict one pod at a time and compare what happens with the prediction."""

from __future__ import annotations

import functools
import hashlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._io.api import Api, path_of
from .._io.dry_run import interpret
from .._io.evictions import Eviction
from .._io.locations import locked, state_dir
from .._io.policies import read_policy
from .._io.template_pods import pod_from_template
from .._model.cluster import Cluster
from .._model.errors import HeadroomError, InputError
from .._model.kinds import KIND_NAMED
from .._model.libraries import Record, msgspec
from .._model.meta import Namespace
from .._model.nodes import Node
from .._model.pods import Pod
from .._rules.admission.refusal import Refusal
from .._rules.rebalancing.budgets import budgets_of
from .._rules.rebalancing.plan import Plan, conclude, plan_moves
from .._rules.rebalancing.planner import Planner, Proposal
from .._rules.rebalancing.policy import Policy, default_policy
from .._rules.rebalancing.prediction import Vet
from .._rules.rebalancing.records import History
from .._rules.rebalancing.screen import plan_lines
from .._rules.scheduling.state import Placement

# The cluster is read again once a reading is this many times older than it took, which bounds our share of the load.
READING_LIFE = 20


class Request(Record, frozen=True):
    policy: Policy
    max_moves: int
    timeout: float


def make_request(policy: Path | None, max_moves: int, timeout: float) -> Request:
    if max_moves < 0 or not timeout > 0:
        raise InputError("max_moves cannot be negative, and timeout must be above 0.")
    return Request(read_policy(policy) if policy else default_policy(), max_moves, timeout)


def rebalance(
    api: Api | None, read: Callable[[], Cluster], request: Request, apply: bool, check_mode: bool = False
) -> dict[str, Any]:
    """`api` is None for a snapshot."""
    if apply and api is None:
        raise InputError("A snapshot can only be planned on. Leave out `snapshot` to apply to a live cluster.")
    if api and apply and not check_mode:
        # Runs from one machine against one cluster take turns: each would spoil the other's predictions.
        with locked(state_dir() / "rebalance" / f"{_identity(api)}.lock"):
            return _Run(api, read, request).finish()
    cluster = read()
    vet = _vet_with(api) if api else None
    plan = plan_moves(cluster, Placement(cluster), request.policy, request.max_moves, vet)
    return _result(plan, cluster, applied=False) | {"changed": apply and bool(plan.moves)}


class _Run:
    def __init__(self, api: Api, read: Callable[[], Cluster], request: Request) -> None:
        self._api, self._read, self._request = api, read, request
        self._history = History()
        self._surprise: str | None = None
        self._read_again()

    def finish(self) -> dict[str, Any]:
        try:
            while self._work_through_reading():
                self._read_again()
        except HeadroomError as error:
            self._surprise = str(error)
            result = self._result()
            raise HeadroomError("\n".join(result["lines"]), **result) from error
        return self._result()

    def _read_again(self) -> None:
        started = time.monotonic()
        cluster = self._read()
        cluster.require(Node, Pod)
        policy, cap = self._request.policy, self._request.max_moves
        self._planner = Planner(Placement(cluster), policy, self._history, cap, _vet_with(self._api))
        self._stale_at = time.monotonic() + READING_LIFE * (time.monotonic() - started)

    def _work_through_reading(self) -> bool:
        """Whether there may be more to do after a new reading."""
        for count, proposal in enumerate(self._planner.proposals()):
            shared = proposal.pod.labels.items() & proposal.prediction.replacement.labels.items()
            eviction = Eviction(self._api, proposal.pod, sorted(each for each in shared if "revision" not in each[0]))
            if count and (time.monotonic() > self._stale_at or eviction.pod_has_changed):
                return True
            self._surprise = self._move(proposal, eviction)
            if self._surprise:
                break
        return False

    def _move(self, proposal: Proposal, eviction: Eviction) -> str | None:
        """What was not as predicted."""
        planner, move = self._planner, proposal.move
        name = f"{move.namespace}/{move.pod}"
        if refusal := eviction.send(self._request.policy.grace_seconds):
            return f"{name} was not evicted: {refusal}"
        try:
            new = eviction.await_replacement(self._request.timeout)
        except HeadroomError as error:
            seen = eviction.replacement or Pod()
            outcome = {"replacement": seen.name or None, "actual": seen.spec.node_name or None, "as_predicted": False}
            self._history.add(msgspec.structs.replace(move, **outcome), seen.name)
            raise HeadroomError(f"{name} was evicted. {error}") from error
        node = new.spec.node_name
        predicted = node in proposal.prediction.nodes
        done = msgspec.structs.replace(move, replacement=new.name, actual=node, as_predicted=predicted)
        # Where the scheduler scores only some nodes, any better node is what was promised.
        if predicted or not (move.exact or planner.objection(proposal.strategy, proposal.pod, new, (node,))):
            planner.record(proposal, done, new)
            eviction.await_budgets(budgets_of(planner.cluster, proposal.pod))
            return None
        self._history.add(done, new.name)
        return f"The replacement of {name} is Ready on {node}, not on {move.to} as predicted."

    def _result(self) -> dict[str, Any]:
        return _result(
            conclude(self._planner, stopped=bool(self._surprise)), self._planner.cluster, True, self._surprise
        )


def _result(plan: Plan, cluster: Cluster, applied: bool, surprise: str | None = None) -> dict[str, Any]:
    return {
        **msgspec.structs.asdict(plan),
        "changed": applied and bool(plan.moves),
        "applied": applied,
        "surprise": surprise,
        "gaps": cluster.gaps,
        "lines": plan_lines(plan, cluster.gaps, applied=applied, surprise=surprise),
    }


def _vet_with(api: Api) -> Vet:
    """Pod Security, webhooks and a missing service account show only in a dry run. Without the right, it is skipped."""

    @functools.cache
    def refusal_of(namespace: str, kind: str, name: str) -> str | None:
        response = api.request("GET", path_of(KIND_NAMED[kind], name, namespace))
        if not response.ok:
            return None if response.status == 403 else f"its {kind} cannot be read: {response.message}"
        spec = response.json()["spec"]
        claims = [claim["metadata"]["name"] for claim in spec.get("volumeClaimTemplates", ())]
        pod = pod_from_template(spec["template"], claims, name=None, generateName=f"{name}-", namespace=namespace)
        answer = interpret(api.request("POST", path_of(Pod, None, namespace), pod, query={"dryRun": "All"}))
        return answer.message if isinstance(answer, Refusal) else None

    def vet(pod: Pod) -> str | None:
        owner = pod.controller
        return refusal_of(pod.namespace, owner.kind, owner.name) if owner and owner.kind in KIND_NAMED else None

    return vet


def _identity(api: Api) -> str:
    """One cluster may have several addresses."""
    response = api.request("GET", path_of(Namespace, "kube-system"))
    name = response.json()["metadata"]["uid"] if response.ok else api.server
    return hashlib.sha256(name.encode()).hexdigest()[:32]
