"""What `act` sends for each step."""

from __future__ import annotations

from ..._model.nested import dig
from ..action import Action
from ..checks import milli, shown
from ..common import fills_in
from ..objects import Ref, sized
from ..view import View
from . import inputs
from .control import NAMESPACE

OVERSIZED, FIT, DEFAULTED, EXTRA, SMALL = (
    Ref("Pod", name, NAMESPACE) for name in ("oversized", "fit", "defaulted", "extra", "small")
)
LIMIT_RANGE = Ref("LimitRange", "defaults", NAMESPACE)
BUDGET = Ref("ResourceQuota", "team-budget", NAMESPACE)
TINY = sized(("10m", "32Mi"), ("200m", "64Mi"))


def create_oversized(action: Action) -> None:
    action.create(action.view.lab_pod(OVERSIZED, action.view.json(inputs.OVERSIZED)))


def replace_with_fit(action: Action) -> None:
    view = action.view
    action.delete(OVERSIZED, view.evidence("unschedulable.json")["pods"][OVERSIZED.name]["uid"])
    action.create(view.lab_pod(FIT, view.json(inputs.FIT)))


def set_defaults(action: Action) -> None:
    action.create(LIMIT_RANGE.manifest(spec={"limits": [action.view.json(inputs.POLICY)]}))
    action.wait(lambda view: fills_in(view, NAMESPACE, inputs.DEFAULTED), f"{LIMIT_RANGE} to take effect")
    action.create(action.view.lab_pod(DEFAULTED))


def set_quota(action: Action) -> None:
    action.create(BUDGET.manifest(spec={"hard": action.view.json(inputs.QUOTA)}))
    _await_status(action, "used", "150m")
    action.be_refused_by_quota(action.view.lab_pod(EXTRA))


def raise_quota(action: Action) -> None:
    _set_cpu(action, inputs.INCREASE)
    action.create_within_quota(action.view.lab_pod(EXTRA))


def lower_quota(action: Action) -> None:
    _set_cpu(action, inputs.LOWER)
    action.be_refused_by_quota(action.view.lab_pod(SMALL, TINY))


def restore_budget(action: Action) -> None:
    view = action.view
    action.delete(EXTRA, view.evidence("quota_lowered.json")["pods"][EXTRA.name]["uid"])
    if not view.get(SMALL):
        _await_status(action, "used", "150m")
    _set_cpu(action, inputs.RECOVER)
    action.create_within_quota(view.lab_pod(SMALL, view.json(inputs.RECOVER)["replacement"]))


def _set_cpu(action: Action, file: str) -> None:
    """Waits until the status has the new limit, which is the one that admission reads."""
    view = action.view
    cpu = view.json(file)["requests.cpu"]
    action.patch(BUDGET, {"spec": {"hard": {"requests.cpu": cpu}}}, view.evidence("quota_denied.json")["quota"]["uid"])
    _await_status(action, "hard", cpu)


def _await_status(action: Action, part: str, cpu: str) -> None:
    def shows(view: View) -> object:
        return dig(view.get(BUDGET), "status", part, "requests.cpu")

    def what() -> str:
        pods = [pod["metadata"]["name"] for pod in action.view.items("pods", NAMESPACE)]
        return (
            f"status.{part} of {BUDGET} to show requests.cpu {cpu}. It shows {shown(shows(action.view))}, with the "
            f"pods {shown(pods)}. Delete any that is not part of the lab, and submit again"
        )

    action.wait(lambda view: milli(shows(view)) == milli(cpu), what)
