"""Messages quote commands, their output, env values and whole specs. Those parts are cut as they are read."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .libraries import Struct, msgspec

_QUOTES_A_COMMAND = re.compile(
    r"(exec: |exec failed|command [\"\[]|hook \(\[|Exec lifecycle hook|executable file `|probe errored"
    r"|(?<!HTTP )probe (?:failed|warning)(?!: (?:HTTP probe failed with statuscode: \d+$|dial tcp ))"
    r"|\b(?:env|command|args)\[\d+\][\w.]*: |invalid environment variable|setenv\b|annotations\[[^\]]*\]: "
    r"|Invalid value: (?=[\[{]|&?[\w.]+\{)|got (?=&)|(?=&[\w.]*\{)).*",
    re.DOTALL,
)
_IMMUTABLE_VALUE = re.compile(r"(?<=Invalid value: )[\[{].*: (?=field is immutable)", re.DOTALL)
_PRIVATE_FIELDS = ("value", "command", "args", "annotations")
_SHORTEST_PRIVATE = 6  # shorter values, such as "true" or "80", turn up in any sentence
_LEFT_OUT = " [the rest may quote a command and is left out]"


def redacted(message: str) -> str:
    message = _IMMUTABLE_VALUE.sub("", message) if "immutable" in message else message
    match = None if message.endswith(_LEFT_OUT) else _QUOTES_A_COMMAND.search(message)
    return message[: match.end(1)].rstrip(' "[(:`') + _LEFT_OUT if match else message


def without_private_values(message: str, manifest: Mapping[str, Any]) -> str:
    """For a message about this manifest. A webhook or a policy may quote any part of it, in any words."""
    for value in sorted(set(_private_values(manifest, private=False)), key=len, reverse=True):
        message = message.replace(value, "[left out]")
    return message


def _private_values(part: Any, *, private: bool) -> Iterator[str]:
    if isinstance(part, Mapping):
        for key, value in part.items():
            yield from _private_values(value, private=private or key in _PRIVATE_FIELDS)
    elif isinstance(part, list):
        for value in part:
            yield from _private_values(value, private=private)
    elif private and isinstance(part, str) and len(part) >= _SHORTEST_PRIVATE:
        yield part


def redact_message(holder: Struct, message: str) -> None:
    if message:
        msgspec.structs.force_setattr(holder, "message", redacted(message))
