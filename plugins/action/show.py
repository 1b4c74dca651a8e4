"""Print lines as they are; `debug` would quote and fold a table."""

from __future__ import annotations

from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _, arguments = self.validate_argument_spec({"lines": {"type": "list", "elements": "str", "required": True}})
        lines = arguments["lines"]
        # Other callbacks own standard output, and some of them write JSON there.
        for_people = constants.DEFAULT_STDOUT_CALLBACK.rpartition(".")[2] == "default"
        if for_people and not self._task.no_log:
            host = (task_vars or {}).get("inventory_hostname", "localhost")
            Display().display("\n".join(["" if host == "localhost" else f"\n[{host}]", *lines]))
        return {"changed": False, "lines": lines, "_ansible_verbose_always": not for_people}
