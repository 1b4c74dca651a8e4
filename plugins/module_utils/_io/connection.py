"""The one adapter to kubernetes.core, which turns its connection options into credentials."""

from __future__ import annotations

import copy
import logging
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from ansible_collections.kubernetes.core.plugins.module_utils.args_common import AUTH_ARG_SPEC

from .._model.errors import HeadroomError
from .._model.libraries import LazyLibrary
from .api import Api
from .transport import Session

kubernetes = LazyLibrary("kubernetes")
urllib3 = LazyLibrary("urllib3")

CONNECTIONS = 16
LOGIN_SECONDS = 90.0


def connection_spec() -> dict[str, dict[str, Any]]:
    """kubernetes.core's 16 connection options."""
    spec: dict[str, dict[str, Any]] = copy.deepcopy(AUTH_ARG_SPEC)
    return spec


def connect(kubeconfig: Path | str) -> Api:
    """To exactly this kubeconfig's cluster. K8S_AUTH_* variables play no part."""
    return Api(lambda: _open({"kubeconfig": str(kubeconfig)}, {}))


def connect_with(options: Mapping[str, Any]) -> Api:
    """By kubernetes.core's connection options, their K8S_AUTH_* variables, or the ambient credentials."""
    given = {name: options.get(name) for name in AUTH_ARG_SPEC}

    def open_session() -> Session:
        auth = {name: value for name, value in _core()._create_auth_spec(**given).items() if value != ""}
        return _open(auth, _core()._create_headers(**given))

    return Api(open_session)


def remove_key_files() -> None:
    """The client copies a kubeconfig's inline keys to temporary files, and leaves their removal to atexit."""
    if loader := sys.modules.get("kubernetes.config.kube_config"):
        loader._cleanup_temp_files()


def _core() -> Any:
    kubernetes.client  # noqa: B018 - kubernetes.core would swallow the ImportError
    from ansible_collections.kubernetes.core.plugins.module_utils.k8s import client

    return client


def _open(auth: dict[str, Any], impersonation: Mapping[str, str | list[str]]) -> Session:
    core = _core()
    configuration = _configure(core, auth)
    configuration.connection_pool_maxsize = CONNECTIONS

    def headers() -> Any:
        values = urllib3.HTTPHeaderDict()
        token = configuration.auth_settings().get("BearerToken", {}).get("value")  # renews an expired one
        if token:
            values["Authorization"] = token
        elif configuration.username and configuration.password:
            values["Authorization"] = configuration.get_basic_auth_token()
        for name, value in impersonation.items():
            for one in value if isinstance(value, list) else [value]:
                values.add(name, one)
        return values

    pool = kubernetes.client.rest.RESTClientObject(configuration).pool_manager
    return Session(configuration.host.rstrip("/"), pool, headers, lambda: _context_namespace(auth))


def _configure(core: Any, auth: dict[str, Any]) -> Any:
    kubeconfig = auth.get("kubeconfig")
    source = f"the kubeconfig {kubeconfig}" if isinstance(kubeconfig, str) else "the kubeconfig"
    if isinstance(kubeconfig, str) and not any(Path(part).expanduser().is_file() for part in kubeconfig.split(":")):
        raise HeadroomError(f"Cannot connect: {source} does not exist.")
    complaints = _Complaints()
    logging.getLogger().addHandler(complaints)
    try:
        kubernetes.client.Configuration.set_default(None)  # or an earlier connection's token would carry over
        configuration = _within_deadline(lambda: core._create_configuration(auth))
    except TimeoutError:
        raise HeadroomError(
            f"Cannot connect: the credential plugin of {source} took over {LOGIN_SECONDS:g} s."
        ) from None
    except kubernetes.config.ConfigException as error:
        raise HeadroomError(f"Cannot connect with {source}: {error} Set `kubeconfig`, or use a `snapshot`.") from None
    except Exception as error:
        # The error's own text may quote the file, with its token.
        raise HeadroomError(f"Cannot connect: {source} cannot be read ({type(error).__name__}).") from None
    finally:
        logging.getLogger().removeHandler(complaints)
    if complaints.messages:
        raise HeadroomError(f"Cannot connect: the credential plugin of {source} failed: {complaints.messages[0]}")
    return configuration


def _within_deadline(work: Callable[[], Any]) -> Any:
    """The client waits for a credential plugin without end. An executor's thread would keep us from exiting."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(LOGIN_SECONDS)


class _Complaints(logging.Handler):
    """The client only logs a failed credential plugin, and then goes on anonymously."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def _context_namespace(auth: Mapping[str, Any]) -> str | None:
    kubeconfig = auth.get("kubeconfig")
    try:
        if isinstance(kubeconfig, dict):
            contexts, current = kubeconfig.get("contexts", []), kubeconfig.get("current-context")
        else:
            contexts, active = kubernetes.config.list_kube_config_contexts(kubeconfig)
            current = active["name"]
    except kubernetes.config.ConfigException:
        return None
    name = auth.get("context") or current
    return next((entry["context"].get("namespace") for entry in contexts if entry["name"] == name), None)
