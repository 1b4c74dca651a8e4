"""Where Ansible ends: one call, one exit, and one way to fail."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from .._model.errors import HeadroomError
from .._model.libraries import msgspec

DISTRIBUTIONS = {"rattler": "py-rattler", "yaml": "PyYAML"}


def finish(module: AnsibleModule, job: Callable[[], Any]) -> None:
    """Exit with what `job` returns: a dict or a Record, which may hold Records, paths and Decimals."""
    gc.set_threshold(100_000)  # the model is large and has no cycles, so frequent collections only cost time
    try:
        plain(None)  # a missing msgspec must be reported before anything changes
        result = plain(job())
    except HeadroomError as error:
        _mask_only_secrets(module)
        module.fail_json(msg=str(error), **plain(error.result))
    except ImportError as error:
        if (error.name or "").startswith("ansible_collections.headroom"):
            raise
        library = (error.name or "").partition(".")[0]
        module.fail_json(msg=missing_required_lib(DISTRIBUTIONS.get(library, library)), exception=error)
    else:
        _mask_only_secrets(module)
        module.exit_json(**{"changed": False, **result})


def plain(value: Any) -> Any:
    return msgspec.json.decode(msgspec.json.Encoder(enc_hook=_path_as_text, decimal_format="number").encode(value))


def optional_path(value: str | None) -> Path | None:
    return Path(value) if value else None


def _mask_only_secrets(module: AnsibleModule) -> None:
    """Ansible masks a kubeconfig's path, or each string of an inline one, so a tenant's name could turn to stars."""
    if kubeconfig := module.params.get("kubeconfig"):
        values = list(_leaves("", kubeconfig))
        given = [*values, *((name, module.params.get(name)) for name in ("api_key", "password"))]
        secrets = {text for key, text in given if key.endswith(("token", "password", "secret", "key-data", "api_key"))}
        module.no_log_values -= {text for _, text in values} - secrets
        module.params["kubeconfig"] = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"


def _leaves(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from _leaves(str(inner_key), inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(key, inner)
    else:
        yield key, str(value)


def _path_as_text(value: Any) -> str:
    if isinstance(value, Path):
        return str(value)
    raise NotImplementedError(f"{type(value).__name__} cannot be part of a result")
