"""A lab on a test's cluster, driven through its playbook or, much faster, through its modules in-process."""

import json
from contextlib import contextmanager

from support.running import run_module, run_playbook

WATCHED = "namespaces,pods,deployments,resourcequotas,limitranges,roles,rolebindings,serviceaccounts"


class LabRun:
    def __init__(self, name, cluster, folder):
        self.name, self.cluster, self.dir = name, cluster, folder

    def module(self, module, **options):
        given = {"lab": self.name, "lab_dir": self.dir, "kubeconfig": self.cluster.kubeconfig, **options}
        return run_module(module, {name: value for name, value in given.items() if value is not None})

    def playbook(self, mode="solve", *tags, check=True, env=None, **variables):
        given = {"lab_mode": mode, "lab_dir": self.dir, "lab_kubeconfig": self.cluster.kubeconfig, **variables}
        arguments = ["--tags", ",".join(tags)] if tags else []
        return run_playbook(f"lab_{self.name}", *arguments, extra_vars=given, check=check, env=env)

    def attempt(self, mode, *tags, **options):
        """The playbook's plan and steps. Returns the first failure's message, or None."""
        plan = self.module("lab_plan", mode=mode, tags=list(tags) or None, **options)
        if plan.get("failed"):
            return plan["msg"]
        for step, how in plan["steps"].items():
            result = self.module("act", step=step, solve=how["solve"])
            if not result.get("failed"):
                result = self.module(plan["recorder"], step=step, solve=how["solve"], must_pass=True)
            if result.get("failed"):
                return result["msg"]
        return None

    def run(self, mode, *tags, **options):
        failure = self.attempt(mode, *tags, **options)
        assert failure is None, failure

    def grade(self, *steps):
        result = self.module("grade", step=list(steps))
        assert not result.get("failed"), result["msg"]
        return result

    def causes(self, *steps):
        """The failed checks as text; empty when the steps pass."""
        failed = [check for check in self.grade(*steps)["checks"] if check["status"] == "fail"]
        return "\n".join(f"{check['name']}: {check['observed']} ({check['hint']})" for check in failed)

    def read(self, file):
        text = (self.dir / file).read_text()
        return json.loads(text) if file.endswith(".json") else text

    def write(self, file, content):
        self.dir.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        (self.dir / file).write_bytes(text.encode())
        return self.dir / file

    @contextmanager
    def edited(self, file, content):
        """The file has this content, or with None is gone, until the block ends."""
        path = self.dir / file
        before = path.read_bytes()
        try:
            yield path.unlink() if content is None else self.write(file, content)
        finally:
            path.write_bytes(before)

    def files(self):
        return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in self.dir.iterdir()}

    def objects(self):
        """Each object's identity and wanted state. Statuses are the controllers' business."""
        items = self.cluster.get(WATCHED, "--all-namespaces")["items"]
        return {item["metadata"]["uid"]: (item["metadata"].get("labels"), item.get("spec")) for item in items}
