"""NodeResourcesFit's LeastAllocated and NodeResourcesBalancedAllocation, each of weight 1."""

from __future__ import annotations

from typing import NamedTuple

from ...._model.libraries import msgspec
from ...._model.pods import Container, Pod, Requirements
from ...._model.quantity import to_milli
from ...._model.resources import Resources, pod_requests
from ..state import NodeState, footprint

# LeastAllocated counts a container that states no request as if it had stated these.
_ASSUMED = {"cpu": "100m", "memory": "200Mi"}
_SHAPES_KEPT = 32


class _Demand(NamedTuple):
    cpu: int
    memory: int
    assumed_cpu: int
    assumed_memory: int


class ResourceScores:
    def __init__(self) -> None:
        self._nodes: dict[str, tuple[int, int, _Demand]] = {}
        self._by_demand: dict[_Demand, dict[str, int]] = {}

    def update(self, state: NodeState) -> None:
        name, allocatable = state.node.name, state.allocatable
        row = (allocatable.get("cpu", 0), allocatable.get("memory", 0), _demand(state.requested, state.pods))
        self._nodes[name] = row
        for demand, scores in self._by_demand.items():
            scores[name] = _score(*row, demand)

    def scores(self, pod: Pod) -> dict[str, int]:
        """Of every node."""
        demand = _demand(footprint(pod), [pod])
        if demand not in self._by_demand:
            if len(self._by_demand) == _SHAPES_KEPT:
                del self._by_demand[next(iter(self._by_demand))]
            self._by_demand[demand] = {
                name: _score(cpu, memory, held, demand) for name, (cpu, memory, held) in self._nodes.items()
            }
        return self._by_demand[demand]


def _score(cpu: int, memory: int, held: _Demand, new: _Demand) -> int:
    spare_cpu = cpu and max(0, cpu - held.assumed_cpu - new.assumed_cpu) * 100 // cpu
    spare_memory = memory and max(0, memory - held.assumed_memory - new.assumed_memory) * 100 // memory
    if not (cpu and memory):
        return spare_cpu + spare_memory + (100 if new.cpu or new.memory else 0)
    least_allocated = (spare_cpu + spare_memory) // 2
    if not (new.cpu or new.memory):
        return least_allocated
    imbalance = abs(min(1.0, (held.cpu + new.cpu) / cpu) - min(1.0, (held.memory + new.memory) / memory)) / 2
    return least_allocated + int((1 - imbalance) * 100)


def _demand(requested: Resources, pods: list[Pod]) -> _Demand:
    cpu, memory = requested.get("cpu", 0), requested.get("memory", 0)
    assumed = {"cpu": cpu, "memory": memory}
    for pod in pods:
        spec = pod.spec
        silent = [
            resource
            for container in spec.containers + spec.init_containers
            for resource in _ASSUMED
            if resource not in container.resources.requests
        ]
        if silent and (spec.init_containers or spec.resources):
            stated, filled = pod_requests(pod), pod_requests(_with_assumed_requests(pod))
            for resource in _ASSUMED:
                assumed[resource] += filled.get(resource, 0) - stated.get(resource, 0)
        else:
            for resource in silent:
                assumed[resource] += to_milli(_ASSUMED[resource])
    return _Demand(cpu, memory, assumed["cpu"], assumed["memory"])


def _with_assumed_requests(pod: Pod) -> Pod:
    def filled(containers: tuple[Container, ...]) -> tuple[Container, ...]:
        return tuple(
            msgspec.structs.replace(each, resources=Requirements({**_ASSUMED, **each.resources.requests}))
            for each in containers
        )

    spec = pod.spec
    spec = msgspec.structs.replace(
        spec, containers=filled(spec.containers), init_containers=filled(spec.init_containers)
    )
    return msgspec.structs.replace(pod, spec=spec)
