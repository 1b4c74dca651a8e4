#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: rebalance
short_description: Plan or make the evictions that spread pods better, with each pod's destination predicted
version_added: 0.1.0
description:
  - Runs a descheduler policy against a model of admission and of the scheduler's default filters and scores.
    A pod moves only when its replacement is admitted and gets a better node.
  - The strategies are RemoveDuplicates, LowNodeUtilization, RemovePodsViolatingNodeTaints,
    RemovePodsViolatingNodeAffinity, RemovePodsViolatingInterPodAntiAffinity and
    RemovePodsViolatingTopologySpreadConstraint.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.cluster
  - headroom.k8s.attributes
options:
  policy:
    description:
      - A descheduler policy file, v1alpha1 or v1alpha2, bare or in a ConfigMap. A strategy or a parameter that is not
        supported is refused by name.
      - Without it every strategy runs, LowNodeUtilization with thresholds of 20 and targets of 50 percent.
    type: path
  apply:
    description:
      - Evict through the Eviction API, one pod at a time, and wait until each replacement is Ready.
      - The run stops at the first surprise. It fails if a replacement does not become Ready.
    type: bool
    default: false
  max_moves:
    description: The most pods that one run moves. A lower C(maxNoOfPodsToEvictTotal) in the policy wins.
    type: int
    default: 100
  timeout:
    description: Seconds to wait for each replacement.
    type: float
    default: 300
"""

EXAMPLES = r"""
- name: Plan with the default policy
  headroom.k8s.rebalance:
  register: plan

- name: Show the moves, or why there are none
  headroom.k8s.show:
    lines: "{{ plan.lines }}"

- name: Move at most ten pods
  headroom.k8s.rebalance:
    apply: true
    max_moves: 10
"""

RETURN = r"""
moves:
  description: The planned or finished moves, in order.
  returned: success, or a failure after the cluster was read
  type: list
  elements: dict
  contains:
    tenant: {description: The pod's tenant., type: str}
    namespace: {description: The pod's namespace., type: str}
    pod: {description: The pod to evict., type: str}
    workload: {description: Its top owner such as C(Deployment/web)., type: str}
    from: {description: Its node., type: str}
    to: {description: The predicted node of its replacement., type: str}
    ties: {description: Up to 100 nodes that the scheduler may pick with equal right., type: list, elements: str}
    exact: {description: False where the cluster is so large that the scheduler scores only some nodes., type: bool}
    strategy: {description: The strategy that moves it., type: str}
    detail: {description: What is wrong where it sits., type: str}
    replacement: {description: The new pod's name when applied., type: str}
    actual: {description: The new pod's node when applied., type: str}
    as_predicted: {description: Whether that node was among the predicted ones., type: bool}
why_not:
  description:
    - Entries with C(strategy), C(reason) and C(detail). One about a pod adds C(namespace), C(pod) and C(node).
    - When nothing moves, LowNodeUtilization adds one for each C(node), with its C(usage), C(thresholds) and
      C(target_thresholds), and one with the reason C(suggested_thresholds) if other thresholds move a pod.
    - At most 500 pods and 500 nodes are listed.
  returned: success
  type: list
  elements: dict
left_alone:
  description: The number of pods that stay, by reason.
  returned: success
  type: dict
complete:
  description: False when the cap, the search limit or a surprise ended the run before all was tried.
  returned: success
  type: bool
applied:
  description: Whether the moves were made, not only planned.
  returned: success
  type: bool
surprise:
  description: What stopped an applied run, or null.
  returned: success
  type: str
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

from ..module_utils._ansible.edge import finish, optional_path
from ..module_utils._ansible.source import read_source, source_spec
from ..module_utils._io.connection import connect_with
from ..module_utils._jobs.rebalance import make_request, rebalance
from ..module_utils._rules.rebalancing.plan import MAX_MOVES, REBALANCING_KINDS


def main() -> None:
    spec = {
        **source_spec(),
        "policy": {"type": "path"},
        "apply": {"type": "bool", "default": False},
        "max_moves": {"type": "int", "default": MAX_MOVES},
        "timeout": {"type": "float", "default": 300},
    }
    module = AnsibleModule(spec, supports_check_mode=True)
    options = module.params

    def job() -> object:
        request = make_request(optional_path(options["policy"]), options["max_moves"], options["timeout"])
        api = None if options["snapshot"] else connect_with(options)
        return rebalance(
            api, lambda: read_source(options, REBALANCING_KINDS), request, options["apply"], module.check_mode
        )

    finish(module, job)


if __name__ == "__main__":
    main()
