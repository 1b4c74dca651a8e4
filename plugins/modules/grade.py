#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: grade
short_description: Judge a lab's files and objects
version_added: 0.1.0
author: The headroom.k8s maintainers (!UNKNOWN)
description:
  - Reads and judges. It changes no file in O(lab_dir) and no object; admission is asked by server-side dry runs.
  - It gives the cluster up to 10 seconds for what may come right by itself, such as pods that are starting.
  - The task succeeds whatever the grade is; see RV(passed). It fails when the cluster cannot be read.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.lab
  - headroom.k8s.attributes.read_only
options:
  step:
    description: The steps to grade, each by name, number or C(stepN). The default is all of them.
    type: list
    elements: str
    default: []
  junit:
    description: Also write a JUnit report to this file, which must be outside O(lab_dir).
    type: path
"""

EXAMPLES = r"""
- name: Grade the whole lab
  headroom.k8s.grade:
    lab: ops
    lab_dir: ~/evidence/ops
    junit: ~/reports/ops.xml
  register: result
  failed_when: not result.passed
"""

RETURN = r"""
passed:
  description: Whether no check failed, and at least one step passed.
  returned: success
  type: bool
complete:
  description: Whether nothing was skipped.
  returned: success
  type: bool
checks:
  description: Each has C(step), C(name), C(status) (C(pass), C(fail), C(skipped)), C(expected), C(observed), C(hint).
  returned: success
  type: list
  elements: dict
steps:
  description: Each graded step's status, by name.
  returned: success
  type: dict
summary:
  description: How many steps passed, as a sentence.
  returned: success
  type: str
lines:
  description: The table of steps and the causes of failures, for M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish, optional_path
from ..module_utils._ansible.labs import read_lab, step_spec
from ..module_utils._labs.grading import grade

OPTIONS = {**step_spec(), "step": {"type": "list", "elements": "str", "default": []}, "junit": {"type": "path"}}


def run(module: AnsibleModule) -> None:
    tags, junit = module.params["step"], optional_path(module.params["junit"])
    finish(module, lambda: grade(read_lab(module.params), tags, junit, check_mode=module.check_mode))


def main() -> None:
    run(AnsibleModule(OPTIONS, supports_check_mode=True))


if __name__ == "__main__":
    main()
