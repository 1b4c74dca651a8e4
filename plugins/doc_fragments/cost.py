# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  total_cost:
    description: The bill to split, as a number. O(prices) and O(node_prices) then only weigh its parts.
    type: raw
  prices:
    description:
      - The price for an hour of C(cpu) (a core), C(memory) (a GiB), C(gpu), or an extended resource by its name.
      - Beside O(total_cost) or O(node_prices), one that is not given has OpenCost's default.
    type: dict
  node_prices:
    description:
      - The price for an hour of a node, by its name or its C(node.kubernetes.io/instance-type).
      - A node that is not listed is priced by O(prices), or is an error without them.
    type: dict
  currency:
    description: Shown beside the amounts. Nothing is converted.
    type: str
    default: USD
  method:
    description:
      - What a pod pays for. V(max) is the larger of its requests and its use.
      - The default is V(activity) when O(activity) is set, else V(max) with history, else V(requests).
    type: str
    choices: [requests, usage, max, activity]
  activity:
    description:
      - A dictionary of tenants and numbers; or a CSV file with a C(tenant) column and a column of numbers; or,
        with O(prometheus_url), a PromQL query.
      - The query runs once, at the period's end, with C($__range) replaced by the period's length. Its C(tenant)
        label, or its only label, names the tenant.
    type: raw
  activity_namespaces:
    description: The namespaces whose cost O(activity) splits. By default, it splits that of all tenants' pods.
    type: list
    elements: str
  shared_namespaces:
    description: The namespaces whose cost belongs to no tenant.
    type: list
    elements: str
    default: [kube-system]
  spread_idle:
    description: Add the idle cost to the tenants', in proportion to what they pay.
    type: bool
    default: false
  spread_shared:
    description: Add the shared cost to the tenants', in proportion to what they pay.
    type: bool
    default: false
"""
