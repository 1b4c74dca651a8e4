"""The three ways to lack room: too_large, fragmented and no_room."""

from __future__ import annotations

from ...._model.pods import Pod
from ...._model.quantity import approximately
from ...._model.resources import Resources, describe
from ...._model.text import counted, some
from ...scheduling.filters.resources import free_for
from ...scheduling.replicas import pinned_node
from ...scheduling.scheduler import Verdict, nearest_node, preemption_may_help
from ...scheduling.state import footprint
from ..findings import Holder
from ..nodes import eligible_nodes
from ..pools import Pool, holds_when_empty
from ..scene import Scene
from ..symptoms import Diagnosis


def diagnose_room(scene: Scene, pod: Pod, verdict: Verdict) -> Diagnosis:
    needs = {resource: milli for resource, milli in footprint(pod).items() if milli > 0}
    pool = scene.pools.of(eligible_nodes(scene.placement, pod))
    nodes = counted(len(pool.names), "eligible node")
    if not any(holds_when_empty(size[0], needs) for size in pool.sizes):
        return _too_large(pool, needs, nodes)
    lacking = {one.reason.removeprefix("Insufficient ") for one in verdict.rejections if one.filter == "resources"}
    needed = {name: milli for name, milli in needs.items() if name in lacking} or {"pods": needs["pods"]}
    scarcest = min(needed, key=lambda name: pool.free(name) / needed[name])
    suffices = all(pool.free(name) >= milli for name, milli in needs.items())
    free = describe({name: pool.free(name) for name in needed})
    sentences = [
        f"A pod needs {describe(needed)}; {free} is free on {nodes}" + (", but on no one node." if suffices else ".")
    ]
    nearest = nearest_node(scene.placement, pod, verdict)
    if nearest and len(pool.names) > 1:
        sentences.append(f"The nearest, {nearest.node}, is short of {describe(nearest.short)}.")
    holders = pool.holders(scarcest)
    if holders:
        sentences.append(f"Held by {some(_share(holder, scarcest) for holder in holders)}.")
    if preemption_may_help(scene.placement, pod):
        sentences.append("Preempting pods of lower priority could make room.")
    changes = []
    if nearest and "pods" not in nearest.short and all(needs[name] > nearest.short[name] for name in nearest.short):
        most = {name: free_for(scene.placement, pod, name)[nearest.node] for name in nearest.short}
        changes.append(f"A pod that requested at most {describe(most)} would fit on {nearest.node}.")
    if pinned_node(pod):
        changes.append("It can run on no other node: a higher priority class would let it preempt.")
    return Diagnosis("fragmented" if suffices else "no_room", " ".join(sentences), "", tuple(changes), holders)


def _too_large(pool: Pool, needs: Resources, nodes: str) -> Diagnosis:
    largest = {name: max((size[0].allocatable.get(name, 0) for size in pool.sizes), default=0) for name in needs}
    beyond = {name: milli for name, milli in needs.items() if milli > largest[name]}
    if not beyond:
        wanted = describe({name: milli for name, milli in needs.items() if name != "pods"})
        return Diagnosis("too_large", f"A pod needs {wanted}; none of {nodes} has all of that, even when empty.")
    most = describe({name: largest[name] for name in beyond})
    changes = (f"Request less than {most}.",) if all(largest[name] for name in beyond) else ()
    return Diagnosis("too_large", f"A pod needs {describe(beyond)}; the largest of {nodes} has {most}.", "", changes)


def _share(holder: Holder, resource: str) -> str:
    held = holder.requested
    milli = held["cpu_m"] if resource == "cpu" else 1000 * held["memory_bytes" if resource == "memory" else resource]
    return f"{holder.tenant} ({approximately(resource, milli)})"
