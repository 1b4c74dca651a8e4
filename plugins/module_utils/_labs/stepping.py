"""The work of `act`, `capture` and `collect` on one step."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from .._io.waiting import DeadlineError, wait_for
from .._model.errors import HeadroomError, InputError
from .._model.nested import dig
from .action import Action, remove, resumable
from .checks import Check, Unmet, explain, gather, status_of, worth_waiting
from .folder import Made, action_file, origin_of
from .judging import input_checks, is_recorded, lack_of, recorded_checks, step_checks
from .lab import Lab, Observation, Seen, Step
from .objects import Ref
from .view import View

Result = dict[str, Any]

_RESTORE = "Restore its files, or begin again with lab_reset=true."


def set_up(view: View, timeout: float) -> None:
    if view.lab.provide:
        view.lab.provide(view)
    setup = view.lab.setup
    if setup and view.folder.memory.removed:
        raise InputError("lab_state=absent removed this lab's objects. Run with lab_reset=true to begin again.")
    # A set-up record that was tampered with is left for the steps' checks to report.
    if setup and setup.observation and not view.folder.has(setup.observation.file):
        act(view, setup, solve=True, timeout=timeout)
        _record(view, setup, setup.observation, timeout, only_good=True)


def act(view: View, step: Step, *, solve: bool, timeout: float) -> Result:
    if reason := lack_of(view, step):
        return _skipped(view, step, reason)
    _require_earlier_evidence(view, step)
    folder, number = view.folder, view.lab.number(step)
    if solve and status_of(input_checks(view, step)) != "pass":
        for file, solution in step.inputs.items():
            if folder.is_untouched(file):
                folder.offer(file, solution(view))
    _require(view, step, input_checks(view, step), "was not sent, because its input is not right")
    sent = False
    if step.act and (solve or not step.act_is_answer) and _is_due(view, step):
        _require(view, step, gather(None if step is view.lab.setup else view.lab.guard, view), "was not sent")
        _refuse_to_undo(view, step)
        if not resumable(view, step):
            _remove_workloads(view.again(), step, timeout)
        action = Action(view, step, timeout)
        try:
            step.act(action)
        except HeadroomError as error:
            raise HeadroomError(f"{view.lab.label(step)} did not finish.\n{error}") from error
        action.finish()
        sent = True
    record = folder.action(number)
    return {**_outcome(view, step), "sent": sent, "status": dig(record, "status"), "body": dig(record, "body")}


def _conclude(view: View, step: Step, *, only_good: bool, solve: bool, must_pass: bool, timeout: float) -> Result:
    """`capture` saves only the step's state. `collect` saves what it finds, and may be repeated until that is good."""
    if reason := lack_of(view, step):
        return {**_skipped(view, step, reason), "passed": False}
    _require_earlier_evidence(view, step)
    settle(lambda: gather(step.check, view.again()), timeout)
    note_objects(view.again(), step)
    if step.observation and not is_recorded(view, step):
        _record(view, step, step.observation, timeout, only_good=only_good)
    if is_recorded(view, step):
        _remove_workloads(view.again(), step, timeout)
    view = view.again()
    if solve and step.sheet and view.folder.is_untouched(step.sheet.file):
        try:
            view.folder.offer(step.sheet.file, (step.sheet.solution or step.sheet.count)(view))
        except Unmet as stop:
            _require(view, step, [stop.check], "has nothing to count yet")
    checks = step_checks(view, step)
    if must_pass:
        _require(view, step, checks, "does not pass")
    return {**_outcome(view, step), "passed": status_of(checks) == "pass", "lines": explain(checks)}


capture = partial(_conclude, only_good=True)
collect = partial(_conclude, only_good=False)


def note_objects(view: View, step: Step) -> None:
    """Record the UIDs of what the learner may have made. What only `act` may make is never taken from the cluster."""
    if view.lab.recorder == "capture":
        return
    for path, made in present(view, step).items():
        view.folder.record(path, made.uid, made.label)


def present(view: View, step: Step) -> dict[str, Made]:
    """The step's objects and labelled nodes that exist, by API path."""
    objects = {ref.path: Made(stored["metadata"]["uid"]) for ref in step.objects if (stored := view.get(ref))}
    label = step.node_label[0] if step.node_label else None
    return objects | {Ref("Node", node["name"]).path: Made(node["uid"], label) for node in labelled_nodes(view, step)}


def labelled_nodes(view: View, step: Step) -> list[Seen]:
    """Their metadata."""
    nodes = view.items("nodes", labelSelector="=".join(step.node_label)) if step.node_label else []
    return [node["metadata"] for node in nodes]


