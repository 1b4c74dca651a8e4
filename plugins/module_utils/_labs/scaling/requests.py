"""Step 1: the scheduler adds up requests, and limits play no part."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.nested import dig
from ..action import Action
from ..checks import Check, Unmet, equal, expect, milli, same_amounts
from ..lab import Observation, Seen
from ..objects import Ref, pod_spec, sized
from ..view import View
from .setup import NAMESPACE, SETUP_FILE, await_no_pods, confined, free_cpu, lab_nodes, pods_of, workload

INPUT, PREDICTION = "requests-cpu.json", "requests-prediction.json"
CROWD = Ref("Deployment", "crowd", NAMESPACE, "apps/v1")
REPLICAS = 8
_COUNTS = ("running", "pending", "free_cpu_m")


def sizes(view: View) -> Seen:
    """Six fit with room to spare for 0.4 of another: 100m on the sandbox."""
    node = view.evidence(SETUP_FILE)["nodes"][0]
    return {"request": f"{node['free_cpu_m'] * 10 // 64}m", "limit": f"{node['allocatable_cpu_m'] // 2}m"}


def prediction(view: View) -> Seen:
    free, each = free_cpu(view, lab_nodes(view)[0]), milli(view.json(INPUT).get("request")) or 1
    running = min(REPLICAS, free // each)
    return {"running": running, "pending": REPLICAS - running, "free_cpu_m": free - running * each}


def check_inputs(view: View) -> Iterator[Check]:
    node, given = view.evidence(SETUP_FILE)["nodes"][0], view.json(INPUT)
    yield equal(f"{INPUT}: keys", ["limit", "request"], sorted(given), "Use exactly these keys.")
    request, limit, free = milli(given.get("request")) or 0, milli(given.get("limit")) or 0, node["free_cpu_m"]
    yield expect(
        f"{INPUT}: request",
        request <= free < REPLICAS * request,
        f"so much that some of {REPLICAS} replicas fit into {free}m, and not all",
        given.get("request"),
        "1 core is 1000m.",
    )
    yield expect(
        f"{INPUT}: limit",
        0 < request <= limit and limit * (free // request) > node["allocatable_cpu_m"],
        f"at least the request, and over the pods that run more than the node's {node['allocatable_cpu_m']}m",
        given.get("limit"),
        "Limits may add up to more than there is.",
    )
    yield has_counts(view, PREDICTION, _COUNTS)


def has_counts(view: View, file: str, keys: tuple[str, ...]) -> Check:
    given = view.json(file)
    right = sorted(given) == sorted(keys) and all(type(value) is int for value in given.values())
    return expect(f"{file}: keys", right, f"the integers {', '.join(keys)}", given, "Numbers take no quotes.")


def create(action: Action) -> None:
    view = action.view
    given = view.json(INPUT)
    await_no_pods(action, CROWD)
    resources = sized((str(given["request"]), "16Mi"), (str(given["limit"]), "32Mi"))
    action.note(predicted=view.json(PREDICTION))
    action.create(workload(CROWD, REPLICAS, confined(pod_spec(view.image, resources), lab_nodes(view)[:1])))


def _observe(view: View) -> Seen:
    predicted = view.action("requests")["notes"]["predicted"]
    node, pods = lab_nodes(view)[0], pods_of(view, CROWD)
    running = [pod for pod in pods if pod["ready"]]
    waiting = [pod for pod in pods if "Insufficient cpu" in (pod["scheduled"]["message"] or "")]
    return {
        "node": {"name": node.name, "allocatable_cpu_m": node.allocatable.get("cpu", 0)},
        "replicas": REPLICAS,
        "request_cpu_m": milli(dig(pods, 0, "requests", "cpu")),
        "running_limits_cpu_m": sum(milli(pod["limits"].get("cpu")) or 0 for pod in running),
        "predicted": predicted,
        "observed": dict(zip(_COUNTS, (len(running), len(waiting), free_cpu(view, node)), strict=True)),
        "scheduler_message": dig(waiting, 0, "scheduled", "message"),
    }


def _judge(seen: Seen) -> Iterator[Check]:
    running, pending, free = (seen["observed"][key] for key in _COUNTS)
    hint = f"See `kubectl get pods -n {NAMESPACE}`."
    yield equal("pods that run or lack CPU", REPLICAS, running + pending, hint, "waiting")
    full = pending and free < (seen["request_cpu_m"] or 0)
    yield expect("the node is full", full, "less CPU free than one pod requests", f"{free}m free", hint, "waiting")
    limits, allocatable = seen["running_limits_cpu_m"], seen["node"]["allocatable_cpu_m"]
    yield expect("limits exceed the node", limits > allocatable, f"above {allocatable}m", f"{limits}m", hint, "waiting")


def check_prediction(view: View) -> Iterator[Check]:
    seen = view.evidence(OBSERVATION.file)
    tried, given = (
        {"request": seen["request_cpu_m"], "limit": seen["running_limits_cpu_m"] // seen["observed"]["running"]},
        view.json(INPUT),
    )
    hint = f"Set them back. To try other values, delete {OBSERVATION.file} and submit again."
    check = same_amounts(
        f"{INPUT}: the values that were tried", {key: f"{cpu}m" for key, cpu in tried.items()}, given, hint
    )
    if check.fault:
        raise Unmet(check)
    hint = "Take the requests of the pods already there off the node's allocatable, then divide. Correct the file."
    yield equal(PREDICTION, seen["observed"], view.json(PREDICTION), hint)


OBSERVATION = Observation("requests.json", _observe, _judge)
