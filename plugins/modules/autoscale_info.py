#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: autoscale_info
short_description: Tell what each HorizontalPodAutoscaler will do, and how many replicas it can really reach
version_added: 0.1.0
description:
  - Works out the HPA controller's next decision from the metrics API, or else from the HPA's status.
  - Counts the replicas that the quotas admit and the current nodes can hold, for each HPA and each tenant.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.cluster
  - headroom.k8s.attributes.read_only
options:
  namespace:
    description: Only the HPAs of this namespace.
    type: str
  name:
    description: Only the HPAs of this name.
    type: str
  load:
    description:
      - A load to suppose in place of the measured one, by metric name, such as C(cpu), C(memory) or a custom metric's.
      - V(150%) is a percentage of the current replicas' requests, V(3x) a multiple of the present reading, and a
        quantity such as V(2500m) the total over all pods.
    type: dict
"""

EXAMPLES = r"""
- name: Ask about every HPA
  headroom.k8s.autoscale_info:
  register: scaling

- name: Show the answer
  headroom.k8s.show:
    lines: "{{ scaling.lines }}"
"""

RETURN = r"""
autoscalers:
  description: One entry for each HPA.
  returned: success
  type: list
  elements: dict
  contains:
    tenant: {description: The tenant of its workload., type: str}
    namespace: {description: The HPA's namespace., type: str}
    name: {description: The HPA's name., type: str}
    target: {description: What it scales such as C(Deployment/web)., type: str}
    current_replicas: {description: The workload's replica count., type: int}
    desired_replicas:
      description: The controller's next decision, within its bounds and rate limits. Null when no reading is at hand.
      type: int
    recommended_replicas: {description: The same within the bounds alone., type: int}
    wait_seconds: {description: The stabilisation window that may delay the decision., type: int}
    min_replicas: {description: The lower bound., type: int}
    max_replicas: {description: The upper bound., type: int}
    reachable_replicas:
      description: How many replicas are admitted and placed, at most C(max_replicas). Null when that is unknown.
      type: int
    limited_by:
      description: C(max_replicas) when nothing runs out; else C(quota), C(cluster), C(limit_range) or C(invalid).
      type: str
    limit_detail: {description: The quota or the scheduler's reasons behind the limit., type: str}
    reason: {description: How the decision came about., type: str}
    metrics:
      description: Each with C(name), C(target), C(current), C(replicas), C(origin), C(problem) and C(detail).
      type: list
      elements: dict
    warnings:
      description:
        - Each with C(detail) and a C(cause), which is C(no_request), C(no_target), C(ambiguous_selector),
          C(unknown_reach), C(unreachable), C(blocked) or C(at_maximum).
      type: list
      elements: dict
tenants:
  description:
    - For each tenant with an HPA, its C(tenant) name, the number of C(autoscalers), whether they
      C(can_peak_together) (null when unknown), and if not, C(limited_by) and C(detail).
  returned: success
  type: list
  elements: dict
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
from ..module_utils._jobs.autoscale import answer_autoscale
from ..module_utils._rules.autoscaling.load import parse_loads
from ..module_utils._rules.autoscaling.outlook import AUTOSCALING_KINDS, Question


def main() -> None:
    spec = {**source_spec(), "namespace": {"type": "str"}, "name": {"type": "str"}, "load": {"type": "dict"}}
    module = AnsibleModule(spec, supports_check_mode=True)
    options = module.params

    def job() -> object:
        question = Question(options["namespace"] or None, options["name"] or None, parse_loads(options["load"] or {}))
        cluster = read_source(options, AUTOSCALING_KINDS, [question.namespace] if question.namespace else [])
        return answer_autoscale(cluster, question)

    finish(module, job)


if __name__ == "__main__":
    main()
