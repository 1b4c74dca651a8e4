"""Run a module's work in the controller's own process, when that is where it would run anyway.

A lab takes a dozen small tasks. Packing and starting each as a module would take most of the run's time.
"""

from __future__ import annotations

import importlib
import json
import sys
from typing import Any, ClassVar

from ansible.plugins.action import ActionBase

from ..module_utils._io.connection import remove_key_files


class _Module:
    """The part of AnsibleModule that a module's `run` uses."""

    def __init__(self, params: dict[str, Any], check_mode: bool) -> None:
        self.params = params
        self.check_mode = check_mode
        self.no_log_values: set[str] = set()  # nothing to mask: the arguments are not echoed in the result
        self.result: dict[str, Any] = {}

    def exit_json(self, **result: Any) -> None:
        self.result = result

    def fail_json(self, exception: Exception | None = None, **result: Any) -> None:
        self.result = {"changed": False, **result, "failed": True}


class InProcessAction(ActionBase):
    module_name: ClassVar[str]
    _supports_async = True

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        if not self._runs_here(task_vars or {}):
            name, in_background = f"headroom.k8s.{self.module_name}", bool(self._task.async_val)
            try:
                return dict(self._execute_module(name, task_vars=task_vars, wrap_async=in_background))
            finally:
                self.cleanup()
        source = importlib.import_module(f"..modules.{self.module_name}", __package__)
        _, params = self.validate_argument_spec(source.OPTIONS)
        # A module's arguments travel as JSON, which also strips Ansible's subclasses of str.
        module = _Module(json.loads(json.dumps(params)), bool(self._task.check_mode))
        try:
            source.run(module)
        finally:
            remove_key_files()  # a worker skips atexit
        return module.result

    def _runs_here(self, task_vars: dict[str, Any]) -> bool:
        """Another host, user, environment or Python needs a real module run."""
        task = self._task
        host_vars = task_vars.get("ansible_delegated_vars", {}).get(task.delegate_to, task_vars)
        python = self._templar.template(host_vars.get("ansible_python_interpreter", sys.executable))
        is_plain = not (task.async_val or self._connection.become or any(task.environment or ()))
        return is_plain and self._connection.transport == "local" and python == sys.executable
