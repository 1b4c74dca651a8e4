#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: lab_plan
short_description: Begin a lab run, and say which steps it must take
version_added: 0.1.0
author: The headroom.k8s maintainers (!UNKNOWN)
description:
  - The first task of every lab playbook. It checks that O(lab_dir) belongs to this lab and this cluster, starts the
    sandbox, makes the lab's set-up, and returns the chosen steps with the earlier ones that are missing.
  - An earlier step that is there but wrong fails the task, and so does an unknown tag.
extends_documentation_fragment:
  - headroom.k8s.lab
attributes:
  check_mode:
    description: Changes nothing.
    details: The modes C(grade) and C(observe) work as usual. The others plan nothing.
    support: partial
options:
  mode:
    description: What happens to the chosen steps. V(grade) and V(observe) start and change nothing.
    type: str
    choices: [solve, prepare, submit, grade, observe]
    default: solve
  tags:
    description: The chosen steps, as in C(ansible_run_tags).
    type: list
    elements: str
    default: [all]
  skip_tags:
    description: Steps that are not chosen, as in C(ansible_skip_tags).
    type: list
    elements: str
    default: []
  kubeconfig:
    description: Use this file's current cluster in place of a sandbox.
    type: path
  sandbox_dir:
    description: The sandbox's folder. The default is C(headroom/sandboxes/LAB) under E(XDG_STATE_HOME).
    type: path
  sandbox_name:
    description: Added to the name of the sandbox's folder, so that each host of an inventory has its own.
    type: str
  sandbox_bin_dir:
    description: A folder with the control plane's programs, as for M(headroom.k8s.sandbox).
    type: path
  reset:
    description: First remove the lab's objects and move O(lab_dir) aside, whole.
    type: bool
    default: false
  state:
    description: V(absent) removes what the lab made in the cluster, and keeps the evidence.
    type: str
    choices: [present, absent]
    default: present
  image:
    description: The image of the lab's pods, pinned by digest. O(lab_dir) remembers it; at first it is a busybox.
    type: str
  image_pull_policy:
    description: Their pull policy. O(lab_dir) remembers it; at first it is V(Always).
    type: str
    choices: [Always, IfNotPresent, Never]
  timeout:
    description: How many seconds to wait for the cluster to converge.
    type: float
    default: 60
"""

EXAMPLES = r"""
- name: Plan the triage step
  headroom.k8s.lab_plan:
    lab: ops
    lab_dir: ~/evidence/ops
    tags: [triage]
  register: lab_plan
"""

RETURN = r"""
steps:
  description: The steps to take, by name. Each says whether to C(solve) and C(act), and has C(objects_missing).
  returned: success
  type: dict
recorder:
  description: The module that records this lab's steps, C(collect) or C(capture).
  returned: success
  type: str
graded:
  description: The steps to grade afterwards.
  returned: success
  type: list
  elements: str
observe:
  description: Whether to show the lab's state.
  returned: success
  type: bool
kubeconfig:
  description: The cluster's kubeconfig.
  returned: success
  type: str
image:
  description: The C(name) and C(pull_policy) for the lab's pods, when there are steps to take.
  returned: success
  type: dict
environment:
  description: The C(K8S_AUTH_*) variables that are set, made empty, for tasks that would otherwise obey them.
  returned: success
  type: dict
lines:
  description: How to reach the sandbox and, for V(prepare), the task; for M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish, optional_path
from ..module_utils._ansible.labs import TIMEOUT, lab_dir_of, lab_spec
from ..module_utils._labs.catalog import lab_named
from ..module_utils._labs.planning import Request, plan

PATHS = ("kubeconfig", "sandbox_dir", "sandbox_bin_dir")
OPTIONS = {
    **lab_spec(),
    **TIMEOUT,
    **{name: {"type": "path"} for name in PATHS},
    "mode": {"type": "str", "choices": ["solve", "prepare", "submit", "grade", "observe"], "default": "solve"},
    "tags": {"type": "list", "elements": "str", "default": ["all"]},
    "skip_tags": {"type": "list", "elements": "str", "default": []},
    "sandbox_name": {"type": "str"},
    "reset": {"type": "bool", "default": False},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "image": {"type": "str"},
    "image_pull_policy": {"type": "str", "choices": ["Always", "IfNotPresent", "Never"]},
}


def run(module: AnsibleModule) -> None:
    options = {**module.params, **{name: optional_path(module.params[name]) for name in PATHS}}
    options["lab_dir"] = lab_dir_of(options)
    lab = options.pop("lab")
    finish(module, lambda: plan(lab_named(lab), Request(**options), check_mode=module.check_mode))


def main() -> None:
    run(AnsibleModule(OPTIONS, supports_check_mode=True))


if __name__ == "__main__":
    main()
