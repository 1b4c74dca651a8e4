#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: show
short_description: Print a result's readable lines
version_added: 0.1.0
description:
  - Prints the C(lines) that this collection's modules return, without the quoting and folding of
    M(ansible.builtin.debug). It runs on the controller.
author: The headroom.k8s maintainers (!UNKNOWN)
extends_documentation_fragment:
  - headroom.k8s.attributes.read_only
options:
  lines:
    description: The text, one item a line.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Print two aligned lines
  headroom.k8s.show:
    lines:
      - TENANT  PODS
      - red     3
"""

RETURN = r"""
lines:
  description: What was printed.
  returned: always
  type: list
  elements: str
"""
