"""Steps 4 to 6: a Deployment that no node matches, its triage, and a recovery that keeps the requirement."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._io.api import Manifest
from ..._model.defaults import with_defaults
from ..._model.libraries import msgspec
from ..._model.nested import dig
from ..._model.resources import describe, parse_resources, pod_requests
from ..._model.workloads import Deployment
from ..checks import Check, equal, expect, milli, unmet
from ..lab import Seen
from ..objects import PINNED, Ref, pod_summary, scrubbed
from ..view import View
from .tenancy import as_in_file, refusal_fault

LEDGER = Ref("Deployment", "ledger", "tenant-red", "apps/v1")
LEDGER_FILE = "ledger.yaml"
POOL_KEY, POOL = "platform.labhub.io/pool", "gpu"
REPLICAS = 3
REQUESTS = {"cpu": "500m", "memory": "512Mi"}


def write_down_ledger(view: View) -> Manifest:
    """A ledger that does not exist yet comes from the role ledger_incident."""
    stored = view.need(LEDGER, f"Write {LEDGER_FILE}, or let the playbook solve this step.")
    return LEDGER.manifest(spec=scrubbed(stored["spec"]))


def check_incident(view: View) -> Iterator[Check]:
    ledger = _ledger(view)
    template = ledger.spec.template
    yield from _check_requirement(ledger)
    yield equal("pod label app", "ledger", template.metadata.labels.get("app"), "Label the template app=ledger.")
    requests = {name: _requests(ledger).get(name, 0) for name in REQUESTS}
    wanted = parse_resources(REQUESTS)
    yield equal("requests", describe(wanted), describe(requests), "Set resources.requests on the container.")
    for container in template.spec.all_containers:
        hint = "A tag can be moved to another image. Write the image as NAME@sha256:DIGEST."
        yield expect("image", re.fullmatch(PINNED, container.image), "pinned by digest", container.image, hint)
    yield _check_admission(view, ledger)
    yield from as_in_file(view, LEDGER_FILE, [LEDGER])


def _check_requirement(ledger: Deployment) -> Iterator[Check]:
    hint = "Removing or changing the selector drops the requirement instead of meeting it."
    yield equal("nodeSelector", {POOL_KEY: POOL}, ledger.spec.template.spec.node_selector, hint)
    yield equal("replicas", REPLICAS, ledger.spec.replicas, f"The ledger needs {REPLICAS} replicas, before and after.")


def _check_admission(view: View, ledger: Deployment) -> Check:
    pod = Ref("Pod", "ledger-dry-run", LEDGER.namespace).manifest(
        spec=dig(view.need(LEDGER), "spec", "template", "spec")
    )
    answer = view.dry_run(pod)
    observed, hint = "admitted" if answer.ok else answer.message, "Change the pod so that the namespace admits it."
    fault = refusal_fault(observed)
    if "exceeded quota" in observed:
        # The quota need only hold the replicas, and not a further pod beside them.
        if ledger.status.replicas >= ledger.spec.replicas:
            return expect("admission", True, "admitted", "admitted", hint)
        fault = "wrong" if any(c.type == "ReplicaFailure" for c in ledger.status.conditions) else "waiting"
    if "must be less than or equal to" in observed:
        hint = (
            "The container sets no limit, so it gets the LimitRange's default limit from step 3, and its request is "
            "above that. Set resources.limits, or raise the default."
        )
    return expect("admission", answer.ok, "admitted", observed, hint, fault)


def check_triage(view: View) -> Iterator[Check]:
    """The pods must be there, so that a triage sees the incident and not a Deployment that is only starting."""
    ledger = _ledger(view)
    yield from _check_requirement(ledger)
    judged, wanted = sum(bool(pod["scheduled"]["status"]) for pod in _pods(view)), ledger.spec.replicas
    hint = f"See `kubectl describe deployment ledger -n {LEDGER.namespace}` for why they are not created."
    yield expect("pods seen by the scheduler", judged >= wanted, wanted, judged, hint, "waiting")


def count_triage(view: View) -> Seen:
    ledger = _ledger(view)
    return _classified(ledger.spec.template.spec.node_selector, ledger.spec.replicas, _required_cpu(ledger))


def run_triage(view: View) -> Seen:
    """From the triage that a platform team runs. Once the pods are placed it has no finding, and the numbers stay."""
    from ..._io.cluster import read_cluster
    from ..._rules.triage.triage import TRIAGE_KINDS, Scope, triage

    replicas = _ledger(view).spec.replicas
    cluster = read_cluster(view.api, TRIAGE_KINDS, namespaces=[LEDGER.namespace])
    for finding in triage(cluster, Scope(namespace=LEDGER.namespace)).findings:
        if (finding.kind, finding.name, finding.cause, finding.pods) == (*LEDGER[:2], "node_selector", replicas):
            return _classified(finding.selector, finding.pods, finding.required["cpu_m"])
    return count_triage(view)


def _classified(selector: dict[str, str], replicas: int, cpu: int) -> Seen:
    if len(selector) != 1:
        raise unmet("nodeSelector", "a single selector", selector, f"Restore it as in {LEDGER_FILE}.")
    ((key, value),) = selector.items()
    return {"selector_key": key, "selector_value": value, "replicas": replicas, "required_cpu": f"{cpu}m"}


def is_required_cpu(typed: str, view: View) -> bool:
    """A bare 1500 can only mean millicores."""
    return _required_cpu(_ledger(view)) in (milli(typed), milli(f"{typed}m"))


def check_recovery(view: View) -> Iterator[Check]:
    yield from _check_requirement(_ledger(view))
    nodes = pool_nodes(view)
    name, hint = f"nodes labelled {POOL_KEY}={POOL}", f"Label exactly one: kubectl label node NODE {POOL_KEY}={POOL}"
    observed = f"{len(nodes)}: {', '.join(nodes)}" if nodes else 0
    yield expect(name, len(nodes) == 1, "exactly 1", observed, hint, "wrong" if nodes else "missing")
    if len(nodes) == 1:
        pods = _pods(view)
        places = [f"{pod['phase']} on {pod['node'] or 'no node'}" for pod in pods]
        strayed = any(pod["node"] not in (None, nodes[0]) for pod in pods)
        hint = "A pod that was placed stays where it is. Delete it, and its replacement goes to the labelled node."
        if not strayed:
            hint = (
                f"See `kubectl describe pods -l app=ledger -n {LEDGER.namespace}`: the node needs room and the image."
            )
        expected = [f"Running on {nodes[0]}"] * REPLICAS
        yield equal("ledger pods", expected, places, hint, "wrong" if strayed else "waiting")


def pool_nodes(view: View) -> list[str]:
    return [node.name for node in view.nodes if node.labels.get(POOL_KEY) == POOL]


def running_pods(view: View) -> int:
    return sum(pod["phase"] == "Running" for pod in _pods(view))


def _pods(view: View) -> list[Seen]:
    """Those that the Deployment owns; a look-alike with the same label does not count."""
    owners = {view.need(LEDGER)["metadata"]["uid"]}

    def owned(items: list[Manifest]) -> list[Manifest]:
        alive = [item for item in items if "deletionTimestamp" not in item["metadata"]]
        return [item for item in alive if dig(item, "metadata", "ownerReferences", 0, "uid") in owners]

    owners = {item["metadata"]["uid"] for item in owned(view.items("replicasets", LEDGER.namespace, "apps/v1"))}
    pods = map(pod_summary, owned(view.items("pods", LEDGER.namespace)))
    return [pod for pod in pods if pod["phase"] not in ("Succeeded", "Failed")]


def _ledger(view: View) -> Deployment:
    return msgspec.convert(view.need(LEDGER), Deployment)


def _requests(ledger: Deployment) -> dict[str, int]:
    return pod_requests(with_defaults(ledger.new_pod()))


def _required_cpu(ledger: Deployment) -> int:
    return _requests(ledger).get("cpu", 0) * ledger.spec.replicas
