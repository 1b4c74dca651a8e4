#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: capacity_info
short_description: Compare what quotas promise, what pods request and what nodes have
version_added: 0.1.0
description:
  - Reports for the cluster, each tenant and each node pool, in CPU, memory and extended resources.
  - Several quotas in one namespace bind by the tightest. Scoped quotas count only where together they cover every pod.
    A tenant without a quota is unbounded, not zero.
  - An amount is a dictionary of integers with C(cpu_m), C(memory_bytes) and a key for each other resource.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.cluster
  - headroom.k8s.attributes.read_only
options:
  pool_label:
    description:
      - The node label that names a node's pool. Nodes without it form the pool C((none)).
      - By default it is the first that a node has of C(platform.labhub.io/pool) and the pool labels of Karpenter,
        EKS, GKE and AKS.
    type: str
"""

EXAMPLES = r"""
- name: Read the capacity, with zones as pools
  headroom.k8s.capacity_info:
    pool_label: topology.kubernetes.io/zone
  register: capacity

- name: Print it
  headroom.k8s.show:
    lines: "{{ capacity.lines }}"
"""

RETURN = r"""
nodes:
  description: How many nodes there are.
  returned: success
  type: int
allocatable:
  description: The amount that all nodes offer to pods.
  returned: success
  type: dict
  sample: {cpu_m: 24000, memory_bytes: 103079215104, pods: 330}
schedulable:
  description: The part of RV(allocatable) on nodes that are Ready and not cordoned.
  returned: success
  type: dict
promised:
  description: The amount that quotas let pods request. It is a lower bound while there are RV(unbounded_tenants).
  returned: success
  type: dict
requested:
  description: The amount that unfinished pods on nodes request.
  returned: success
  type: dict
pending:
  description: The amount that pods without a node request.
  returned: success
  type: dict
overcommit:
  description: RV(promised) over RV(allocatable), for C(cpu), C(memory) and others. Null where no node has the resource.
  returned: success
  type: dict
  sample: {cpu: 1.125, memory: 0.75}
unbounded_tenants:
  description: The tenants whose CPU or memory no quota bounds.
  returned: success
  type: list
  elements: str
largest_pod:
  description:
    - For each resource, the C(node) with the most of it free and the amount that is free there, for a pod without
      tolerations. Null where no node takes such a pod.
  returned: success
  type: dict
node_loss:
  description:
    - For the largest C(node), whether its loss C(leaves_room) (null when that is C(unknown)), the C(displaced) amount,
      and the C(stranded) pods with the scheduler's reasons. Null without nodes.
  returned: success
  type: dict
tenants:
  description:
    - Each has C(tenant), C(owner), C(namespaces), C(guest_in), the amounts C(promised), C(requested) and C(pending),
      C(share_of_allocatable), and the resources that are C(unbounded).
    - In C(promised) and C(share_of_allocatable), null means unbounded.
  returned: success
  type: list
  elements: dict
pools:
  description:
    - Each has C(pool), C(nodes), C(allocatable), C(promised), C(requested), C(overcommit), C(largest_pod) and
      C(node_loss), which is null past 20 pools.
    - A namespace's promise is split over the pools as its requests are.
  returned: success
  type: list
  elements: dict
notes:
  description: What to keep in mind when reading the figures.
  returned: success
  type: list
  elements: str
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
from ..module_utils._jobs.capacity import CAPACITY_KINDS, answer_capacity


def main() -> None:
    module = AnsibleModule({**source_spec(), "pool_label": {"type": "str"}}, supports_check_mode=True)
    options = module.params
    finish(module, lambda: answer_capacity(read_source(options, CAPACITY_KINDS), options["pool_label"]))


if __name__ == "__main__":
    main()
