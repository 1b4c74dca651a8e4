"""Pods."""

from __future__ import annotations

from datetime import datetime

from .libraries import field
from .meta import Condition, KubeObject, Metadata, Wire, holds
from .placement import Affinity, SpreadConstraint, Taint, Toleration
from .quantity import Quantity
from .redaction import redact_message

ResourceList = dict[str, Quantity]


class Requirements(Wire, frozen=True):
    requests: ResourceList = {}
    limits: ResourceList = {}


class Port(Wire, frozen=True):
    container_port: int = 0
    host_port: int = 0
    host_ip: str = field(default="", name="hostIP")
    protocol: str = "TCP"


class Probe(Wire, frozen=True):
    """Only the timing, which tells a slow start from a stuck one."""

    initial_delay_seconds: int = 0
    period_seconds: int = 10
    failure_threshold: int = 3


class Container(Wire, frozen=True):
    name: str = ""
    image: str = ""
    resources: Requirements = Requirements()
    ports: tuple[Port, ...] = ()
    restart_policy: str = ""
    startup_probe: Probe | None = None
    readiness_probe: Probe | None = None

    @property
    def is_sidecar(self) -> bool:
        """Meaningful for init containers."""
        return self.restart_policy == "Always"


class Present(Wire, frozen=True):
    """A field whose presence matters and whose content does not."""


class Named(Wire, frozen=True):
    name: str = ""


class ClaimSource(Wire, frozen=True):
    claim_name: str = ""


class EphemeralClaim(Wire, frozen=True):
    resources: Requirements = Requirements()
    storage_class_name: str | None = None


class EphemeralTemplate(Wire, frozen=True):
    spec: EphemeralClaim = EphemeralClaim()


class Ephemeral(Wire, frozen=True):
    volume_claim_template: EphemeralTemplate = EphemeralTemplate()


class Volume(Wire, frozen=True):
    name: str = ""
    persistent_volume_claim: ClaimSource | None = None
    ephemeral: Ephemeral | None = None
    empty_dir: Present | None = None
    host_path: Present | None = None


class PodSpec(Wire, frozen=True):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Requirements | None = None
    overhead: ResourceList | None = None
    node_name: str = ""
    node_selector: dict[str, str] = {}
    affinity: Affinity = Affinity()
    tolerations: tuple[Toleration, ...] = ()
    topology_spread_constraints: tuple[SpreadConstraint, ...] = ()
    scheduling_gates: tuple[Named, ...] = ()
    scheduler_name: str = ""
    priority_class_name: str = ""
    priority: int | None = None
    preemption_policy: str = ""
    runtime_class_name: str = ""
    restart_policy: str = ""
    active_deadline_seconds: int | None = None
    host_network: bool = False
    volumes: tuple[Volume, ...] = ()
    resource_claims: tuple[Named, ...] = ()

    @property
    def all_containers(self) -> tuple[Container, ...]:
        return self.containers + self.init_containers

    def tolerates(self, taint: Taint) -> bool:
        return any(toleration.tolerates(taint) for toleration in self.tolerations)


class Waiting(Wire, frozen=True):
    reason: str = ""
    message: str = ""

    def __post_init__(self) -> None:
        redact_message(self, self.message)


class Running(Wire, frozen=True):
    started_at: datetime | None = None


class Terminated(Wire, frozen=True):
    """Without `message`, which is the container's own output."""

    reason: str = ""
    exit_code: int = 0
    started_at: datetime | None = None
    finished_at: datetime | None = None


class ContainerState(Wire, frozen=True):
    waiting: Waiting | None = None
    running: Running | None = None
    terminated: Terminated | None = None


class ContainerStatus(Wire, frozen=True):
    name: str = ""
    ready: bool = False
    started: bool = False
    restart_count: int = 0
    state: ContainerState = ContainerState()
    last_state: ContainerState = ContainerState()
    resources: Requirements | None = None  # differs from the spec during a resize in place


class PodStatus(Wire, frozen=True):
    phase: str = ""
    reason: str = ""
    message: str = ""
    qos_class: str = ""
    nominated_node_name: str = ""
    start_time: datetime | None = None
    conditions: tuple[Condition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()


class Pod(KubeObject, frozen=True):
    kind = "Pod"
    plural = "pods"

    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()

    @property
    def finished(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    @property
    def holds_room(self) -> bool:
        """Placed and not finished. A terminating pod still holds its room."""
        return bool(self.spec.node_name) and not self.finished

    @property
    def ready(self) -> bool:
        return holds(self.status.conditions, "Ready")


class PodTemplate(Wire, frozen=True):
    metadata: Metadata = Metadata()
    spec: PodSpec = PodSpec()
