"""Step 8: what was measured, and what it does and does not prove."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.nested import dig
from ..._model.quantity import to_milli
from ..checks import Check
from ..lab import Seen
from ..view import View
from .admission import qos_class
from .placement import PENDING_FILE, RECOVERED_FILE, check_recovery
from .rights import check_rights
from .setup import BASELINE_FILE, MEMORY_ONLY, OLD


def check_what_still_holds(view: View) -> Iterator[Check]:
    yield from check_recovery(view)
    yield from check_rights(view)


def count_report(view: View) -> Seen:
    baseline, pending, recovered = map(view.evidence, (BASELINE_FILE, PENDING_FILE, RECOVERED_FILE))
    return {
        "node_allocatable_m": baseline["node_allocatable_m"],
        "pending_request_m": to_milli(pending["pod"]["requests"]["cpu"]),
        "quota_hard_m": to_milli(baseline["schedule_quota"]["hard"]["requests.cpu"]),
        "recovered_request_m": to_milli(recovered["pod"]["requests"]["cpu"]),
        "old_pod_recreated": dig(view.get(OLD), "metadata", "uid") != baseline["old"]["uid"],
        "memory_only_qos": qos_class(view, MEMORY_ONLY),
        "recovery_proves": "placement_only",
        "isolation_proves": "api_permissions_only",
        "cost_slo_verified": False,
    }
