"""The kubelet quotes commands, and what they printed, in its messages. Those parts are cut as they are read."""

from __future__ import annotations

import re

from .libraries import Struct, msgspec

_QUOTES_A_COMMAND = re.compile(
    r"(exec: |exec failed|command [\"\[]|hook \(\[|Exec lifecycle hook|executable file `|probe errored"
    r"|probe (?:failed|warning)(?!: (?:HTTP probe failed with statuscode: \d+$|dial tcp ))"
    r"|\b(?:env|command|args)\[\d+\][\w.]*: |invalid environment variable).*",
    re.DOTALL,
)
_LEFT_OUT = " [the rest may quote a command and is left out]"


def redact_message(holder: Struct, message: str) -> None:
    if message and not message.endswith(_LEFT_OUT) and (match := _QUOTES_A_COMMAND.search(message)):
        msgspec.structs.force_setattr(holder, "message", message[: match.end(1)].rstrip(' "[(:`') + _LEFT_OUT)
