"""How far a rolling update may go above and below the wanted number of pods."""

from __future__ import annotations

from .._model.quantity import ceil_div
from .._model.workloads import DaemonSet, Deployment, StatefulSet, Workload


def rollout_bounds(workload: Workload, wanted: int | None = None) -> tuple[int, int] | None:
    """(surge, max_unavailable) in pods, or None for a workload that is not updated by rolling."""
    wanted = workload.wanted if wanted is None else wanted
    strategy = workload.spec.strategy if isinstance(workload, Deployment) else workload.spec.update_strategy
    if not isinstance(workload, Deployment | DaemonSet | StatefulSet) or strategy.type not in ("", "RollingUpdate"):
        return None
    given = strategy.rolling_update
    if isinstance(workload, Deployment):
        surge = scaled_count(given.max_surge, "25%", wanted, round_up=True)
        unavailable = scaled_count(given.max_unavailable, "25%", wanted, round_up=False)
    else:
        surge = scaled_count(given.max_surge, 0, wanted, round_up=True)
        unavailable = scaled_count(given.max_unavailable, 1, wanted, round_up=True)
    # The controller never has more new pods than replicas, and with both bounds at zero it takes one down.
    return min(surge, wanted), min(unavailable if surge or unavailable else 1, wanted)


def scaled_count(value: int | str | None, default: int | str, whole: int, *, round_up: bool) -> int:
    """A count, or a percentage of `whole`."""
    given = default if value is None else value
    if isinstance(given, int) or not given.endswith("%"):
        return int(given)
    hundredths = int(given[:-1]) * whole
    return ceil_div(hundredths, 100) if round_up else hundredths // 100
