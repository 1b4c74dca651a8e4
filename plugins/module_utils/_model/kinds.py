"""Every kind in the model, and the groups of them that a question needs."""

from __future__ import annotations

from .autoscalers import HorizontalPodAutoscaler, PodMetrics
from .events import Event
from .meta import KubeObject, Namespace
from .nodes import Node
from .pods import Pod
from .policies import LimitRange, PodDisruptionBudget, PriorityClass, ResourceQuota, RuntimeClass
from .storage import PersistentVolume, PersistentVolumeClaim, StorageClass
from .workloads import WORKLOAD_KINDS, Service

Kinds = tuple[type[KubeObject], ...]

ADMISSION_KINDS: Kinds = (Pod, Namespace, ResourceQuota, LimitRange, PriorityClass, RuntimeClass)
SCHEDULING_KINDS: Kinds = (Pod, Node, Namespace, PersistentVolumeClaim, PersistentVolume, StorageClass)
ENGINE_KINDS: Kinds = tuple(dict.fromkeys(ADMISSION_KINDS + SCHEDULING_KINDS + WORKLOAD_KINDS))
ALL_KINDS: Kinds = (*ENGINE_KINDS, Event, HorizontalPodAutoscaler, PodMetrics, PodDisruptionBudget, Service)
KIND_NAMED = {kind.kind: kind for kind in ALL_KINDS}
