#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: act
short_description: Send a lab step's request, from the learner's input file
version_added: 0.1.0
author: The headroom.k8s maintainers (!UNKNOWN)
description:
  - Checks the step's input files, records its intent, sends its requests, and stores the API server's status and body
    in C(action-N.json).
  - A finished action is not sent again. A step that only applies manifests is sent again when they have changed.
  - An object that the action should have made, but has no record of, is not adopted. The task says how to go on.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.lab
  - headroom.k8s.lab.step
options:
  solve:
    description: First write the input files that are missing, and complete a starter that nobody has touched.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Request the oversized pod
  headroom.k8s.act:
    lab: resources
    step: unschedulable
    lab_dir: ~/evidence/resources
"""

RETURN = r"""
sent:
  description: Whether the action ran in this task.
  returned: success
  type: bool
status:
  description: The HTTP status of the action's last request, or null.
  returned: success
  type: int
body:
  description: That request's answer, without env values, commands and annotations; or null.
  returned: success
  type: dict
files:
  description: The step's files that exist.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish
from ..module_utils._ansible.labs import TIMEOUT, step_spec, work_on_step
from ..module_utils._labs.stepping import act

OPTIONS = {**step_spec(), **TIMEOUT, "solve": {"type": "bool", "default": False}}


def run(module: AnsibleModule) -> None:
    finish(module, lambda: work_on_step(module.params, module.check_mode, act, "solve"))


def main() -> None:
    run(AnsibleModule(OPTIONS, supports_check_mode=True))


if __name__ == "__main__":
    main()
