#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: collect
short_description: Count a lab step's result from the cluster, and save it
version_added: 0.1.0
author: The headroom.k8s maintainers (!UNKNOWN)
description:
  - Waits for the cluster to converge, makes the step's test request if it has one, and saves what it counted.
  - It may be repeated once a wrong condition is fixed. It never replaces good evidence, or a person's file.
  - A written file is not a passed step; see RV(passed).
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.lab
  - headroom.k8s.lab.step
  - headroom.k8s.lab.recording
"""

EXAMPLES = r"""
- name: Count the tenants into inventory.txt
  headroom.k8s.collect:
    lab: ops
    step: tenants
    lab_dir: ~/evidence/ops

- name: Use the count
  ansible.builtin.assert:
    that: headroom_inventory.tenants == 3
"""

RETURN = r"""
passed:
  description: Whether the step passes now.
  returned: success
  type: bool
lines:
  description: The checks that fail, for M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
files:
  description: The step's files that exist.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish
from ..module_utils._ansible.labs import RECORDING, TIMEOUT, step_spec, work_on_step
from ..module_utils._labs.stepping import collect

OPTIONS = {**step_spec(), **TIMEOUT, **RECORDING}


def run(module: AnsibleModule) -> None:
    finish(module, lambda: work_on_step(module.params, module.check_mode, collect, *RECORDING))


def main() -> None:
    run(AnsibleModule(OPTIONS, supports_check_mode=True))


if __name__ == "__main__":
    main()
