#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: fit_info
short_description: Tell before deploying whether a manifest is admitted and placed, and how many replicas fit
version_added: 0.1.0
description:
  - Runs a Pod or a workload through a model of the API server's admission and the scheduler's filters.
  - A workload that exists already is judged as an update of it. Its present pods count as free room, and
    RV(rollout) says whether the new pods can start beside them.
  - On a live cluster, and where rights allow, a server-side dry run adds what the model leaves out, such as
    webhooks. Nothing is stored.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.cluster
  - headroom.k8s.attributes.read_only
options:
  definition:
    description:
      - A Pod, Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job or CronJob, as a
        dictionary or as YAML or JSON text.
      - Other objects beside it, such as its claim, quota or namespace, are taken to be applied with it.
    type: raw
    required: true
  namespace:
    description: For a definition that names none. Without either, it is V(default).
    type: str
"""

EXAMPLES = r"""
- name: Ask whether ten replicas would run
  headroom.k8s.fit_info:
    definition:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: default}
      spec:
        replicas: 10
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - {name: web, image: "nginx:1.27", resources: {requests: {cpu: 500m, memory: 256Mi}}}
  register: fit
  failed_when: not fit.fits
"""

RETURN = r"""
fits:
  description: Whether every replica is admitted and placed, and an update can roll out. Null when that is unknown.
  returned: success
  type: bool
admitted:
  description: Whether the API server accepts one pod. Null when quotas or LimitRanges could not be read.
  returned: success
  type: bool
cause:
  description:
    - Why not. One of C(quota_exceeded), C(quota_requires_value), C(limit_range), C(invalid) and C(pod_security),
      or null.
    - A dry run can add C(webhook) and C(unknown).
  returned: success
  type: str
message:
  description: The refusal, worded as the API server words it, or null.
  returned: success
  type: str
field:
  description: For C(invalid), the field at fault.
  returned: success
  type: str
qos_class:
  description: The pod's QoS class after defaulting.
  returned: success
  type: str
requests:
  description: What one pod requests after defaulting, as C(cpu_m), C(memory_bytes) and other resources.
  returned: success
  type: dict
schedulable:
  description: Whether one pod finds a node now, admission aside. Null when something outside the model decides.
  returned: success
  type: bool
reasons:
  description: For a pod that finds no node, the scheduler's reasons, each with its number of nodes.
  returned: success
  type: dict
nearest:
  description: When room is lacking, the C(node) that comes closest and the amount that it is C(short).
  returned: success
  type: dict
preemption_may_help:
  description: Whether evicting pods of lower priority would make room for a replica that finds none.
  returned: success
  type: bool
unknown:
  description: What is outside the model and could change the answer.
  returned: success
  type: list
  elements: str
replicas:
  description: How many pods the definition asks for. An update that does not say keeps the present number.
  returned: success
  type: int
replicas_that_fit:
  description:
    - How many pods of this shape are both admitted and placed; it may exceed RV(replicas).
    - The pods that an existing workload has now count as free room. Null when that is unknown.
  returned: success
  type: int
limited_by:
  description: What runs out first, C(quota) or C(cluster); otherwise the RV(cause) that admits no pod.
  returned: success
  type: str
limit_detail:
  description: The quota and resource, or the scheduler's reasons, behind RV(limited_by).
  returned: success
  type: str
rollout:
  description:
    - For a rolling update, its C(surge) and C(max_unavailable) in pods, whether the C(surge_fits), and whether
      it C(can_proceed) at all. Null for other workloads.
  returned: success
  type: dict
gaps:
  description: The kinds that could not be seen whole, each with C(kind), C(cause) and C(detail).
  returned: success
  type: list
  elements: dict
lines:
  description: The answer for people, to print with M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish
from ..module_utils._ansible.source import read_source, source_spec
from ..module_utils._io.connection import connect_with
from ..module_utils._jobs.fit import answer_fit
from ..module_utils._model.kinds import ENGINE_KINDS


def main() -> None:
    spec = {**source_spec(), "definition": {"type": "raw", "required": True}, "namespace": {"type": "str"}}
    module = AnsibleModule(spec, supports_check_mode=True)
    options = module.params

    def job() -> object:
        api = None if options["snapshot"] else connect_with(options)
        definition, namespace = options["definition"], options["namespace"]
        return answer_fit(definition, namespace, lambda name: read_source(options, ENGINE_KINDS, [name]), api)

    finish(module, job)


if __name__ == "__main__":
    main()
