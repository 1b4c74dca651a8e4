#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: rightsize_info
short_description: Recommend CPU and memory requests from usage history, checked against the cluster
version_added: 0.1.0
description:
  - Reads use from Prometheus or a CSV file, and recommends requests for each container, with the reason.
  - With a cluster, each change is checked against LimitRanges, quotas, node sizes and HPAs, and can be written as
    a patch. Nothing in the cluster changes.
  - A cluster is read only when O(snapshot), O(kubeconfig), O(context), O(host) or one of their C(K8S_AUTH_*)
    variables names one.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.cluster
  - headroom.k8s.usage
  - headroom.k8s.attributes
options:
  patch_dir:
    description:
      - Write a strategic merge patch for each workload that should change, as C(NAMESPACE_KIND_NAME.yaml).
      - Other files in the folder are left alone, those of earlier runs too.
    type: path
"""

EXAMPLES = r"""
- name: Size from a file
  headroom.k8s.rightsize_info:
    usage: usage.csv
  register: sizing

- name: Show the largest changes
  headroom.k8s.show:
    lines: "{{ sizing.lines }}"

- name: Size from Prometheus, check against the cluster and write patches
  headroom.k8s.rightsize_info:
    prometheus_url: http://127.0.0.1:9090
    kubeconfig: ~/.kube/config
    patch_dir: patches
"""

RETURN = r"""
recommendations:
  description: One for each container, the largest saving first. An amount has C(cpu_m) and C(memory_bytes).
  returned: success
  type: list
  elements: dict
  contains:
    tenant:
      description: Whose it is.
      type: str
    namespace:
      description: The workload's namespace.
      type: str
    kind:
      description: The workload's kind, or null when that is unknown.
      type: str
    workload:
      description: The workload's name.
      type: str
    container:
      description: The container's name.
      type: str
    cpu_m:
      description: The CPU to request, in millicores. Null on thin data.
      type: int
    memory_bytes:
      description: The memory to request. Null on thin data.
      type: int
    verdict:
      description:
        - C(too_low) when anything must rise, else C(too_high) or C(right); C(sized) when the current requests are
          unknown; or C(thin_data).
      type: str
    reason:
      description: Why, for each resource.
      type: str
    current:
      description: The amount that it requests now, or null when that is unknown.
      type: dict
    use:
      description: The usual day's 95th percentile of CPU and the peak of memory, as far as they were measured.
      type: dict
    saving:
      description: The amount that the change frees over all replicas, negative for a raise; or null.
      type: dict
    replicas:
      description: How many pods run. For a job, or without a cluster, their mean number.
      type: float
    blocked_by:
      description: Why the cluster would not take it, C(limit_range), C(quota), C(node_size) or C(invalid); or null.
      type: str
    hpa:
      description:
        - For an HPA with a utilisation target, its C(name), and its C(replicas_before) and C(replicas_after) the
          change at the busy load. Otherwise null.
      type: dict
    notes:
      description: What to know before applying it, such as a change of QoS class or what blocks it.
      type: list
      elements: str
    backtest:
      description:
        - The C(cpu_m) and C(memory_bytes) that the history without its last C(days) would have advised, beside the
          C(cpu_busy_m) and C(memory_peak_bytes) of those days. Null with less than three days.
      type: dict
summary:
  description: How many containers have each verdict.
  returned: success
  type: dict
saving:
  description: The net amount that the changes free, without those that are blocked.
  returned: success
  type: dict
patches:
  description: The patch files of this run.
  returned: success
  type: list
  elements: str
gaps:
  description: What could not be read or checked.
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

from ..module_utils._ansible.edge import finish, optional_path
from ..module_utils._ansible.source import read_source, source_spec
from ..module_utils._ansible.usage import USAGE_EXCLUSIVE, names_cluster, read_history, usage_spec
from ..module_utils._jobs.rightsize import RIGHTSIZE_KINDS, Rightsizing, answer_rightsize
from ..module_utils._model.errors import InputError


def main() -> None:
    spec = {**source_spec(), **usage_spec(), "patch_dir": {"type": "path"}}
    module = AnsibleModule(spec, mutually_exclusive=USAGE_EXCLUSIVE, supports_check_mode=True)
    options = module.params

    def answer() -> Rightsizing:
        cluster = read_source(options, RIGHTSIZE_KINDS) if names_cluster(options) else None
        if (history := read_history(options, cluster, mean_memory=False)) is None:
            raise InputError("Set usage (a CSV file) or prometheus_url.")
        return answer_rightsize(history, cluster, optional_path(options["patch_dir"]), check_mode=module.check_mode)

    finish(module, answer)


if __name__ == "__main__":
    main()
