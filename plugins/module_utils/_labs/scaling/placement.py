"""Steps 5 to 7: a skew that nothing corrects, a policy that moves nothing, and one that works."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..._io.policies import parse_policy
from ..._model.errors import HeadroomError
from ..._model.labels import LabelSelector, Requirement
from ..._model.libraries import msgspec
from ..._model.nested import dig
from ..._model.nodes import HOSTNAME_LABEL
from ..._rules.rebalancing.policy import Namespaces, Step, UtilizationArguments
from ..action import Action
from ..checks import Check, Unmet, equal, expect
from ..lab import Checks, Observation, Seen
from ..objects import Ref, pod_spec, sized
from ..view import View
from .setup import NAMESPACE, confined, lab_nodes, pods_of, workload

LOW_POLICY, FULL_POLICY, WHY = "low-policy.yaml", "rebalance-policy.yaml", "policy-why.json"
WEB = Ref("ReplicaSet", "web", NAMESPACE, "apps/v1")
BUDGET = Ref("PodDisruptionBudget", "web", NAMESPACE, "policy/v1")
SKEWED, EVEN, EVICTIONS = [9, 1, 0], [4, 3, 3], 5
STRATEGIES = {LOW_POLICY: ["LowNodeUtilization"], FULL_POLICY: ["LowNodeUtilization", "RemoveDuplicates"]}
_THRESHOLDS = {
    "thresholds": {"cpu": 10, "memory": 10, "pods": 0},
    "targetThresholds": {"cpu": 25, "memory": 25, "pods": 5},
}
_LOOK = f"See `kubectl get pods -n {NAMESPACE} -o wide`."


def policy(file: str) -> Seen:
    names = STRATEGIES[file]
    configs = [{"name": names[0], "args": _THRESHOLDS}, *({"name": name} for name in names[1:])]
    profile = {"name": "lab", "pluginConfig": configs, "plugins": {"balance": {"enabled": names}}}
    return {"apiVersion": "descheduler/v1alpha2", "kind": "DeschedulerPolicy", "profiles": [profile]}


def holds_policy(file: str) -> Checks:
    def check(view: View) -> Iterator[Check]:
        given = [step.arguments for step in parse_policy(view.text(file), file).steps]
        names = sorted(each.strategy for each in given)
        yield equal(f"{file}: strategies", STRATEGIES[file], names, "Enable exactly these.")
        for each in given:
            if isinstance(each, UtilizationArguments):
                found = dict(zip(_THRESHOLDS, (each.thresholds, each.target_thresholds), strict=True))
                yield equal(f"{file}: thresholds", _THRESHOLDS, found, "Use the values of the task.")

    return check


def create_skew(action: Action) -> None:
    """The pods name their nodes and the ReplicaSet adopts them, so that no node has to be cordoned."""
    view = action.view
    nodes = lab_nodes(view)
    spec = confined(pod_spec(view.image, sized(("4m", "16Mi"), ("100m", "32Mi"))), nodes)
    seats = [node.name for node, count in zip(nodes, SKEWED, strict=False) for _ in range(count)]
    for number, seat in enumerate(seats):
        ref = Ref("Pod", f"{WEB.name}-{number}", NAMESPACE)
        action.create(ref.manifest(labels={"app": WEB.name}, spec={**spec, "nodeName": seat}))
    action.create(workload(WEB, len(seats), spec))


def even_out(action: Action) -> None:
    action.create(BUDGET.manifest(spec={"maxUnavailable": 1, "selector": {"matchLabels": {"app": WEB.name}}}))
    action.wait(lambda view: dig(view.get(BUDGET), "status", "disruptionsAllowed"), "the budget to allow a disruption")
    if "predicted" not in action.notes:
        action.note(predicted=_predict(action.view), moves=[])
    result: dict[str, Any] = {}
    try:
        result = _rebalance(action.view, FULL_POLICY, timeout=action.timeout)
    except HeadroomError as error:
        result = msgspec.to_builtins(error.result)
        raise
    finally:
        action.note(moves=[*action.notes["moves"], *result.get("moves", ())])
    if result["surprise"]:
        raise HeadroomError(f"{result['surprise']} Submit the step again to go on.")


def _predict(view: View) -> dict[str, int]:
    """An eviction cannot be taken back, so a policy that would miss the goal is refused before the first."""
    counts = Counter(_distribution(view))
    if (skew := _is_still_skewed(list(counts.values()))).fault:
        raise Unmet(skew)
    for move in _rebalance(view, FULL_POLICY)["moves"]:
        counts.update({move["from"]: -1, move["to"]: 1})
    if (goal := _would_be_even(sorted(counts.values(), reverse=True))).fault:
        raise Unmet(goal)
    return dict(counts)


def _is_still_skewed(counts: list[int]) -> Check:
    hint = f"{_LOOK} If a pod of {WEB.name} was deleted or moved, begin again with lab_reset=true."
    return equal("pods on the three nodes", SKEWED, counts, hint)


def _would_be_even(counts: list[int]) -> Check:
    hint = "The policy must let every duplicate move: set no eviction limit, and exclude none of the lab's pods."
    return equal("predicted pods on the three nodes", EVEN, counts, hint)


def _rebalance(view: View, file: str, timeout: float | None = None) -> dict[str, Any]:
    """Applies when given a timeout. Whatever the file says, only the lab's own pods can move."""
    from ..._io.cluster import read_cluster
    from ..._jobs.rebalance import Request, rebalance
    from ..._rules.rebalancing.plan import MAX_MOVES, REBALANCING_KINDS

    given, ours = parse_policy(view.text(file), file), Namespaces(include=(NAMESPACE,))
    steps = tuple(Step(msgspec.structs.replace(step.arguments, namespaces=ours), step.evictor) for step in given.steps)
    hosts = Requirement(HOSTNAME_LABEL, "In", tuple(n.labels.get(HOSTNAME_LABEL, n.name) for n in lab_nodes(view)))
    scoped = msgspec.structs.replace(given, steps=steps, nodes=LabelSelector(match_expressions=(hosts,)))
    request = Request(scoped, MAX_MOVES, timeout or 1)
    result = rebalance(view.api, lambda: read_cluster(view.api, REBALANCING_KINDS), request, apply=timeout is not None)
    return dict(msgspec.to_builtins(result))


