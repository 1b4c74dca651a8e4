# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  snapshot:
    description:
      - Read this in place of a live cluster. It is a file from M(headroom.k8s.snapshot), a
        C(kubectl get -o json) or C(-o yaml) dump, plain manifests, or a folder of these.
      - A quota without C(status) has its use derived from the pods.
    type: path
  tenant_label:
    description: A pod's tenant is this label of its own, else of its namespace, else the namespace's name.
    type: str
    default: platform.labhub.io/tenant
requirements:
  - kubernetes
  - msgspec
  - PyYAML
"""
