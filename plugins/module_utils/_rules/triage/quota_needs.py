"""What a workload's missing pods would take of its quotas, besides the pods themselves."""

from __future__ import annotations

from ..._model.policies import ResourceQuota
from ..._model.resources import Resources, add_to
from ..._model.storage import PersistentVolumeClaim
from ..admission.quota import Charge, charges_of, object_charge
from .absences import Absence
from .scene import Scene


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
    for template in spec.volume_claim_templates:
        unmade = sum(not cluster.find(PersistentVolumeClaim, f"{template.name}-{pod}", namespace) for pod in missing)
        add_to(charge, object_charge(template), unmade)
    return charges_of(cluster, quotas, charge)
