from __future__ import annotations

from ..plugin_utils._in_process import InProcessAction


class ActionModule(InProcessAction):
    module_name = "collect"
