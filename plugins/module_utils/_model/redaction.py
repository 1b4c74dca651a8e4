"""The kubelet quotes commands, and what they printed, in its messages. Those parts are cut as they are read."""

from __future__ import annotations

import re

from .libraries import Struct, msgspec

_QUOTES_A_COMMAND = re.compile(
    r"(exec: |exec failed|command [\"\[]|hook \(\[|Exec lifecycle hook|executable file `|probe errored"
    r"|(?<!HTTP )probe (?:failed|warning)(?!: (?:HTTP probe failed with statuscode: \d+$|dial tcp ))"
    r"|\b(?:env|command|args)\[\d+\][\w.]*: |invalid environment variable).*",
    re.DOTALL,
)
_LEFT_OUT = " [the rest may quote a command and is left out]"


def redacted(message: str) -> str:
    match = None if message.endswith(_LEFT_OUT) else _QUOTES_A_COMMAND.search(message)
    return message[: match.end(1)].rstrip(' "[(:`') + _LEFT_OUT if match else message


def redact_message(holder: Struct, message: str) -> None:
    if message:
        msgspec.structs.force_setattr(holder, "message", redacted(message))
