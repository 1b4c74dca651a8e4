"""What a lab declares. The protocol around it is the same for all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from .._model.errors import InputError
from .checks import Check
from .objects import Ref

if TYPE_CHECKING:
    from .._sandbox.settings import NodeGroup
    from .action import Action
    from .view import View

Seen = dict[str, Any]
Checks = Callable[["View"], Iterable[Check]]

_ANSIBLE_TAGS = ("all", "tagged", "untagged", "always", "never")


@dataclass(frozen=True)
class Sheet:
    """An answer of counted values: `key=value` lines in a .txt file, or one object in a .json file."""

    file: str
    count: Callable[[View], Seen]
    hint: str
    # For a .txt key: does the typed text mean the counted value? By default it must be the same integer or text.
    accepts: Mapping[str, Callable[[str, View], bool]] = field(default_factory=dict)
    # Where the lab's own answer has another source than the grader's count.
    solution: Callable[[View], Seen] | None = None


@dataclass(frozen=True)
class Observation:
    """A state that is recorded, so that it stays gradable after it has passed."""

    file: str
    observe: Callable[[View], Seen]
    judge: Callable[[Seen], Iterable[Check]]


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    title: str
    task: str = ""
    hint: str = ""
    # The learner's input files, each with the lab's own answer: text, or data to write as JSON or YAML.
    inputs: Mapping[str, Callable[[View], Any]] = field(default_factory=dict)
    # Judges the input files alone. Nothing is sent until it passes.
    check_inputs: Checks | None = None
    act: Callable[[Action], None] | None = None
    # The action is itself the answer, so only solving sends it, and only while `check` fails.
    act_is_answer: bool = False
    # The action only makes the cluster match the inputs. It is sent again when they change, or an object is gone.
    declarative: bool = False
    # The same, but only until its observation is good: an input can pass its checks and still miss the state.
    correctable: bool = False
    observation: Observation | None = None
    # Judges what must hold now, also after later steps.
    check: Checks | None = None
    sheet: Sheet | None = None
    # What the lab or the learner makes in this step. Their UIDs are recorded, and only those are ever removed.
    objects: tuple[Ref, ...] = ()
    node_label: tuple[str, str] | None = None
    # Removed once the observation is recorded.
    removes: tuple[Ref, ...] = ()
    # The steps that must come first; all earlier ones when None.
    after: tuple[str, ...] | None = None
    # Why this cluster cannot run the step, or None when it can.
    lacks: Callable[[View], str | None] | None = None
    # Printed with a pass: what it does not prove.
    caveat: str = ""

    @property
    def files(self) -> tuple[str, ...]:
        return (*self.inputs, *(part.file for part in (self.observation, self.sheet) if part))


@dataclass(frozen=True)
class Lab:
    name: str
    steps: tuple[Step, ...]
    nodes: tuple[NodeGroup, ...]
    namespaces: tuple[str, ...]
    recorder: Literal["collect", "capture"]
    # Acted on and captured before any step, as step 0.
    setup: Step | None = None
    # Adds to the cluster what the steps take for granted, on every run that may change it.
    provide: Callable[[View], None] | None = None
    # What no step may disturb. It is part of every step's grade.
    guard: Checks | None = None

    @property
    def all_steps(self) -> tuple[Step, ...]:
        return (self.setup, *self.steps) if self.setup else self.steps

    def number(self, step: Step) -> int:
        return 0 if step is self.setup else self.steps.index(step) + 1

    def label(self, step: Step) -> str:
        return "The lab's set-up" if step is self.setup else f"Step {self.number(step)} ({step.name})"

    def find(self, tag: str) -> Step | None:
        """By its name, its number, or stepN."""
        return next((s for n, s in enumerate(self.steps, 1) if tag in (s.name, str(n), f"step{n}")), None)

    def step(self, tag: str) -> Step:
        if step := self.find(tag):
            return step
        known = ", ".join(f"{step.name} (step{number})" for number, step in enumerate(self.steps, 1))
        raise InputError(f"The {self.name} lab has no step {tag!r}. Its steps are {known}.")

    def chosen(self, tags: Sequence[str], skip_tags: Sequence[str] = ()) -> list[Step]:
        """In the lab's order. Where no tag names a step, all are chosen."""
        named = [self.step(tag) for tag in tags if tag not in _ANSIBLE_TAGS]
        skipped = [self.find(tag) for tag in skip_tags]
        steps = [step for step in self.steps if (step in named or not named or "all" in tags) and step not in skipped]
        if not steps:
            raise InputError("The tags leave no step to run.")
        return steps

    def before(self, step: Step) -> list[Step]:
        """Every step that it depends on, in order."""
        if step is self.setup:
            return []
        earlier = self.steps[: self.number(step) - 1]
        if step.after is None:
            return list(earlier)
        direct = [self.step(name) for name in step.after]
        return [s for s in earlier if any(s is needed or s in self.before(needed) for needed in direct)]
