#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_report
short_description: Write the summary across several clusters' reports
version_added: 0.1.0
description:
  - Writes C(index.html), C(fleet.json) and C(fleet.csv) from the results of M(headroom.k8s.report).
  - A cluster that gave no report is listed with its error, and is in no total.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - headroom.k8s.attributes
options:
  reports:
    description: Each cluster's name, with the registered result of its report, failed or not.
    type: dict
    required: true
  report_dir:
    description: The folder for the files. The page links to the clusters' pages by relative paths.
    type: path
    required: true
"""

EXAMPLES = r"""
- name: Report on one cluster
  headroom.k8s.report:
    report_dir: report/production
  register: production

- name: Summarise the clusters
  headroom.k8s.fleet_report:
    report_dir: report
    reports:
      production: "{{ production }}"
"""

RETURN = r"""
html:
  description: The page's path.
  returned: success
  type: str
clusters:
  description: Each cluster's status, which is C(ok), C(unreachable) or C(failed).
  returned: success
  type: dict
totals:
  description: The sums over the clusters that have each figure.
  returned: success
  type: dict
lines:
  description: The outcome for people, to print with M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish
from ..module_utils._jobs.report.fleet import write_fleet


def main() -> None:
    spec = {"reports": {"type": "dict", "required": True}, "report_dir": {"type": "path", "required": True}}
    module = AnsibleModule(spec, supports_check_mode=True)
    reports, folder = module.params["reports"], Path(module.params["report_dir"])
    finish(module, lambda: write_fleet(reports, folder, check_mode=module.check_mode))


if __name__ == "__main__":
    main()
