#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: snapshot
short_description: Save what this collection reads of a cluster to one file
version_added: 0.1.0
description:
  - The file stands in for the cluster in every C(_info) module, and wherever a module only plans.
  - It holds no Secret, ConfigMap, env value or command, and only the annotations that the rules need.
    Only its owner may read it.
  - With O(snapshot), it turns a kubectl dump into such a file.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.cluster
  - headroom.k8s.attributes
options:
  dest:
    description: The file to write. A snapshot holds its time, so a later one of the same cluster is a change.
    type: path
    required: true
  namespace:
    description: What to read when rights do not reach across the cluster. By default the context's namespace.
    type: str
"""

EXAMPLES = r"""
- name: Keep the state of the incident
  headroom.k8s.snapshot:
    dest: incident.json
"""

RETURN = r"""
path:
  description: The file.
  returned: success
  type: str
counts:
  description: The number of objects of each kind. A kind that could not be read is left out.
  returned: success
  type: dict
gaps:
  description: The kinds that could not be seen whole, each with C(kind), C(cause) and C(detail).
  returned: success
  type: list
  elements: dict
cause:
  description: C(unreachable).
  returned: when the API server gives no answer
  type: str
lines:
  description: A summary for people, to print with M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish
from ..module_utils._ansible.source import read_source, source_spec
from ..module_utils._jobs.snapshot import save_snapshot
from ..module_utils._model.kinds import ALL_KINDS


def main() -> None:
    spec = {**source_spec(), "dest": {"type": "path", "required": True}, "namespace": {"type": "str"}}
    module = AnsibleModule(spec, supports_check_mode=True)
    options = module.params

    def job() -> object:
        cluster = read_source(options, ALL_KINDS, [options["namespace"]] if options["namespace"] else [])
        return save_snapshot(cluster, Path(options["dest"]), check_mode=module.check_mode)

    finish(module, job)


if __name__ == "__main__":
    main()
