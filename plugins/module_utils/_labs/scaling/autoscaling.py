"""Step 4: the HPA's formula beside the real controller."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.nested import dig
from ..action import Action
from ..checks import Check, equal, same_amounts
from ..lab import Observation, Seen
from ..objects import Ref, pod_spec, sized
from ..view import View
from .requests import has_counts
from .setup import BUSY, NAMESPACE, await_no_pods, pods_of, workload

INPUT, PREDICTION = "hpa-settings.json", "hpa-prediction.json"
WORKER = Ref("Deployment", "worker", NAMESPACE, "apps/v1")
HPA = Ref("HorizontalPodAutoscaler", "worker", NAMESPACE, "autoscaling/v2")
SETTINGS = {"request": "5m", "target_percent": 30, "min_replicas": 1, "max_replicas": 10}
FIRST, LAST = "at_100_percent", "under_more_load"
OUTCOME = {FIRST: 4, LAST: 10}
# The sandbox's metrics API reports this. On a real node the pods' own busy loop is the load.
_FULL_LOAD = {"metadata": {"annotations": {"headroom.k8s/cpu-usage": "100%"}}}


def check_inputs(view: View) -> Iterator[Check]:
    yield same_amounts(INPUT, SETTINGS, view.json(INPUT), "Use exactly these keys and values.")
    yield has_counts(view, PREDICTION, (FIRST, LAST))


def scale(action: Action) -> None:
    """One pod's load first, so that the total stays what it was when more pods come; then every pod's."""
    view = action.view
    spec = pod_spec(view.image, sized((str(SETTINGS["request"]), "16Mi"), ("10m", "64Mi")), BUSY)
    await_no_pods(action, WORKER)
    uid = action.create(workload(WORKER, 1, spec))["metadata"]["uid"]
    pods = action.wait(lambda view: [pod for pod in pods_of(view, WORKER) if pod["ready"]], "the first pod")
    action.create(_autoscaler())
    if FIRST not in action.notes:
        predicted = _predict(action.view)
        action.patch(Ref("Pod", pods[0]["name"], NAMESPACE), _FULL_LOAD, pods[0]["uid"])
        first = action.wait(lambda view: _replicas(view) > 1 and _replicas(view), "the controller to scale up")
        action.note(**{FIRST: {"predicted": predicted, "observed": first}})
    action.wait(lambda view: _ready(view) >= action.notes[FIRST]["observed"], "the new pods")
    action.note(**{LAST: _predict(action.view)})
    action.patch(WORKER, _FULL_LOAD, uid)


def _autoscaler() -> Seen:
    target = {"type": "Utilization", "averageUtilization": SETTINGS["target_percent"]}
    return HPA.manifest(
        spec={
            "scaleTargetRef": {"apiVersion": WORKER.api_version, "kind": WORKER.kind, "name": WORKER.name},
            "minReplicas": SETTINGS["min_replicas"],
            "maxReplicas": SETTINGS["max_replicas"],
            "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
        }
    )


def _predict(view: View) -> int | None:
    """Where `autoscale_info` says that the present pods lead, at 100% each."""
    from ..._io.cluster import read_cluster
    from ..._rules.autoscaling.load import parse_loads
    from ..._rules.autoscaling.outlook import AUTOSCALING_KINDS, Question, autoscaling_outlook
    from ..._rules.scheduling.state import Placement

    cluster = read_cluster(view.api, AUTOSCALING_KINDS, namespaces=[NAMESPACE])
    question = Question(NAMESPACE, HPA.name, parse_loads({"cpu": "100%"}))
    return autoscaling_outlook(cluster, Placement(cluster), question).autoscalers[0].recommended_replicas


def _replicas(view: View) -> int:
    return int(view.need(WORKER)["spec"]["replicas"])


def _ready(view: View) -> int:
    return sum(pod["ready"] for pod in pods_of(view, WORKER))


def _observe(view: View) -> Seen:
    notes, conditions = view.action("hpa")["notes"], dig(view.need(HPA), "status", "conditions") or ()
    return {
        **SETTINGS,
        FIRST: notes[FIRST],
        LAST: {"predicted": notes[LAST], "observed": _replicas(view)},
        "ready": _ready(view),
        "limited_by": next((each["reason"] for each in conditions if each["type"] == "ScalingLimited"), None),
    }


def _judge(seen: Seen) -> Iterator[Check]:
    hint = f"See `kubectl describe hpa {HPA.name} -n {NAMESPACE}`."
    yield equal("replicas at 100%", seen[FIRST]["predicted"], seen[FIRST]["observed"], hint)
    yield equal("replicas under more load", seen[LAST]["predicted"], seen[LAST]["observed"], hint, "waiting")
    yield equal("Ready pods", seen["max_replicas"], seen["ready"], hint, "waiting")
    yield equal("what stops it", "TooManyReplicas", seen["limited_by"], hint, "waiting")


def check_prediction(view: View) -> Iterator[Check]:
    seen = view.evidence(OBSERVATION.file)
    hint = "Replicas times utilisation over target, rounded up, and never above the maximum. Correct the file."
    yield equal(PREDICTION, {key: seen[key]["observed"] for key in OUTCOME}, view.json(PREDICTION), hint)


OBSERVATION = Observation("hpa.json", _observe, _judge)
