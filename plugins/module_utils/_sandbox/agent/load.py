"""The usage that virtual pods report, as annotations set it."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

from ..._model.errors import InputError
from ..._model.quantity import to_milli
from ..client import Client, Manifest

PREFIX = "headroom.k8s/"
UNITS = {"cpu": (10**9, "n"), "memory": (1, "")}
OWNERS = {"ReplicaSet", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "ReplicationController"}
NO_METRICS = "none"
_warn_once = cache(logging.getLogger(__name__).warning)


class Load:
    """Lives for one request, and reads each owner and namespace at most once."""

    def __init__(self, client: Client) -> None:
        self._find = cache(client.find)
        self._serving = cache(self._count_serving)

    def of_pod(self, pod: Manifest) -> list[Manifest]:
        return [{"name": name, "usage": _written(amounts)} for name, amounts in self._usage(pod).items()]

    def of_node(self, name: str) -> dict[str, str]:
        pods = (pod for pod in self._pods("/api/v1") if pod["spec"].get("nodeName") == name)
        containers = [amounts for pod in pods for amounts in self._usage(pod).values()]
        return _written({resource: Fraction(sum(c[resource] for c in containers)) for resource in UNITS})

    def _usage(self, pod: Manifest) -> dict[str, dict[str, Fraction]]:
        """By container and resource. Empty for a pod that has no metrics."""
        if pod["status"]["phase"] != "Running":
            return {}
        sidecars = [c for c in pod["spec"].get("initContainers", ()) if c.get("restartPolicy") == "Always"]
        containers = pod["spec"]["containers"] + sidecars
        usage: dict[str, dict[str, Fraction]] = {container["name"]: {} for container in containers}
        for resource in UNITS:
            setting, share = self._setting(pod, resource)
            if setting == NO_METRICS:
                return {}
            try:
                amounts = _amounts(setting, resource, containers)
            except InputError as error:
                _warn_once(f"No metrics for pod {pod['metadata']['name']}: {error}")
                return {}
            for name in usage:
                usage[name][resource] = amounts.get(name, Fraction()) * share
        return usage

    def _setting(self, pod: Manifest, resource: str) -> tuple[str, Fraction]:
        """The first found of the pod, its owners from the top down, and its namespace; and the pod's share of it."""
        namespace = self._find(f"/api/v1/namespaces/{pod['metadata']['namespace']}")
        for holder in (pod, *reversed(list(self._owners(pod))), namespace):
            annotations = holder["metadata"].get("annotations", {}) if holder else {}
            if setting := annotations.get(f"{PREFIX}{resource}-usage"):
                return setting, Fraction(1)
            if setting := annotations.get(f"{PREFIX}total-{resource}-usage"):
                sharers = self._serving(pod["metadata"]["namespace"])[self._workload(pod)]
                return setting, Fraction(_serves(pod), sharers or 1)
        return "0", Fraction()

    def _count_serving(self, namespace: str) -> Counter[str]:
        """How many pods of each workload take a share."""
        return Counter(self._workload(pod) for pod in self._pods(f"/api/v1/namespaces/{namespace}") if _serves(pod))

    def _workload(self, pod: Manifest) -> str:
        return str([pod, *self._owners(pod)][-1]["metadata"]["uid"])

    def _owners(self, item: Manifest, depth: int = 3) -> Iterator[Manifest]:
        for reference in item["metadata"].get("ownerReferences", ()):
            if depth and reference.get("controller") and reference["kind"] in OWNERS:
                root = "/api/v1" if reference["apiVersion"] == "v1" else f"/apis/{reference['apiVersion']}"
                scope = f"{root}/namespaces/{item['metadata']['namespace']}"
                if owner := self._find(f"{scope}/{reference['kind'].lower()}s/{reference['name']}"):
                    yield owner
                    yield from self._owners(owner, depth - 1)

    def _pods(self, scope: str) -> list[Manifest]:
        return list((self._find(f"{scope}/pods?resourceVersion=0") or {"items": []})["items"])


def _serves(pod: Manifest) -> bool:
    ready = any((c["type"], c["status"]) == ("Ready", "True") for c in pod["status"].get("conditions", ()))
    return ready and "deletionTimestamp" not in pod["metadata"]


def _amounts(setting: str, resource: str, containers: list[Manifest]) -> dict[str, Fraction]:
    """`250m` is the first container's, `80%` is of each container's request, and `app=250m,proxy=10%` names them."""
    requests = {c["name"]: c.get("resources", {}).get("requests", {}).get(resource, "0") for c in containers}
    amounts = {}
    for part in setting.replace(" ", "").split(","):
        chosen, _, value = part.rpartition("=")
        if chosen and chosen not in requests:
            raise InputError(f"it has no container {chosen}")
        if value.endswith("%"):
            for name in requests:
                if chosen in ("", name):
                    amounts[name] = _number(requests[name]) * _number(value[:-1]) / 100
        else:
            amounts[chosen or containers[0]["name"]] = _number(value)
    return amounts


def _number(text: str) -> Fraction:
    return Fraction(to_milli(text), 1000)


def _written(amounts: dict[str, Fraction]) -> dict[str, str]:
    return {resource: f"{int(amounts[resource] * scale)}{suffix}" for resource, (scale, suffix) in UNITS.items()}
