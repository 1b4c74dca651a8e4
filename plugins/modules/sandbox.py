#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox
short_description: Run a real Kubernetes control plane with virtual nodes
version_added: 0.1.0
author: The headroom.k8s maintainers (!UNKNOWN)
description:
  - Runs etcd, kube-apiserver, kube-scheduler and kube-controller-manager as the current user, on loopback only.
  - Admission, quotas, scheduling and autoscaling are real. The nodes are virtual, so no container runs.
  - The programs are installed from conda-forge into the user's cache on first use.
extends_documentation_fragment:
  - headroom.k8s.attributes
requirements: [cryptography, msgspec, py-rattler, PyYAML]
options:
  dir:
    description:
      - The sandbox's own folder. It must be new, empty, or a sandbox already.
      - The default is C(headroom/sandboxes/default) under E(XDG_STATE_HOME), which is usually C(~/.local/state).
    type: path
    aliases: [sandbox_dir]
  state:
    description: V(stopped) keeps the cluster's objects for the next start. V(absent) deletes them.
    type: str
    choices: [started, stopped, absent]
    default: started
    aliases: [sandbox_state]
  bin_dir:
    description:
      - A folder with etcd, kube-apiserver, kube-scheduler, kube-controller-manager and kubectl.
      - Nothing is then downloaded. A sandbox remembers the folder.
    type: path
    aliases: [sandbox_bin_dir]
  all:
    description: With O(state=stopped), stop every sandbox that this user started.
    type: bool
    default: false
    aliases: [sandbox_all]
  nodes:
    description:
      - Groups of alike virtual nodes. Nodes that an earlier list declared and this one does not are deleted.
      - When omitted, a sandbox keeps its nodes, and a new one gets three.
    type: list
    elements: dict
    aliases: [sandbox_nodes]
    suboptions:
      count:
        description: How many nodes, named C(PREFIX-1), C(PREFIX-2) and so on.
        type: int
        default: 1
      prefix:
        description: The start of their names.
        type: str
        default: node
      names:
        description: Their names, in place of O(nodes[].count) and O(nodes[].prefix).
        type: list
        elements: str
        default: []
      cpu:
        description: Allocatable CPU of each.
        type: str
        default: "8"
      memory:
        description: Allocatable memory of each.
        type: str
        default: 32Gi
      pods:
        description: Pod slots of each.
        type: int
        default: 110
      resources:
        description: Further allocatable resources, such as C(nvidia.com/gpu).
        type: dict
        default: {}
      labels:
        description: Labels of each.
        type: dict
        default: {}
      system_cpu:
        description: Puts one static pod with this CPU request on each node, in C(kube-system).
        type: str
      taints:
        description: Taints of each.
        type: list
        elements: dict
        default: []
        suboptions:
          key:
            description: The taint's key.
            type: str
            required: true
          value:
            description: The taint's value.
            type: str
            default: ""
          effect:
            description: The taint's effect.
            type: str
            choices: [NoSchedule, PreferNoSchedule, NoExecute]
            default: NoSchedule
"""

EXAMPLES = r"""
- name: Start a sandbox with three plain nodes and one GPU node
  headroom.k8s.sandbox:
    dir: ~/sandboxes/gpu
    nodes:
      - count: 3
      - prefix: gpu
        resources: {nvidia.com/gpu: 4}
        taints: [{key: nvidia.com/gpu}]
  register: sandbox

- name: Use it
  kubernetes.core.k8s_info:
    kubeconfig: "{{ sandbox.kubeconfig }}"
    kind: Node

- name: Remove it
  headroom.k8s.sandbox:
    dir: ~/sandboxes/gpu
    state: absent
"""

RETURN = r"""
lines:
  description: What happened and how to use the sandbox, for M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
running:
  description: Whether the sandbox runs. In check mode, false for one that would have to be started.
  returned: when O(state=started)
  type: bool
dir:
  description: The sandbox's folder.
  returned: when O(state=started)
  type: str
kubeconfig:
  description: The administrator's kubeconfig.
  returned: when O(state=started)
  type: str
kubectl:
  description: A kubectl of the server's version.
  returned: when O(state=started)
  type: str
nodes:
  description: The names of the declared nodes.
  returned: when O(state=started)
  type: list
  elements: str
stopped:
  description: The folders of the sandboxes that were running.
  returned: when O(all=true)
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish, optional_path
from ..module_utils._sandbox.request import carry_out

TAINT = {
    "key": {"type": "str", "required": True, "no_log": False},
    "value": {"type": "str", "default": ""},
    "effect": {"type": "str", "choices": ["NoSchedule", "PreferNoSchedule", "NoExecute"], "default": "NoSchedule"},
}
NODE_GROUP = {
    "count": {"type": "int", "default": 1},
    "prefix": {"type": "str", "default": "node"},
    "names": {"type": "list", "elements": "str", "default": []},
    "cpu": {"type": "str", "default": "8"},
    "memory": {"type": "str", "default": "32Gi"},
    "pods": {"type": "int", "default": 110},
    "resources": {"type": "dict", "default": {}},
    "labels": {"type": "dict", "default": {}},
    "system_cpu": {"type": "str"},
    "taints": {"type": "list", "elements": "dict", "default": [], "options": TAINT},
}
OPTIONS = {
    "dir": {"type": "path", "aliases": ["sandbox_dir"]},
    "state": {
        "type": "str",
        "choices": ["started", "stopped", "absent"],
        "default": "started",
        "aliases": ["sandbox_state"],
    },
    "bin_dir": {"type": "path", "aliases": ["sandbox_bin_dir"]},
    "all": {"type": "bool", "default": False, "aliases": ["sandbox_all"]},
    "nodes": {"type": "list", "elements": "dict", "options": NODE_GROUP, "aliases": ["sandbox_nodes"]},
}


def main() -> None:
    module = AnsibleModule(OPTIONS, supports_check_mode=True)
    params = module.params
    finish(
        module,
        lambda: carry_out(
            params["state"],
            optional_path(params["dir"]),
            every=params["all"],
            nodes=params["nodes"],
            bin_dir=optional_path(params["bin_dir"]),
            check_mode=module.check_mode,
        ),
    )


if __name__ == "__main__":
    main()
