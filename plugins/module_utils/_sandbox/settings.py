"""What a sandbox is made of."""

from __future__ import annotations

from .._model.libraries import Record, field

VIRTUAL_LABEL = "headroom.k8s/virtual"


class Taint(Record, frozen=True):
    key: str
    value: str = ""
    effect: str = "NoSchedule"


class NodeGroup(Record, frozen=True):
    """Alike virtual nodes, named `names`, or `prefix`-1 to `prefix`-`count`."""

    count: int = 1
    prefix: str = "node"
    names: tuple[str, ...] = ()
    cpu: str = "8"
    memory: str = "32Gi"
    pods: int = 110
    labels: dict[str, str] = field(default_factory=dict)
    taints: tuple[Taint, ...] = ()
    resources: dict[str, str] = field(default_factory=dict)
    system_cpu: str | None = None


class Tuning(Record, frozen=True):
    """For tests and benchmarks. `controllers` is the value of kube-controller-manager's flag; empty leaves it out."""

    agent: bool = True
    scheduler: bool = True
    controllers: str = "*"
    fsync: bool = True
    apiserver_flags: tuple[str, ...] = ()
    controller_flags: tuple[str, ...] = ()
