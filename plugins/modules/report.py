#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: report
short_description: Write one page that says what to do now, by tenant, with JSON and CSV beside it
version_added: 0.1.0
description:
  - Reads the cluster once and answers capacity, node saturation, triage, right-sizing, cost, autoscaling and placement.
  - The page is one file with no script and no network use. It leaves out, and names, what it has no data for.
  - The cluster is not changed. The rows go into the files, and only a summary is returned.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.cluster
  - headroom.k8s.usage
  - headroom.k8s.cost
  - headroom.k8s.attributes
options:
  report_dir:
    description: The folder for C(report.html), C(report.json) and the CSV files.
    type: path
    required: true
  title:
    description: The page's heading.
    type: str
    default: Cluster report
  simulated:
    description: Labels the page as made-up data.
    type: bool
    default: false
  pool_label:
    description: The node label whose values are the node pools.
    type: str
  patch_dir:
    description: A folder for the right-sizing patches, as in M(headroom.k8s.rightsize_info).
    type: path
"""

EXAMPLES = r"""
- name: Write the report, with a bill to split
  headroom.k8s.report:
    report_dir: report
    title: Production
    total_cost: 12000
"""

RETURN = r"""
html:
  description: The page's path.
  returned: success
  type: str
json:
  description: The path of the file that holds every section whole.
  returned: success
  type: str
files:
  description: All the report's files.
  returned: success
  type: list
  elements: str
summary:
  description: The headline figures, the C(first_actions), and the sections C(left_out) with their reasons.
  returned: success
  type: dict
cause:
  description: C(unreachable).
  returned: when the API server gives no answer
  type: str
lines:
  description: The outcome for people, to print with M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish
from ..module_utils._ansible.report import report_spec, run_report
from ..module_utils._ansible.usage import USAGE_EXCLUSIVE


def main() -> None:
    module = AnsibleModule(report_spec(), mutually_exclusive=USAGE_EXCLUSIVE, supports_check_mode=True)
    finish(module, lambda: run_report(module.params, check_mode=module.check_mode))


if __name__ == "__main__":
    main()
