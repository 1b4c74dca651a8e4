"""Made-up usage, as a CSV and as the series of cAdvisor and kube-state-metrics, and clusters to go with it."""

import csv
import itertools
import json
import math
import random
from dataclasses import dataclass

START = 1_772_323_200  # 2026-03-01 00:00 UTC
DAY = 86400
MIB = 1 << 20
GIB = 1 << 30
TENANT = "platform.labhub.io/tenant"
COLUMNS = ["timestamp", "namespace", "workload", "container", "cpu_cores", "memory_bytes", "pod"]


@dataclass
class Trace:
    """One pod's container. `cpu` and `memory` are numbers, or functions of the days since START."""

    namespace: str
    workload: str
    cpu: object = 0.2
    memory: object = 200 * MIB
    first: float = 0
    last: float = 7
    container: str = "app"
    pod: str = ""
    step: int = 300

    def __post_init__(self):
        self.pod = self.pod or f"{self.workload}-0"
        self.times = range(START + round(self.first * DAY), START + round(self.last * DAY), self.step)
        self.cores = [round(value, 4) for value in self._values(self.cpu)]
        self.bytes = [round(value) for value in self._values(self.memory)]

    def _values(self, source):
        return [source((time - START) / DAY) if callable(source) else source for time in self.times]

    def rows(self):
        for time, cores, size in zip(self.times, self.cores, self.bytes, strict=True):
            yield time, self.namespace, self.workload, self.container, cores, size, self.pod

    def cadvisor(self, **more):
        labels = {"namespace": self.namespace, "pod": self.pod, "container": self.container, **more}
        counter = itertools.accumulate((cores * self.step for cores in self.cores), initial=1000)
        times = [self.times[0] - self.step, *self.times]
        yield "container_cpu_usage_seconds_total", labels, zip(times, (round(v, 4) for v in counter), strict=True)
        yield "container_memory_working_set_bytes", labels, zip(self.times, self.bytes, strict=True)

    def state(self, metric, value=1, **labels):
        return metric, {"namespace": self.namespace, "pod": self.pod, **labels}, [(time, value) for time in self.times]

    def requests(self, node="node-1", **amounts):
        for resource, value in amounts.items():
            labels = {"container": self.container, "resource": resource, **({"node": node} if node else {})}
            yield self.state("kube_pod_container_resource_requests", value, **labels)


def daily_wave(level, seed=0):
    noise = random.Random(seed)
    return lambda day: level * (1 + 0.4 * math.sin(2 * math.pi * day)) * noise.uniform(0.9, 1.1)


def write_usage(path, traces):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(itertools.chain([COLUMNS], *(trace.rows() for trace in traces)))
    return path


def write_dump(path, *manifests):
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests}))
    return path


def manifest(kind, name, namespace=None, *, api="v1", labels=None, **body):
    metadata = {"name": name, "labels": labels or {}, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **body}


def node(name="node-1", labels=None, **allocatable):
    allocatable = {"cpu": "8", "memory": "32Gi", "pods": "110", **allocatable}
    return manifest("Node", name, labels=labels, status={"allocatable": allocatable})


def container(name="app", limits=None, **requests):
    return {"name": name, "image": "busybox", "resources": {"requests": requests, "limits": limits or {}}}


def pod(namespace, name, *containers, on="node-1", phase="Running", labels=None):
    spec = {"containers": containers, "nodeName": on}
    return manifest("Pod", name, namespace, labels=labels, spec=spec, status={"phase": phase})


def deployment(namespace, name, *containers, replicas=1, labels=None, **pod_spec):
    labels = {"app": name, **(labels or {})}
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers, **pod_spec}}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}
    return manifest("Deployment", name, namespace, api="apps/v1", spec=spec)


def pod_of(workload, suffix="0"):
    metadata, template = workload["metadata"], workload["spec"]["template"]
    made = pod(metadata["namespace"], f"{metadata['name']}-{suffix}", *template["spec"]["containers"])
    owner = {"apiVersion": "apps/v1", "kind": workload["kind"], "name": metadata["name"], "controller": True}
    made["metadata"] |= {"ownerReferences": [owner], "labels": template["metadata"]["labels"]}
    return made
