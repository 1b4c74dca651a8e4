"""Running the collection as users do, and its modules in-process."""

import importlib
import io
import json
import os
import re
import subprocess
import tempfile
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path

from ansible.module_utils.common.warnings import _global_warnings
from ansible.module_utils.testing import patch_module_args

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT = 900


@dataclass
class Run:
    returncode: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def changed(self):
        """The recap's count of changed tasks, over all hosts."""
        counts = re.findall(r"ok=\d+ +changed=(\d+)", self.stdout)
        assert counts, self.output
        return sum(map(int, counts))


def run(command, *, cwd, env=None, check=True):
    environment = {**os.environ, "NO_COLOR": "1", **{name: str(value) for name, value in (env or {}).items()}}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, input="", capture_output=True, text=True, timeout=TIMEOUT
    )
    result = Run(done.returncode, done.stdout, done.stderr)
    assert not check or result.returncode == 0, result.output
    return result


def run_playbook(name, *args, cwd=None, extra_vars=None, env=None, check=True, prefix=()):
    """`name` is a shipped playbook's short name, or a file. Without `cwd`, it runs in a folder that is thrown away."""
    playbook = name if re.search(r"[./]", str(name)) else f"headroom.k8s.{name}"
    variables = ["--extra-vars", json.dumps(extra_vars, default=str)] if extra_vars else []
    with tempfile.TemporaryDirectory() as scratch:
        command = [*prefix, "ansible-playbook", playbook, *args, *variables]
        return run(
            command, cwd=cwd or scratch, env={"ANSIBLE_CONFIG": ROOT / "ansible.cfg", **(env or {})}, check=check
        )


def run_module(name, args, *, check_mode=False, diff=False):
    """The module's result; a failure has `failed` and `msg`."""
    module = importlib.import_module(f"ansible_collections.headroom.k8s.plugins.modules.{name}")
    internal = {"_ansible_check_mode": check_mode, "_ansible_diff": diff, "_ansible_module_name": name}
    arguments = json.loads(json.dumps({**args, **internal}, default=str))
    _global_warnings.clear()  # or those of an earlier run would be in this result
    with patch_module_args(arguments), redirect_stdout(io.StringIO()) as output, suppress(SystemExit):
        module.main()
    return json.loads(output.getvalue())


def run_molecule(scenario, *, env=None):
    """`molecule test`, with its own temporary folders. The scenario finds one in MOLECULE_EPHEMERAL_DIRECTORY."""
    with tempfile.TemporaryDirectory() as scratch:
        private = {
            "MOLECULE_EPHEMERAL_DIRECTORY": Path(scratch, "scenario"),
            "ANSIBLE_HOME": Path(scratch, "ansible"),
            "XDG_STATE_HOME": Path(scratch, "state"),
        }
        try:
            return run(["molecule", "test", "--scenario-name", scenario], cwd=ROOT, env={**private, **(env or {})})
        finally:
            if any(Path(scratch, "state").glob("headroom/started/*")):
                run_playbook("sandbox", extra_vars={"sandbox_state": "stopped", "sandbox_all": True}, env=private)
