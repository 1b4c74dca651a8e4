#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: cost_info
short_description: Split a bill or node prices among tenants, to the cent
version_added: 0.1.0
description:
  - Splits O(total_cost), or what the nodes cost at O(prices) or O(node_prices), by requests, use, the larger of the
    two, or an activity signal. Idle cost, shared cost and time with no data are shown apart.
  - With O(prometheus_url) or O(usage), cost follows time from O(start) to O(end). Without, it is one moment's
    split, and prices apply from O(start) to O(end) or for 730 hours.
  - With history, or with O(activity) for the whole bill, a cluster is read only when O(snapshot), O(kubeconfig),
    O(context), O(host) or one of their C(K8S_AUTH_*) variables names one.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.cluster
  - headroom.k8s.usage
  - headroom.k8s.cost
  - headroom.k8s.attributes.read_only
"""

EXAMPLES = r"""
- name: Split a bill by what pods request now
  headroom.k8s.cost_info:
    total_cost: 12000
    currency: EUR
  register: cost

- name: Show the split
  headroom.k8s.show:
    lines: "{{ cost.lines }}"

- name: Split March's bill, and Kafka's part of it by messages
  headroom.k8s.cost_info:
    total_cost: 12000
    prometheus_url: http://127.0.0.1:9090
    start: "2026-03-01"
    end: "2026-04-01"
    activity: sum by (tenant) (increase(kafka_messages_total[$__range]))
    activity_namespaces: [kafka]
"""

RETURN = r"""
tenants:
  description: The dearest first.
  returned: success
  type: list
  elements: dict
  contains:
    tenant:
      description: Its name.
      type: str
    owner:
      description: Who can act, or null.
      type: str
    cost:
      description: What it pays, which is the sum of C(own), C(activity), C(idle) and C(shared).
      type: float
    own:
      description: For its own pods.
      type: float
    activity:
      description: Its part of what the activity splits.
      type: float
    idle:
      description: Its part of the idle cost, when that is spread.
      type: float
    shared:
      description: Its part of the shared cost, when that is spread.
      type: float
    namespaces:
      description: Where its pods ran.
      type: list
      elements: str
idle:
  description: The cost of capacity that nobody was charged for. It is 0 when spread.
  returned: success
  type: float
shared:
  description: The cost of the shared namespaces. It is 0 when spread.
  returned: success
  type: float
unallocated:
  description: The cost of the time with no data.
  returned: success
  type: float
total:
  description: The tenants' costs, RV(idle), RV(shared) and RV(unallocated) together, to the cent.
  returned: success
  type: float
coverage:
  description: The share of the period that has data, from 0 to 1. One moment's split has 1.
  returned: success
  type: float
currency:
  description: As given.
  returned: success
  type: str
method:
  description: The method that was used.
  returned: success
  type: str
basis:
  description: C(history), C(snapshot) for one moment's split, or C(activity) when nothing else was read.
  returned: success
  type: str
notes:
  description: What the split assumes, and what was missing.
  returned: success
  type: list
  elements: str
lines:
  description: The answer for people, to print with M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.cost import cost_spec, read_cost_inputs
from ..module_utils._ansible.edge import finish
from ..module_utils._ansible.source import read_source, source_spec
from ..module_utils._ansible.usage import USAGE_EXCLUSIVE, usage_spec
from ..module_utils._jobs.cost import COST_KINDS, answer_cost


def main() -> None:
    spec = {**source_spec(), **usage_spec(), **cost_spec()}
    module = AnsibleModule(spec, mutually_exclusive=USAGE_EXCLUSIVE, supports_check_mode=True)
    options = module.params
    finish(module, lambda: answer_cost(*read_cost_inputs(options, lambda: read_source(options, COST_KINDS))))


if __name__ == "__main__":
    main()
