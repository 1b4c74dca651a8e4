#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: recover
short_description: Get a workload's pods placed by a platform-side change, and undo it if they are not
version_added: 0.1.0
description:
  - Only plans, unless O(apply=true). It then labels or uncordons nodes or raises quotas, and waits for the real
    scheduler. If the pods stay unplaced, someone edits the workload meanwhile, or the run is interrupted, it undoes its
    change and fails.
  - It never changes a workload's spec. To wake a controller that a quota had refused, it sets the annotation
    C(headroom.k8s/retry) on the ReplicaSet, StatefulSet, DaemonSet or Job, and takes it off again.
  - What a node autoscaler, Argo CD, Flux, Helm or the tenants role manages is left alone.
  - With O(apply=true), a workload without findings is no change, and one without an applicable remedy is a failure.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.cluster
  - headroom.k8s.attributes
options:
  namespace:
    description: The workload's namespace.
    type: str
    required: true
  kind:
    description: Its kind, as in a finding or as kubectl spells it. A pod or a ReplicaSet stands for its top owner.
    type: str
    default: Deployment
  name:
    description: Its name.
    type: str
    required: true
  apply:
    description: Make the change. It needs a live cluster.
    type: bool
    default: false
  remedy:
    description: The C(id) of the remedy to apply, or its number from 1. Needed when the plan has several.
    type: str
  timeout:
    description: How many seconds the pods get to be placed before the change is undone.
    type: int
    default: 60
"""

EXAMPLES = r"""
- name: Plan the recovery of a Deployment
  headroom.k8s.recover:
    namespace: tenant-red
    kind: Deployment
    name: ledger
  register: recovery

- name: Apply the first remedy
  headroom.k8s.recover:
    namespace: tenant-red
    kind: Deployment
    name: ledger
    apply: true
    remedy: "{{ recovery.plan[0].id }}"
  when: recovery.plan | length > 0
"""

RETURN = r"""
findings:
  description: The workload's findings before any change, as M(headroom.k8s.triage_info) gives them.
  returned: success
  type: list
  elements: dict
plan:
  description: The remedies. In the model, each of them alone gives every waiting pod a node.
  returned: success
  type: list
  elements: dict
  contains:
    id:
      description: C(label_nodes), C(uncordon), C(raise_quota), C(add_nodes) or C(retry), or several joined by C(+).
      type: str
    summary: {description: The remedy in a sentence., type: str}
    applicable: {description: Whether this module may apply it., type: bool}
    places: {description: How many pods it places., type: int}
    changes:
      description:
        - The merge patches, each with C(kind), C(namespace), C(name), C(uid), C(patch) and C(undo).
        - C(command) is the same change for kubectl, or null where C(managed_by) names a tool and the patch is for git.
      type: list
      elements: dict
    new_nodes:
      description: Nodes to add, each with C(count), C(allocatable), C(labels), and the node that they are C(like).
      type: list
      elements: dict
    quota_increases:
      description: Each with C(quota), C(resource), C(hard), C(needed), C(overcommit_before) and C(overcommit_after).
      type: list
      elements: dict
    cautions: {description: What the model cannot know., type: list, elements: str}
applied:
  description: The C(id) of the remedy that was applied, or null.
  returned: success
  type: str
before:
  description: The pods that were C(wanted), C(placed), C(ready), C(pending) and C(missing), and their C(nodes).
  returned: success
  type: dict
after:
  description: The same afterwards. Null while it only plans.
  returned: success
  type: dict
undone:
  description: Whether everything is as it was.
  returned: when an applied remedy failed
  type: bool
lines:
  description: The plan and its outcome for people, to print with M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish
from ..module_utils._ansible.source import read_source, source_spec
from ..module_utils._io.connection import connect_with
from ..module_utils._jobs.recover import Recovery, plan_recovery, recover
from ..module_utils._model.cluster import Owner
from ..module_utils._model.errors import InputError
from ..module_utils._rules.triage.triage import TRIAGE_KINDS

OPTIONS: dict[str, dict[str, Any]] = {
    "namespace": {"type": "str", "required": True},
    "kind": {"type": "str", "default": "Deployment"},
    "name": {"type": "str", "required": True},
    "apply": {"type": "bool", "default": False},
    "remedy": {"type": "str"},
    "timeout": {"type": "int", "default": 60},
}


def main() -> None:
    module = AnsibleModule({**source_spec(), **OPTIONS}, supports_check_mode=True)
    options = module.params
    owner = Owner(options["namespace"], options["kind"], options["name"])

    def job() -> Recovery:
        if not options["apply"]:
            return plan_recovery(read_source(options, TRIAGE_KINDS, [owner.namespace]), owner)
        if options["snapshot"]:
            raise InputError("A snapshot can be planned on, not changed. Leave out `snapshot` or `apply`.")
        api, remedy, label = connect_with(options), options["remedy"] or None, options["tenant_label"]
        return recover(api, owner, remedy, options["timeout"], tenant_label=label, check_mode=module.check_mode)

    finish(module, job)


if __name__ == "__main__":
    main()