def all_facts(view: View) -> dict[str, Any]:
    return view.folder.facts(file for step in view.lab.all_steps for file in _evidence_files(view.lab, step))


def _evidence_files(lab: Lab, step: Step) -> list[str]:
    origins = [origin_of(step.observation.file)] if step.observation else []
    return [*step.files, *origins, action_file(lab.number(step))]


def _is_due(view: View, step: Step) -> bool:
    record = view.folder.action(view.lab.number(step))
    finished = record is not None and record.get("finished")
    if step.act_is_answer:
        return status_of(gather(step.check, view)) != "pass"
    if not step.declarative and is_recorded(view, step):
        return False
    if not (step.declarative or (step.correctable and not _tampering(view, step))):
        return not finished
    revised = dig(record, "inputs") != view.folder.digests(step.inputs)
    return not finished or revised or not all(map(view.get, step.objects))


def _refuse_to_undo(view: View, step: Step) -> None:
    if not step.declarative and (later := _begun_after(view, step)):
        raise HeadroomError(
            f"{view.lab.label(step)} has no evidence, and sending it now would undo {later.name}, which came after. "
            f"{_RESTORE}"
        )


def _begun_after(view: View, step: Step) -> Step | None:
    lab = view.lab
    dependants = (later for later in lab.steps if step in lab.before(later))
    return next((s for s in dependants if view.folder.action(lab.number(s)) or is_recorded(view, s)), None)


def _require_earlier_evidence(view: View, step: Step) -> None:
    for earlier in view.lab.before(step):
        if earlier.observation and not lack_of(view, earlier):
            _require(view, earlier, recorded_checks(view, earlier.observation), f"must pass before {step.name}")


def _tampering(view: View, step: Step) -> list[Check]:
    """Only the lab's own record may be replaced, and never a file that a person has touched."""
    try:
        if step.observation and view.folder.has(step.observation.file):
            view.evidence(step.observation.file)
    except Unmet as stop:
        return [stop.check]
    return []


def _record(view: View, step: Step, observation: Observation, timeout: float, *, only_good: bool) -> None:
    _require(view, step, _tampering(view, step), "was not recorded again")
    seen: Seen | None = None

    def look() -> Any:
        nonlocal seen
        seen = None
        seen = observation.observe(view.again())
        return observation.judge(seen)

    checks = settle(lambda: gather(look), timeout)
    # Saving this would replace the origin that a restored file needs, and its hints would undo the later step.
    if status_of(checks) != "pass" and (later := _begun_after(view, step)):
        failed = next(check for check in checks if check.fault)
        raise HeadroomError(
            f"{view.lab.label(step)} has no good {observation.file}, and the cluster has moved on to {later.name} "
            f"({failed.name}: {failed.observed}). {_RESTORE}",
            changed=view.folder.changed,
        )
    if only_good or seen is None:
        _require(view, step, checks, "was not recorded, because the cluster does not show its state")
    if seen is not None:
        view.folder.save_observation(observation.file, seen, view.runtime)


def _remove_workloads(view: View, step: Step, timeout: float) -> None:
    for ref in step.removes:
        uid = view.folder.recorded_uid(ref.path)
        if uid and dig(view.get(ref), "metadata", "uid") == uid:
            remove(view, ref, uid, timeout)
            view.folder.changed = True


def settle(evaluate: Callable[[], list[Check]], timeout: float) -> list[Check]:
    """The checks, once none is waiting for the cluster, one is plainly wrong, or the time is up."""
    checks: list[Check] = []

    def settled() -> bool:
        checks[:] = evaluate()
        return not worth_waiting(checks)

    with suppress(DeadlineError):
        wait_for(settled, timeout=timeout, what="the cluster")
    return checks


def _require(view: View, step: Step, checks: list[Check], otherwise: str) -> None:
    if status_of(checks) != "pass":
        message = "\n".join([f"{view.lab.label(step)} {otherwise}.", *explain(checks)])
        raise HeadroomError(message, changed=view.folder.changed)


def _outcome(view: View, step: Step) -> Result:
    folder, files = view.folder, _evidence_files(view.lab, step)
    paths = [folder.path / file for file in files if folder.has(file)]
    return {"changed": folder.changed, "files": paths, "ansible_facts": folder.facts(files)}


def _skipped(view: View, step: Step, reason: str) -> Result:
    return {"changed": view.folder.changed, "skipped": True, "msg": f"{view.lab.label(step)} is skipped: {reason}"}
