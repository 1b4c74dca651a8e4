# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  lab:
    description: The lab.
    type: str
    required: true
    choices: [ops, capacity, resources, scaling]
  lab_dir:
    description:
      - The folder of the learner's files and the evidence. It remembers its lab and its cluster, and a mismatch fails.
      - The default is C(evidence/LAB) under the current folder.
    type: path
notes:
  - A lab uses the cluster that the task names, or else the one that O(lab_dir) remembers; never ambient credentials.
  - Each evidence file is also returned as a fact, C(headroom_STEM), with C(_) for C(-).
requirements:
  - kubernetes
  - msgspec
  - PyYAML
"""

    STEP = r"""
options:
  step:
    description: The step's name, its number, or C(stepN).
    type: str
    required: true
  timeout:
    description: How many seconds to wait for the cluster to converge.
    type: float
    default: 60
attributes:
  check_mode:
    description: Changes nothing.
    details: Work on a step is skipped, because evidence must be real.
    support: partial
"""

    RECORDING = r"""
options:
  solve:
    description:
      - Write the step's counted answer, such as C(triage.txt), unless a person has written or edited that file.
      - With V(false), no answer is ever written.
    type: bool
    default: true
  must_pass:
    description: Fail, with the causes, when the step does not pass afterwards.
    type: bool
    default: false
"""
