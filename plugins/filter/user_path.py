# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

DOCUMENTATION = r"""
name: user_path
short_description: Make a path absolute from the folder in which Ansible was started
version_added: 0.1.0
author: The headroom.k8s maintainers (!UNKNOWN)
description:
  - A module runs in its playbook's folder, which for a shipped playbook is inside the collection.
  - A value that is not text, such as an inline kubeconfig, passes unchanged, and so does an empty one.
options:
  _input:
    description: The path as the user gave it.
    type: raw
    required: true
  subfolder:
    description: A name to add below a folder's path, such as an inventory host's.
    type: str
  subfolder_before_file:
    description: A name to put between a file's folder and the file.
    type: str
"""

EXAMPLES = r"""
report_folder: "{{ 'report' | headroom.k8s.user_path(subfolder=inventory_hostname) }}"
"""

RETURN = r"""
_value:
  description: The absolute path.
  type: str
"""


def user_path(value: Any, subfolder: str = "", subfolder_before_file: str = "") -> Any:
    if not isinstance(value, str) or not value:
        return value
    path = Path(value).expanduser().absolute()
    return str(path.parent / _one_segment(subfolder_before_file) / path.name / _one_segment(subfolder))


def _one_segment(name: str) -> str:
    """Hosts named after contexts hold slashes."""
    return quote(name, safe=" @:+").replace("..", "%2E%2E")


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"user_path": user_path}
