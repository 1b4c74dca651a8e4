"""The built-in controllers of pods. They share one shape; each kind fills in its part."""

from __future__ import annotations

from datetime import datetime

from .labels import LabelSelector
from .meta import Condition, KubeObject, Metadata, OwnerReference, Wire
from .pods import Pod, PodTemplate, Present
from .redaction import redact_message
from .storage import PersistentVolumeClaim


class RollingUpdate(Wire, frozen=True):
    max_surge: int | str | None = None
    max_unavailable: int | str | None = None
    partition: int = 0


class Strategy(Wire, frozen=True):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate = RollingUpdate()


class JobTemplate(Wire, frozen=True):
    spec: WorkloadSpec | None = None


class Ordinals(Wire, frozen=True):
    start: int = 0


class WorkloadSpec(Wire, frozen=True):
    template: PodTemplate = PodTemplate()
    selector: LabelSelector | None = None  # a ReplicationController's plain map reads as empty
    replicas: int = 1
    min_ready_seconds: int = 0
    paused: bool = False
    progress_deadline_seconds: int = 600
    strategy: Strategy = Strategy()
    update_strategy: Strategy = Strategy()
    pod_management_policy: str = "OrderedReady"
    ordinals: Ordinals = Ordinals()
    volume_claim_templates: tuple[PersistentVolumeClaim, ...] = ()
    parallelism: int = 1
    completions: int | None = None
    suspend: bool = False
    job_template: JobTemplate | None = None


class WorkloadCondition(Condition, frozen=True):
    def __post_init__(self) -> None:
        redact_message(self, self.message)


class WorkloadStatus(Wire, frozen=True):
    observed_generation: int = 0
    conditions: tuple[WorkloadCondition, ...] = ()
    replicas: int = 0
    ready_replicas: int = 0
    available_replicas: int = 0
    updated_replicas: int = 0
    current_revision: str = ""
    update_revision: str = ""
    desired_number_scheduled: int = 0
    current_number_scheduled: int = 0
    updated_number_scheduled: int = 0
    number_ready: int = 0
    active: int | tuple[Present, ...] = 0  # a Job counts its pods, a CronJob lists its Jobs
    succeeded: int = 0
    failed: int = 0
    start_time: datetime | None = None
    completion_time: datetime | None = None
    last_schedule_time: datetime | None = None


class Workload(KubeObject, frozen=True):
    api_version = "apps/v1"

    spec: WorkloadSpec = WorkloadSpec()
    status: WorkloadStatus = WorkloadStatus()

    @property
    def pod_source(self) -> WorkloadSpec:
        """The spec that holds the pod template: a CronJob's is its job's."""
        return (self.spec.job_template and self.spec.job_template.spec) or self.spec

    @property
    def wanted(self) -> int:
        """How many pods it runs at once."""
        return self.spec.replicas

    def new_pod(self) -> Pod:
        """What its controller would submit next, before admission."""
        template = self.pod_source.template
        owner = OwnerReference(self.api_version, self.kind, self.name, self.metadata.uid, controller=True)
        metadata = Metadata(
            name=self.name,
            namespace=self.namespace,
            labels=template.metadata.labels,
            annotations=template.metadata.annotations,
            owner_references=(owner,),
        )
        return Pod(metadata, template.spec)


class Deployment(Workload, frozen=True):
    kind = "Deployment"
    plural = "deployments"


class ReplicaSet(Workload, frozen=True):
    kind = "ReplicaSet"
    plural = "replicasets"


class ReplicationController(Workload, frozen=True):
    kind = "ReplicationController"
    plural = "replicationcontrollers"
    api_version = "v1"


class StatefulSet(Workload, frozen=True):
    kind = "StatefulSet"
    plural = "statefulsets"


class DaemonSet(Workload, frozen=True):
    kind = "DaemonSet"
    plural = "daemonsets"

    @property
    def wanted(self) -> int:
        return self.status.desired_number_scheduled


class Job(Workload, frozen=True):
    kind = "Job"
    plural = "jobs"
    api_version = "batch/v1"

    @property
    def wanted(self) -> int:
        spec, succeeded = self.pod_source, self.status.succeeded
        if spec.completions is None:
            return 0 if succeeded else spec.parallelism
        return max(0, min(spec.parallelism, spec.completions - succeeded))


class CronJob(Job, frozen=True):
    kind = "CronJob"
    plural = "cronjobs"


WORKLOAD_KINDS: tuple[type[Workload], ...] = (
    Deployment,
    ReplicaSet,
    ReplicationController,
    StatefulSet,
    DaemonSet,
    Job,
    CronJob,
)


class ServiceSpec(Wire, frozen=True):
    selector: dict[str, str] = {}


class Service(KubeObject, frozen=True):
    """The scheduler spreads the pods of one service by default."""

    kind = "Service"
    plural = "services"

    spec: ServiceSpec = ServiceSpec()
