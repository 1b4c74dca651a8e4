"""The options of `report`, and their way to typed values."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._jobs.report.gather import Inputs, gather
from .._jobs.report.output import write_report
from .._model.kinds import ALL_KINDS
from .._model.usage import NoUsageError
from .cost import cost_spec, read_bill
from .edge import optional_path
from .source import read_source, source_spec
from .usage import read_history, usage_spec


def report_spec() -> dict[str, dict[str, Any]]:
    return {
        **source_spec(),
        **usage_spec(),
        **cost_spec(),
        "report_dir": {"type": "path", "required": True},
        "title": {"type": "str", "default": "Cluster report"},
        "simulated": {"type": "bool", "default": False},
        "pool_label": {"type": "str"},
        "patch_dir": {"type": "path"},
    }


def run_report(options: Mapping[str, Any], *, check_mode: bool) -> dict[str, Any]:
    bill = read_bill(options, None)  # first, so that a wrong option is told before the long reads
    cluster = read_source(options, ALL_KINDS)
    try:
        history, why = read_history(options, cluster, for_cost=bill is not None), "Set usage or prometheus_url."
    except NoUsageError as error:
        history, why = None, str(error)
    given = {name: options[name] for name in ("title", "simulated", "pool_label")}
    patch_dir = optional_path(options["patch_dir"])
    inputs = Inputs(**given, history=history, why_no_history=why, bill=bill, patch_dir=patch_dir)
    report = gather(cluster, inputs, check_mode=check_mode)
    return write_report(report, Path(options["report_dir"]), check_mode=check_mode)
