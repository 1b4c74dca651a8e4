"""The options that the lab modules share, and the lab that they name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .._io.connection import connect, connect_with, connection_spec
from .._labs.catalog import LAB_NAMES, lab_named
from .._labs.lab import Lab
from .._labs.opening import Link, reading, recall_for, writing
from .._labs.stepping import set_up
from .._labs.view import View
from .._model.errors import InputError

TIMEOUT = {"timeout": {"type": "float", "default": 60}}
RECORDING = {"solve": {"type": "bool", "default": True}, "must_pass": {"type": "bool", "default": False}}


def lab_spec() -> dict[str, dict[str, Any]]:
    """Documented by the fragment headroom.k8s.lab."""
    return {"lab": {"type": "str", "required": True, "choices": list(LAB_NAMES)}, "lab_dir": {"type": "path"}}


def step_spec() -> dict[str, dict[str, Any]]:
    return {**connection_spec(), **lab_spec(), "step": {"type": "str", "required": True}}


def lab_dir_of(options: Mapping[str, Any]) -> Path:
    return Path(options["lab_dir"] or Path("evidence", options["lab"])).absolute()


def read_lab(options: Mapping[str, Any]) -> View:
    lab = lab_named(options["lab"])
    return reading(lab, lab_dir_of(options), _link(lab, options).api)


def work_on_step(options: Mapping[str, Any], check_mode: bool, job: Callable[..., Any], *passed_on: str) -> Any:
    """`job` gets the view, the step, the timeout and the options that are named in `passed_on`."""
    lab = lab_named(options["lab"])
    step = lab.step(options["step"] or "")
    if check_mode:
        return {"skipped": True, "msg": "A lab does nothing in check mode."}
    with writing(lab, lab_dir_of(options), _link(lab, options)) as view:
        set_up(view, options["timeout"])
        return job(view.again(), step, **{name: options[name] for name in ("timeout", *passed_on)})


def _link(lab: Lab, options: Mapping[str, Any]) -> Link:
    """The cluster that the options name, else the one that lab_dir remembers. Never an ambient one."""
    given = {name: options[name] for name in connection_spec() if options[name] is not None}
    if not given.keys() & {"kubeconfig", "host"}:
        memory = recall_for(lab, lab_dir_of(options))
        if not memory or not memory.kubeconfig:
            raise InputError(
                f"{lab_dir_of(options)} remembers no cluster, and a lab never uses ambient credentials. "
                f"Set `kubeconfig`, or begin with the playbook headroom.k8s.lab_{lab.name}."
            )
        given = {"kubeconfig": memory.kubeconfig, **({"context": memory.context} if memory.context else {}), **given}
    if not isinstance(given.get("kubeconfig"), str):
        return Link(connect_with(given))
    path = str(Path(given["kubeconfig"]).expanduser().absolute())
    api = connect(path) if len(given) == 1 else connect_with(given)
    return Link(api, path, given.get("context"))
