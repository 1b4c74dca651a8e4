"""What a learner is told to do next."""

from __future__ import annotations

import json
import re
import shlex
import shutil
import sys
import textwrap
from pathlib import Path
from typing import Any

from .judging import lack_of
from .lab import Step
from .view import View


def task_lines(view: View, step: Step, next_command: str) -> list[str]:
    label = view.lab.label(step)
    if reason := lack_of(view, step):
        return [f"{label} is skipped: {reason}"]
    lines = [f"{label}: {step.title}", "", *_wrapped(step.task), "", *_wrapped(f"Hint: {step.hint}")]
    return [*lines, "", f"Your files go in {view.folder.path}. Then run:", next_command]


def playbook_command(playbook: str, variables: dict[str, Any]) -> str:
    """Ansible splits key=value at spaces, so other values go as JSON."""
    given = {name: str(value) for name, value in variables.items() if value}
    options = [
        f"{name}={value}" if re.fullmatch(r"[\w./-]+", value) else shlex.quote(json.dumps({name: value}))
        for name, value in given.items()
    ]
    return f"{_ansible_playbook()} headroom.k8s.{playbook} -e " + " -e ".join(options)


def _ansible_playbook() -> str:
    """By its path where the name would not find it, as in a virtual environment that is not activated."""
    ours = Path(sys.executable).with_name("ansible-playbook")
    found = shutil.which(ours.name)
    return shlex.quote(str(ours)) if ours.exists() and not (found and ours.samefile(found)) else ours.name


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 100, break_long_words=False, break_on_hyphens=False)
