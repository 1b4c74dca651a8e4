#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: capture
short_description: Wait until the cluster shows a lab step's state, and save that observation
version_added: 0.1.0
author: The headroom.k8s maintainers (!UNKNOWN)
description:
  - Saves the observation with a twin, C(STEM-origin.json), that holds its time, cluster, runtime and hash.
  - If the state does not come, it fails with the cause and saves nothing. A finished observation is never rewritten.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.lab
  - headroom.k8s.lab.step
  - headroom.k8s.lab.recording
options:
  step:
    description: The step's name, its number, or C(stepN). It is required unless O(observe=true).
    type: str
    required: false
  observe:
    description: Return the lab's current state, and write nothing. This works for every lab, and in check mode.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Record the baseline
  headroom.k8s.capture:
    lab: resources
    step: baseline
    lab_dir: ~/evidence/resources

- name: Look without recording
  headroom.k8s.capture:
    lab: resources
    lab_dir: ~/evidence/resources
    observe: true
"""

RETURN = r"""
passed:
  description: Whether the step passes now.
  returned: unless O(observe=true)
  type: bool
lines:
  description: The checks that fail or, with O(observe=true), the state; for M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
files:
  description: The step's files that exist.
  returned: unless O(observe=true)
  type: list
  elements: str
state:
  description: The C(cluster), C(runtime), C(nodes), C(namespaces), C(pods), C(quotas) and C(limit_ranges).
  returned: when O(observe=true)
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish
from ..module_utils._ansible.labs import RECORDING, TIMEOUT, read_lab, step_spec, work_on_step
from ..module_utils._labs.observing import observe
from ..module_utils._labs.stepping import capture

OPTIONS = {
    **step_spec(),
    **TIMEOUT,
    **RECORDING,
    "step": {"type": "str"},
    "observe": {"type": "bool", "default": False},
}


def run(module: AnsibleModule) -> None:
    if module.params["observe"]:
        finish(module, lambda: observe(read_lab(module.params)))
    else:
        finish(module, lambda: work_on_step(module.params, module.check_mode, capture, *RECORDING))


def main() -> None:
    run(AnsibleModule(OPTIONS, supports_check_mode=True))


if __name__ == "__main__":
    main()
