"""Where Ansible ends: one call, one exit, and one way to fail."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from .._model.errors import HeadroomError
from .._model.libraries import msgspec

DISTRIBUTIONS = {"rattler": "py-rattler", "yaml": "PyYAML"}


def finish(module: AnsibleModule, job: Callable[[], Any]) -> None:
    """Exit with what `job` returns: a dict or a Record, which may hold Records, paths and Decimals."""
    try:
        plain(None)  # a missing msgspec must be reported before anything changes
        result = plain(job())
    except HeadroomError as error:
        module.fail_json(msg=str(error), **plain(error.result))
    except ImportError as error:
        library = (error.name or "").partition(".")[0]
        module.fail_json(msg=missing_required_lib(DISTRIBUTIONS.get(library, library)), exception=error)
    else:
        module.exit_json(**{"changed": False, **result})


def plain(value: Any) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=_path_as_text, decimal_format="number"))


def optional_path(value: str | None) -> Path | None:
    return Path(value) if value else None


def _path_as_text(value: Any) -> str:
    if isinstance(value, Path):
        return str(value)
    raise NotImplementedError(f"{type(value).__name__} cannot be part of a result")
