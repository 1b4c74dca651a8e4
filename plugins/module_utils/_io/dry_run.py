"""What a server-side dry run says that the admission model cannot."""

from __future__ import annotations

import re

from .._model.redaction import redacted
from .._rules.admission.refusal import Refusal, invalid
from .transport import Response

_MODELLED = re.compile(r"exceeded quota:|failed quota:|(usage|ratio) per (Container|Pod) is")


def interpret(response: Response) -> Refusal | bool | None:
    """True when the server has no objection that the model lacks; None when we may not ask."""
    if response.ok or response.status == 409 or _MODELLED.search(response.message):
        return True
    message = redacted(response.message)
    if response.status == 404 or re.search(r'User ".*" cannot \w+ resource', message):
        return None
    if "violates PodSecurity" in message:
        return Refusal("pod_security", message)
    if re.search(r"webhook|AdmissionPolicy", message):
        return Refusal("webhook", message)
    if "error looking up service account" in message:
        return invalid("spec.serviceAccountName", message)
    if field := re.search(r"is invalid: \[?([\w.\[\]/-]+): (.*)", response.message, re.DOTALL):
        return Refusal("invalid", redacted(f"{field[1]}: {field[2]}"), field[1])
    if field := re.search(r'unknown field "([^"]+)"', message):
        return invalid(field[1], "Forbidden: there is no such field")
    if field := re.search(r"cannot unmarshal (\w+).* into Go struct field \w*\.(\S+) of type (\S+)", message):
        return invalid(field[2], f"Invalid value: expected {field[3]}, got {field[1]}")
    malformed = response.status in (400, 422) or "failed to create typed patch object" in message
    return Refusal("invalid" if malformed else "unknown", message)
