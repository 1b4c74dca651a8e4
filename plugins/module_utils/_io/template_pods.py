"""The pod manifest that a controller submits, for a dry run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .api import Manifest


def pod_from_template(template: Mapping[str, Any], claims: Sequence[str], **metadata: str | None) -> Manifest:
    """`claims` names a StatefulSet's claim templates, each of which becomes a volume."""
    spec = dict(template["spec"])
    if claims:
        kept = [volume for volume in spec.get("volumes") or () if volume["name"] not in claims]
        spec["volumes"] = kept + [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {**(template.get("metadata") or {}), **metadata},
        "spec": spec,
    }
