"""From the chosen tags and the mode to the steps that a run must take."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .._io.api import Api
from .._io.connection import connect
from .._io.transport import UnreachableError
from .._model.errors import HeadroomError, InputError
from .._model.libraries import Record
from .._sandbox.folder import default_dir, load
from .catalog import lab_named
from .checks import Status, explain, status_of
from .folder import Folder, Memory, recall
from .judging import lack_of, step_checks
from .lab import Lab, Step
from .opening import Link, check_image, exclusively, identity, other_cluster, reading, recall_for, writing
from .prompts import playbook_command, task_lines
from .removal import Removal, check_movable, move_aside, unrecorded_lines
from .stepping import all_facts, labelled_nodes, note_objects, set_up
from .view import View

READ_ONLY_MODES = ("grade", "observe")


class Request(Record, frozen=True):
    lab_dir: Path
    mode: str
    tags: list[str]
    skip_tags: list[str]
    kubeconfig: Path | None
    sandbox_dir: Path | None
    sandbox_name: str | None
    sandbox_bin_dir: Path | None
    reset: bool
    state: str
    image: str | None
    image_pull_policy: str | None
    timeout: float


def plan(lab: Lab, request: Request, *, check_mode: bool) -> dict[str, Any]:
    run = _Run(lab, request)
    if request.mode in READ_ONLY_MODES:
        run.look()
    elif check_mode:
        run.lines.append("A lab does nothing in check mode. lab_mode=grade and lab_mode=observe change nothing.")
    elif request.state == "absent":
        run.remove()
    else:
        run.work()
    return {
        "changed": run.changed,
        "steps": run.steps,
        "recorder": lab.recorder,
        "graded": run.graded,
        "observe": run.observe,
        "kubeconfig": run.kubeconfig,
        "image": run.image,
        "environment": {name: "" for name in os.environ if name.startswith("K8S_AUTH_")},
        "lines": run.lines,
        "ansible_facts": run.facts,
    }


class _Run:
    def __init__(self, lab: Lab, request: Request) -> None:
        self.lab, self.request, self.path = lab, request, request.lab_dir
        self.chosen = lab.chosen(request.tags, request.skip_tags)
        check_image(request.image)
        if request.mode in READ_ONLY_MODES and (request.reset or request.state == "absent"):
            raise InputError(f"lab_mode={request.mode} changes nothing, so it cannot reset or remove a lab.")
        self.sandbox = (request.sandbox_dir or default_dir(lab.name)).resolve()
        if request.sandbox_name:
            self.sandbox = self.sandbox.with_name(f"{self.sandbox.name}-{quote(request.sandbox_name, safe='')}")
        self.kubeconfig = request.kubeconfig or self.sandbox / "kubeconfig"
        self.changed = self.observe = False
        self.steps: dict[str, dict[str, bool]] = {}
        self.graded: list[str] = []
        self.image: dict[str, str] = {}
        self.facts: dict[str, Any] = {}
        self.lines: list[str] = []

    def look(self) -> None:
        self._check_sandbox(recall_for(self.lab, self.path))
        if not self._has_cluster():
            message = f"The {self.lab.name} lab has not begun. Begin with:\n{self._command('prepare', self.chosen[0])}"
            if self.request.mode == "grade":
                raise InputError(f"There is nothing to grade. {message}")
            self.lines += message.splitlines()
            return
        try:
            reading(self.lab, self.path, connect(self.kubeconfig))
        except UnreachableError as error:
            if self.request.kubeconfig:
                raise
            start = playbook_command("sandbox", {"sandbox_dir": self.sandbox})
            raise HeadroomError(
                f"{error}\nlab_mode={self.request.mode} starts nothing. To start the sandbox: {start}"
            ) from error
        self.observe = self.request.mode == "observe"
        self.graded = [] if self.observe else [step.name for step in self.chosen]

    def remove(self) -> None:
        if self.request.reset:
            raise InputError("lab_reset begins a lab again and lab_state=absent removes it. Choose one.")
        memory = recall_for(self.lab, self.path)
        if not memory:
            self.lines.append(f"{self.path} records no lab, so there is nothing to remove.")
            return
        self._check_sandbox(memory)
        with writing(self.lab, self.path, Link(self._reach())) as view:
            self.lines += self._take_away(view.api, view.folder.memory)
            view.folder.remember(removed=True)
            self.changed |= view.folder.changed
        self.lines.append(f"The evidence stays in {self.path}.")

    def work(self) -> None:
        request = self.request
        resetting = request.reset and recall(self.path) is not None
        if resetting:
            check_movable(self.path, self.kubeconfig)
        else:
            self._check_sandbox(recall_for(self.lab, self.path))
        api = self._reach()
        if resetting:
            self._reset(api)
        with writing(self.lab, self.path, Link(api, str(self.kubeconfig))) as view:
            memory = view.folder.memory
            image, pull_policy = request.image or memory.image, request.image_pull_policy or memory.pull_policy
            view.folder.remember(image=image, pull_policy=pull_policy)
            set_up(view, request.timeout)
            self._choose(view.again())
            self.image = view.image._asdict()
            self.facts = all_facts(view)
            self.changed |= view.folder.changed

    def _choose(self, view: View) -> None:
        chosen, task = self.chosen, []
        if self.request.mode == "prepare":
            unfinished = (step for step in chosen if _status(view, step) not in ("pass", "skipped"))
            if not (first := next(unfinished, None) if len(chosen) > 1 else chosen[0]):
                self.lines.append("No step is left to do. To begin again, add lab_reset=true.")
                return
            chosen, task = [first], task_lines(view, first, self._command("submit", first))
        needed = [earlier for step in chosen for earlier in self.lab.before(step) if earlier not in chosen]
        if self.request.mode == "prepare":
            chosen = []
        self.graded = [step.name for step in chosen]
        for step in self.lab.steps:
            if (step not in needed and step not in chosen) or lack_of(view, step):
                continue
            if step in needed and not self._must_be_filled(view, step):
                continue
            self.steps[step.name] = {
                "solve": step in needed or self.request.mode == "solve",
                "act": bool(step.act or step.inputs),
                "objects_missing": _objects_missing(view, step),
            }
        if filled := [step.name for step in self.lab.steps if step in needed and step.name in self.steps]:
            self.lines += [f"Earlier steps were unfinished, so this run solves them: {', '.join(filled)}.", ""]
        self.lines += task

    def _must_be_filled(self, view: View, step: Step) -> bool:
        checks = step_checks(view, step)
        status = status_of(checks)
        if status == "wrong":
            headline = f"{self.lab.label(step)} comes first, and is there but wrong."
            again = ["Correct it, then run:", self._command("submit", step)]
            raise HeadroomError("\n".join([headline, *explain(checks), *again]), changed=self.changed)
        if status == "pass":
            note_objects(view, step)
        elif step in map(self.lab.find, self.request.skip_tags):
            raise InputError(f"{self.lab.label(step)} is skipped by its tag, but is missing and must come first.")
        return status != "pass"

    def _has_cluster(self) -> bool:
        return bool(self.request.kubeconfig) or self.kubeconfig.exists()

    def _check_sandbox(self, memory: Memory | None) -> None:
        """No sandbox may be started only to learn that it is the wrong cluster."""
        if not memory or self.request.kubeconfig:
            return
        if not memory.kubeconfig or Path(memory.kubeconfig).resolve() != self.kubeconfig:
            raise other_cluster(self.path, memory, f"the sandbox in {self.sandbox}")
        if not (self.sandbox / "etcd").exists():
            raise other_cluster(self.path, memory, f"a new sandbox in {self.sandbox}, where that one was removed")

    def _reach(self) -> Api:
        if not self.request.kubeconfig:
            from .._sandbox.lifecycle import start

            # A sandbox that exists keeps its nodes: their sizes are read from the cluster.
            saved = load(self.sandbox)
            nodes = None if saved and saved.nodes else self.lab.nodes
            sandbox = start(self.sandbox, nodes=nodes, bin_dir=self.request.sandbox_bin_dir)
            self.changed |= sandbox.changed
            self.lines += [*sandbox.lines, ""]
        return connect(self.kubeconfig)

    def _reset(self, api: Api) -> None:
        cluster = identity(api)
        with exclusively(self.path):
            if not (memory := recall(self.path)):
                return
            if memory.cluster == cluster:
                self.lines += self._take_away(api, memory)
            else:
                self.lines.append("The old attempt was on another cluster, which was left alone.")
            self.lines += [f"The old folder is now {move_aside(self.path)}.", ""]
        self.changed = True

    def _take_away(self, api: Api, memory: Memory) -> list[str]:
        lab = lab_named(memory.lab)
        removal = Removal(lab, api, memory)
        if removal.kept and self.request.reset and self.lab.setup and memory.lab == self.lab.name:
            raise InputError(" ".join([*removal.kept_lines, "Delete or move that, then reset. Nothing was changed."]))
        self.changed |= bool(removal.doomed)
        removed = removal.carry_out(max(self.request.timeout, 120))
        return [*removed, *unrecorded_lines(View(lab, api, Folder(self.path, memory)))]

    def _command(self, mode: str, step: Step) -> str:
        request = self.request
        variables = {
            "lab_mode": mode,
            "lab_dir": self.path,
            "lab_kubeconfig": request.kubeconfig,
            "sandbox_dir": self.sandbox
            if (request.sandbox_dir or request.sandbox_name) and not request.kubeconfig
            else None,
        }
        return playbook_command(f"lab_{self.lab.name} --tags {step.name}", variables)


def _status(view: View, step: Step) -> Status:
    return "skipped" if lack_of(view, step) else status_of(step_checks(view, step))


def _objects_missing(view: View, step: Step) -> bool:
    return not all(map(view.get, step.objects)) or (step.node_label is not None and not labelled_nodes(view, step))
