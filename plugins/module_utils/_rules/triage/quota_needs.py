"""What a workload's missing pods would take of its quotas, besides what their template asks."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ..._model.libraries import msgspec
from ..._model.policies import ResourceQuota
from ..._model.quantity import to_milli
from ..._model.resources import Resources, add_to
from ..._model.storage import PersistentVolumeClaim
from ..admission.admit import Admission
from ..admission.quota import Charge, charges_of, object_charge
from ..new_volumes import ordinal_claims
from .absences import Absence
from .scene import Scene

QUOTA_REFUSAL = re.compile(r"exceeded quota: ([^,]+), requested: (\S+), used")
_REQUESTED = re.compile(r"([^,=]+)=(\d{1,30}(?:[KMGTPE]i|[mkMGTPE])?)(?:,|$)")


def injected_charges(absence: Absence, admission: Admission, complaint: str | None) -> dict[tuple[str, str], int]:
    """What the server charged a pod beyond its template, by quota and resource: a webhook may add a sidecar."""
    refusal = QUOTA_REFUSAL.search(complaint or "")
    containers = len(admission.pod.spec.all_containers)
    grown = any(len(pod.spec.all_containers) > containers for pod in absence.family.pods)
    if not refusal or (admission.cause and not grown):
        return {}
    heard = {(refusal[1], name): to_milli(quantity) for name, quantity in _REQUESTED.findall(refusal[2])}
    modelled = {(charge.quota, charge.resource): charge.requested for charge in admission.charges}
    return {key: heard[key] - milli for key, milli in modelled.items() if heard.get(key, 0) > milli}


def with_surplus(admission: Admission, surplus: Mapping[tuple[str, str], int]) -> Admission:
    charges = tuple(
        msgspec.structs.replace(one, requested=one.requested + surplus.get((one.quota, one.resource), 0))
        for one in admission.charges
    )
    return msgspec.structs.replace(admission, charges=charges)


def claim_charges(scene: Scene, absence: Absence) -> tuple[Charge, ...]:
    """Of all the claims that a StatefulSet has yet to create, together."""
    cluster, workload = scene.cluster, absence.workload
    spec, namespace = workload.spec, workload.namespace
    quotas = [quota for quota in cluster.within(ResourceQuota, namespace) if not quota.scopes]
    if not spec.volume_claim_templates or not quotas or cluster.hides(PersistentVolumeClaim, namespace):
        return ()
    existing = {pod.name for pod in absence.family.pods}
    ordinals = range(spec.ordinals.start, spec.ordinals.start + min(spec.replicas, len(existing) + absence.count))
    missing = [name for ordinal in ordinals if (name := f"{workload.name}-{ordinal}") not in existing]
    charge: Resources = {}
    for template in ordinal_claims(cluster, workload):
        unmade = sum(not cluster.find(PersistentVolumeClaim, f"{template.name}-{pod}", namespace) for pod in missing)
        add_to(charge, object_charge(template), unmade)
    return charges_of(cluster, quotas, charge)
