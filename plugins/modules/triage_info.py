#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: triage_info
short_description: Find every workload that is short of pods, with its tenant, the cause and a remedy
version_added: 0.1.0
description:
  - Covers pods that were never created, Pending pods, and pods that have a node and are not Ready.
    A workload that is only starting is counted, and is no finding.
  - Each remedy is tried in a model of admission and scheduling first. M(headroom.k8s.recover) applies it.
  - With rights in one namespace only, set O(namespace). RV(gaps) names what could not be seen.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.cluster
  - headroom.k8s.attributes.read_only
options:
  tenant:
    description: Only this tenant's workloads. A name that nothing has is an error.
    type: str
  namespace:
    description: Only this namespace's workloads.
    type: str
  dest:
    description: Also write the answer to this file, as JSON.
    type: path
  kubelets:
    description:
      - How many kubelets of a live cluster may be asked for CFS counters, for the cause C(throttled). V(0) asks none.
      - It needs the right to get C(nodes/proxy). What was not read is named in RV(notes).
    type: int
    default: 20
  throttling_window:
    description:
      - Wait this many seconds between two readings, and judge only that time. Kubelets refresh about every 15 s.
      - With V(0), one reading is judged, which counts from each container's start.
    type: int
    default: 0
"""

EXAMPLES = r"""
- name: Triage the cluster
  headroom.k8s.triage_info:
  register: triage

- name: Print it
  headroom.k8s.show:
    lines: "{{ triage.lines }}"
"""

RETURN = r"""
summary:
  description: The counts.
  returned: success
  type: dict
  contains:
    findings: {description: The number of findings., type: int}
    pods: {description: The pods in them., type: int}
    tenants: {description: The tenants that have one., type: int}
    workloads: {description: The top owners that were looked at., type: int}
    starting: {description: Those that are only starting., type: int}
    by_cause: {description: The number of findings of each cause., type: dict}
    complete: {description: Whether every pod and workload in scope could be seen., type: bool}
    all_clear: {description: Complete and without findings., type: bool}
findings:
  description: One for each workload and cause, worst first.
  returned: success
  type: list
  elements: dict
  contains:
    tenant: {description: Whose workload it is., type: str}
    contact: {description: The owner that the tenants role recorded for the namespace. May be null., type: str}
    namespace: {description: The workload's namespace., type: str}
    kind: {description: The top owner's kind., type: str}
    name: {description: The top owner's name., type: str}
    stage: {description: "C(admission), C(scheduling) or C(runtime).", type: str}
    cause: {description: "Such as C(quota_exceeded), C(taint) or C(oom_killed); C(unknown) at worst.", type: str}
    severity: {description: "C(down) with no pod Ready, C(degraded) with too few, else C(at_risk).", type: str}
    pods: {description: How many pods have this cause., type: int}
    pod_names: {description: Up to five of those that exist., type: list, elements: str}
    required: {description: "What those pods request together, as C(cpu_m), C(memory_bytes) and others.", type: dict}
    wanted: {description: How many pods the workload wants., type: int}
    ready: {description: How many are Ready., type: int}
    detail: {description: The cause in words and numbers., type: str}
    message: {description: The cluster's own words. May be empty., type: str}
    selector: {description: The pods' node selector., type: dict}
    holders:
      description: For a lack of room, up to five of the C(tenant)s on the eligible nodes, with the amount C(requested).
      type: list
      elements: dict
    remedies:
      description: Platform-side changes that keep the requirement, as in the C(plan) of M(headroom.k8s.recover).
      type: list
      elements: dict
    owner_changes:
      description: Changes to the workload itself, which are its owner's decision.
      type: list
      elements: str
gaps:
  description: The kinds that could not be seen whole, each with C(kind), C(cause) and C(detail).
  returned: success
  type: list
  elements: dict
notes:
  description: Recent evictions, and the nodes whose throttling was not read.
  returned: success
  type: list
  elements: str
dest:
  description: The JSON file.
  returned: with O(dest)
  type: str
lines:
  description: One screen for people, to print with M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish, optional_path
from ..module_utils._ansible.source import read_source, source_spec
from ..module_utils._io.connection import connect_with
from ..module_utils._jobs.triage import answer_triage, destination, measure_throttling
from ..module_utils._rules.triage.triage import TRIAGE_KINDS, Scope

OPTIONS: dict[str, dict[str, Any]] = {
    "tenant": {"type": "str"},
    "namespace": {"type": "str"},
    "dest": {"type": "path"},
    "kubelets": {"type": "int", "default": 20},
    "throttling_window": {"type": "int", "default": 0},
}


def main() -> None:
    module = AnsibleModule({**source_spec(), **OPTIONS}, supports_check_mode=True)
    options = module.params
    scope = Scope(options["tenant"] or None, options["namespace"] or None)

    def job() -> dict[str, Any]:
        dest = destination(optional_path(options["dest"]), optional_path(options["snapshot"]))
        cluster = read_source(options, TRIAGE_KINDS, [scope.namespace] if scope.namespace else [])
        kubelets, window = 0 if options["snapshot"] else options["kubelets"], options["throttling_window"]
        throttling = measure_throttling(lambda: connect_with(options), cluster, scope, kubelets, window)
        return answer_triage(cluster, scope, throttling, dest, check_mode=module.check_mode)

    finish(module, job)


if __name__ == "__main__":
    main()
