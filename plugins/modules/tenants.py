#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: tenants
short_description: Make namespaces, quotas, limits and access match a list of tenants
version_added: 0.1.0
description:
  - Checks the whole list, compares it with the cluster, works out what the change does to the overcommit and to
    existing workloads, and only then writes, by server-side apply as C(headroom-tenants).
  - Drift is repaired and other owners' fields stay. What the list does not declare is left alone.
  - When a tenant fails, the others are still applied, and the failure names it.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.attributes
attributes:
  diff_mode:
    description: Shows each object before and after, also in a namespace that does not exist yet.
    support: full
requirements:
  - kubernetes
  - msgspec
options:
  tenants:
    description:
      - Each has a C(name), and may have C(namespace) or C(namespaces), C(state), C(tier), C(owner), C(quota),
        C(scoped_quotas), C(limits), C(viewers), C(editors), C(pod_security), C(default_deny), C(labels) and
        C(annotations). The collection's C(docs/tenants.md) describes them.
      - C(state=absent) deletes a tenant's namespaces, and is refused while one holds a workload or a claim.
    type: list
    elements: raw
    required: true
  tiers:
    description: Named settings that a tenant takes with C(tier). Its own settings are merged over them.
    type: dict
    default: {}
  tenant_label:
    description: The label that carries a tenant's name.
    type: str
    default: platform.labhub.io/tenant
  manage:
    description: The parts of the list to apply. Without V(namespaces), something else must create them.
    type: list
    elements: str
    choices: [namespaces, limit_ranges, quotas, network, access]
    default: [namespaces, limit_ranges, quotas, network, access]
  prune:
    description: In the listed namespaces, delete this module's objects that the list no longer declares.
    type: bool
    default: false
  max_overcommit:
    description:
      - Change nothing if quotas would promise more than this multiple of what the nodes have, or if a namespace
        would newly be without a bound. A change that does not raise the promise always passes.
      - A number for CPU and memory, or a dictionary of numbers by resource.
    type: raw
  stop_on_impact:
    description: Change nothing if there would be any RV(below_use), RV(refused) or RV(pod_security).
    type: bool
    default: false
  hold:
    description:
      - Only plan, and return RV(held), if a namespace that already exists would change.
      - The roles use it to print the effect, and then call the module again to write.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Give two teams a namespace each
  headroom.k8s.tenants:
    tiers:
      small:
        quota: {requests.cpu: 2, requests.memory: 4Gi}
        limits: {default: {cpu: 500m, memory: 256Mi}, default_request: {cpu: 100m}, max: {cpu: 2}}
    tenants:
      - {name: red, owner: red-team@example.org, tier: small, editors: {groups: [red-team]}}
      - {name: green, tier: small, quota: {requests.cpu: 4}}
    max_overcommit: 1.25
"""

RETURN = r"""
changes:
  description:
    - Each has C(tenant), C(namespace), C(kind), C(name) and C(action), which is C(create), C(update), C(replace) or
      C(delete). In check mode, and when an option stopped the run, they were only planned.
  returned: once the list is valid and the cluster was read
  type: list
  elements: dict
held:
  description: Whether O(hold) kept the RV(changes) from being made.
  returned: as RV(changes)
  type: bool
overcommit:
  description:
    - For each resource, the ratio C(before) and C(after), and the C(unbounded_namespaces) that it leaves out.
    - Null when no namespace or quota changes, or nodes cannot be read.
  returned: as RV(changes)
  type: dict
below_use:
  description: Quotas put below their use, with C(tenant), C(namespace), C(quota), C(resource), C(hard), C(used).
  returned: as RV(changes)
  type: list
  elements: dict
refused:
  description:
    - Workloads that the change hurts, with C(tenant), C(namespace), C(kind), C(name), C(cause) and C(message).
    - C(refuses) lists what is admitted now and then is not, of C(replacement), C(rollout) and C(next_pod).
  returned: as RV(changes)
  type: list
  elements: dict
pod_security:
  description:
    - Existing pods that a new Pod Security level would not admit again, from a dry run of their namespace.
    - Each group has C(tenant), C(namespace), one C(pod) by name, the number of C(pods), and the C(message).
  returned: as RV(changes)
  type: list
  elements: dict
undeclared:
  description: What this module once applied and the list no longer has, with C(tenant), C(namespace), C(kind), C(name).
  returned: as RV(changes)
  type: list
  elements: dict
failures:
  description: Each has C(tenant), C(namespace) and C(msg).
  returned: as RV(changes)
  type: list
  elements: dict
gaps:
  description: The kinds that could not be read to work out the effect, each with C(kind), C(cause) and C(detail).
  returned: as RV(changes)
  type: list
  elements: dict
lines:
  description: The outcome for people, to print with M(headroom.k8s.show).
  returned: as RV(changes)
  type: list
  elements: str
problems:
  description: What is wrong with the list, the first fault of each tenant.
  returned: when the list is not valid
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish
from ..module_utils._io.connection import connect_with, connection_spec
from ..module_utils._jobs.tenants import Request, converge
from ..module_utils._model.meta import TENANT_LABEL
from ..module_utils._rules.tenancy.objects import PARTS

OPTIONS = {
    "tenants": {"type": "list", "elements": "raw", "required": True},
    "tiers": {"type": "dict", "default": {}},
    "tenant_label": {"type": "str", "default": TENANT_LABEL},
    "manage": {"type": "list", "elements": "str", "choices": list(PARTS), "default": list(PARTS)},
    "prune": {"type": "bool", "default": False},
    "max_overcommit": {"type": "raw"},
    "stop_on_impact": {"type": "bool", "default": False},
    "hold": {"type": "bool", "default": False},
}


def main() -> None:
    module = AnsibleModule({**connection_spec(), **OPTIONS}, supports_check_mode=True)
    options = module.params
    request = Request(**{name: options[name] for name in OPTIONS})
    finish(
        module,
        lambda: converge(
            request, lambda: connect_with(options), check=module.check_mode, diff=module._diff, warn=module.warn
        ),
    )


if __name__ == "__main__":
    main()