def _distribution(view: View) -> dict[str, int]:
    ready = Counter(pod["node"] for pod in pods_of(view, WEB) if pod["ready"])
    return {node.name: ready[node.name] for node in lab_nodes(view)}


def _observe_skew(view: View) -> Seen:
    view.action("skew")
    counts, ready = _distribution(view), dig(view.need(WEB), "status", "readyReplicas")
    return {"pods_by_node": counts, "counts": list(counts.values()), "ready_replicas": ready}


def _judge_skew(seen: Seen) -> Iterator[Check]:
    yield equal("pods on the three nodes", SKEWED, seen["counts"], _LOOK, "waiting")
    yield equal("the ReplicaSet's Ready replicas", sum(SKEWED), seen["ready_replicas"], _LOOK, "waiting")


def _observe_policy(view: View) -> Seen:
    plan = _rebalance(view, LOW_POLICY)
    return {"counts": list(_distribution(view).values()), "moves": len(plan["moves"]), "why_not": plan["why_not"]}


def _judge_policy(seen: Seen) -> Iterator[Check]:
    yield _is_still_skewed(seen["counts"])
    yield equal("moves", 0, seen["moves"], "With a pods threshold of 0, only a node without any pod is underutilised.")


def count_why(view: View) -> Seen:
    nodes = [entry for entry in view.evidence(POLICY.file)["why_not"] if "usage" in entry]
    shares = {each["node"]: {f"{name}_percent": int(each["usage"][name]) for name in ("cpu", "pods")} for each in nodes}
    return {**shares, "underutilized_nodes": sum(entry["reason"] == "underutilized" for entry in nodes)}


def _observe_rebalance(view: View) -> Seen:
    notes, counts = view.action("rebalance")["notes"], _distribution(view)
    return {
        "pods_by_node": counts,
        "counts": sorted(counts.values(), reverse=True),
        "predicted_counts": sorted(notes["predicted"].values(), reverse=True),
        "evictions": len(notes["moves"]),
        "moves": notes["moves"],
        "max_unavailable": dig(view.need(BUDGET), "spec", "maxUnavailable"),
        "moves_of_a_second_run": len(_rebalance(view, FULL_POLICY)["moves"]),
    }


def _judge_rebalance(seen: Seen) -> Iterator[Check]:
    hint = f"Something else moved a pod of {WEB.name}. Begin again with lab_reset=true."
    yield _would_be_even(seen["predicted_counts"])
    yield equal("pods on the three nodes", EVEN, seen["counts"], _LOOK, "waiting")
    yield equal("evictions", EVICTIONS, seen["evictions"], hint)
    yield equal("the budget's maxUnavailable", 1, seen["max_unavailable"], "Leave the budget as the lab made it.")
    second = seen["moves_of_a_second_run"]
    yield expect("a second run plans nothing", not second, "no move", second, _LOOK, "waiting")


SKEW = Observation("skew.json", _observe_skew, _judge_skew)
POLICY = Observation("policy.json", _observe_policy, _judge_policy)
REBALANCE = Observation("rebalance.json", _observe_rebalance, _judge_rebalance)
