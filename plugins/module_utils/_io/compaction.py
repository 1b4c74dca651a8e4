"""Keep 150,000 pods small: replicas share their equal parts, and a Ready pod's implied conditions go."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._model.libraries import msgspec
from .._model.pods import Pod

_IMPLIED_BY_READY = frozenset(("PodReadyToStartContainers", "Initialized", "ContainersReady"))
_SHARED_METADATA = ("namespace", "labels", "owner_references")
_SHARED_SPEC = ("containers", "init_containers", "tolerations", "affinity", "topology_spread_constraints")


def compacted(items: Iterable[Any]) -> list[Any]:
    """For objects just decoded, which nobody else holds yet. Lists come sorted, so replicas are adjacent."""
    assign = msgspec.structs.force_setattr
    kept = []
    previous = Pod()
    for item in items:
        kept.append(item)
        if type(item) is Pod:
            for own, other, names in (
                (item.metadata, previous.metadata, _SHARED_METADATA),
                (item.spec, previous.spec, _SHARED_SPEC),
            ):
                for name in names:
                    if getattr(own, name) == (shared := getattr(other, name)):
                        assign(own, name, shared)
            if item.ready:
                telling = [one for one in item.status.conditions if one.type not in _IMPLIED_BY_READY]
                assign(item.status, "conditions", tuple(telling))
            previous = item
    return kept
