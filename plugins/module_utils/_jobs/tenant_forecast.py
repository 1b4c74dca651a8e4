"""What a plan will do to the cluster's overcommit and its workloads. It reads only what the plan can affect."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from .._io.api import Api
from .._io.pod_security import Violation, ask_pod_security
from .._io.tenancy import read_within
from .._model.cluster import Cluster, Gap
from .._model.kinds import Kinds
from .._model.libraries import Record, msgspec
from .._model.nodes import Node
from .._model.pods import Pod
from .._model.policies import PriorityClass, RuntimeClass
from .._model.storage import PersistentVolumeClaim
from .._model.text import counted, some
from .._model.workloads import WORKLOAD_KINDS, Service
from .._rules.capacity.promises import MAIN_RESOURCES, Overcommit, overcommit
from .._rules.tenancy.impact import MODELS, BelowUse, Refused, after_changes, below_use, newly_refused
from .._rules.tenancy.plan import Change, Stored

_CONTENTS: Kinds = (Pod, *WORKLOAD_KINDS, PersistentVolumeClaim, Service, PriorityClass, RuntimeClass)
_REFUSED = {"replacement": "a replacement pod", "rollout": "its next rollout", "next_pod": "one more pod"}


class Forecast(Record, frozen=True):
    """`before` and `after` are None when the plan touches no namespace or quota, or nodes cannot be read."""

    before: Overcommit | None = None
    after: Overcommit | None = None
    below_use: tuple[BelowUse, ...] = ()
    refused: tuple[Refused, ...] = ()
    pod_security: tuple[Violation, ...] = ()
    gaps: tuple[Gap, ...] = ()

    @property
    def ratios(self) -> dict[str, dict[str, object]] | None:
        if self.before is None or self.after is None:
            return None
        return {
            name: {
                "before": self.before.ratio(name),
                "after": self.after.ratio(name),
                "unbounded_namespaces": self.after.unbounded_in(name),
            }
            for name in dict.fromkeys((*MAIN_RESOURCES, *self.before.promised, *self.after.promised))
        }

    def overcommit_lines(self) -> Iterator[str]:
        if self.before is None or self.after is None:
            return
        ratios = {name: (self.before.ratio(name), self.after.ratio(name)) for name in self.ratios or ()}
        moves = [f"{name} {old:.2f} -> {new:.2f}" for name, (old, new) in ratios.items() if None not in (old, new)]
        unbounded = sorted({namespace for name in MAIN_RESOURCES for namespace in self.after.unbounded_in(name)})
        caveat = f", not counting what no quota bounds in {some(unbounded)}" if unbounded else ""
        yield f"Overcommit: {', '.join(moves) or 'there are no nodes'}{caveat}."

    def harm_lines(self) -> Iterator[str]:
        for low in self.below_use:
            yield f"{low.tenant}: quota {low.quota} is below its use: {low.resource} {low.hard}, used {low.used}."
        for one in self.refused:
            what = ", ".join(_REFUSED[name] for name in one.refuses)
            yield f"{one.tenant}: {one.kind} {one.namespace}/{one.name} is refused {what}: {one.message}"
        for broken in self.pod_security:
            pods = f"{counted(broken.pods, 'pod')} like {broken.namespace}/{broken.pod}"
            yield f"{broken.tenant}: the new Pod Security level refuses a replacement of {pods}: {broken.message}."

    def warnings(self) -> Iterator[str]:
        if self.below_use or self.refused:
            tenants = sorted({one.tenant for one in self.below_use} | {one.tenant for one in self.refused})
            yield (
                f"This change puts {counted(len(self.below_use), 'quota limit')} below its use and refuses pods of "
                f"{counted(len(self.refused), 'workload')}, in {some(tenants)}."
            )
        if self.pod_security:
            pods = counted(sum(one.pods for one in self.pod_security), "pod")
            tenants = sorted({one.tenant for one in self.pod_security})
            yield f"The new Pod Security level would not admit {pods} again, in {some(tenants)}."
        if self.gaps:
            yield f"What this change does is not fully known: {some([gap.kind for gap in self.gaps])} cannot be read."


def forecast(api: Api, stored: Stored, changes: Sequence[Change], tenant_label: str) -> Forecast:
    bounds = _effect_of_bounds(api, stored, changes, tenant_label)
    violations, gaps = ask_pod_security(api, changes)
    return msgspec.structs.replace(bounds, pod_security=tuple(violations), gaps=(*bounds.gaps, *gaps))


def _effect_of_bounds(api: Api, stored: Stored, changes: Sequence[Change], tenant_label: str) -> Forecast:
    changes = [change for change in changes if change.part in MODELS and change.moves_bounds]
    if not changes:
        return Forecast()
    inhabited = {c.namespace for c in changes if c.part != "namespaces" and c.namespace in stored["namespaces"]}
    moves_promises = any(change.part != "limit_ranges" for change in changes)
    kinds = ((Node,) if moves_promises else ()) + (_CONTENTS if inhabited else ())
    objects, gaps = read_within(api, kinds, inhabited)
    for part, kind in MODELS.items():
        if part in stored:
            objects[kind] = [msgspec.convert(item, kind) for named in stored[part].values() for item in named.values()]
        else:
            objects[kind] = []
            gaps.append(Gap(kind.kind, "unreadable", f"{kind.plural} may not be listed."))
    before = Cluster({Pod: [], **objects}, taken_at=datetime.now(UTC), gaps=gaps, tenant_label=tenant_label)
    after = after_changes(before, changes)
    measurable = moves_promises and not before.gap(Node) and "quotas" in stored
    return Forecast(
        before=overcommit(before) if measurable else None,
        after=overcommit(after) if measurable else None,
        below_use=tuple(below_use(before, after, [change for change in changes if change.namespace in inhabited])),
        refused=tuple(newly_refused(before, after, inhabited)) if inhabited else (),
        gaps=tuple(gaps),
    )
