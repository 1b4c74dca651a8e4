"""`lab_dir`: what it remembers, whose each file is, and the observations with their origins."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .._io.files import MIB, decode_text, read_bytes, write_atomic
from .._model.errors import InputError
from .._model.libraries import Record, msgspec
from .._model.nested import dig
from .checks import unmet
from .lab import Seen
from .objects import DEFAULT_IMAGE, scrubbed
from .typed import parse_any, parse_json, render

MEMORY, LOCK = ".lab.json", ".lab.lock"
FORMAT = 1
LARGEST_FILE = MIB


class Made(Record, frozen=True):
    """An object of the lab's, or with `label` a node on which the lab set that label."""

    uid: str
    label: str | None = None


class Memory(Record, frozen=True):
    lab: str
    cluster: str
    attempt: str = ""
    kubeconfig: str | None = None
    context: str | None = None
    image: str = DEFAULT_IMAGE
    pull_policy: str = "Always"
    found: tuple[str, ...] = ()  # UIDs that were there first, and so are never the lab's
    made: dict[str, Made] = {}  # by API path
    written: dict[str, str] = {}  # the hash of each answer or starter, as the lab wrote it
    removed: bool = False
    format: int = FORMAT


def recall(path: Path) -> Memory | None:
    if path.exists() and not path.is_dir():
        raise InputError(f"lab_dir {path} is not a folder.")
    if not (path / MEMORY).exists():
        return None
    try:
        return msgspec.json.decode(read_bytes(path / MEMORY), type=Memory)
    except msgspec.DecodeError as error:
        raise InputError(f"{path / MEMORY} is damaged ({error}). Restore it, or use another lab_dir.") from error


def origin_of(file: str) -> str:
    return f"{Path(file).stem}-origin.json"


def action_file(number: int) -> str:
    return f"action-{number}.json"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Folder:
    def __init__(self, path: Path, memory: Memory) -> None:
        self.path = path
        self.memory = memory
        self.changed = False

    def has(self, file: str) -> bool:
        return (self.path / file).exists()

    def text(self, file: str) -> str:
        return decode_text(read_bytes(self.path / file, limit=LARGEST_FILE), file)

    def digest(self, file: str) -> str | None:
        return _sha256(read_bytes(self.path / file, limit=LARGEST_FILE)) if self.has(file) else None

    def digests(self, files: Iterable[str]) -> dict[str, str | None]:
        return {file: self.digest(file) for file in files}

    def write(self, file: str, content: Any) -> None:
        self.changed |= write_atomic(self.path / file, render(file, content))

    def remember(self, **changes: Any) -> None:
        self.memory = msgspec.structs.replace(self.memory, **changes)
        self.write(MEMORY, msgspec.to_builtins(self.memory))

    def record(self, path: str, uid: str, label: str | None = None) -> None:
        if uid not in self.memory.found:
            self.remember(made={**self.memory.made, path: Made(uid, label)})

    def recorded_uid(self, path: str) -> str | None:
        made = self.memory.made.get(path)
        return made.uid if made else None

    def is_untouched(self, file: str) -> bool:
        """Absent, or just as the lab wrote it."""
        try:
            return self.digest(file) in (None, self.memory.written.get(file))
        except InputError:
            return False  # the lab writes nothing that it cannot read; the file's check says what is wrong

    def offer(self, file: str, content: Any) -> None:
        """Write an answer or a starter, unless a person has written or edited that file."""
        if self.is_untouched(file):
            text = render(file, content)
            self.write(file, text)
            self.remember(written={**self.memory.written, file: _sha256(text.encode())})

    def save_observation(self, file: str, seen: Seen, runtime: str) -> None:
        text, memory = render(file, seen), self.memory
        if self.digest(file) != (digest := _sha256(text.encode())):
            origin = {"format": FORMAT, "time": now(), "lab": memory.lab, "cluster": memory.cluster}
            # The origin goes first: alone it reads as no observation, while the reverse would read as a forged one.
            self.write(origin_of(file), {**origin, "attempt": memory.attempt, "runtime": runtime, "sha256": digest})
            self.write(file, text)

    def observation(self, file: str) -> Seen:
        """Raises Unmet unless it is as the lab recorded it, in this attempt on this cluster."""
        if not self.has(file):
            hint = "Submit its step to record it. If you just did, the error above says what stopped it."
            raise unmet(file, "a recorded observation", "no such file", hint, "missing")
        twin = origin_of(file)
        again = f"Restore the file, or delete it and {twin} and submit its step while the state lasts."
        origin = parse_json(self.text(twin), twin) if self.has(twin) else None
        if dig(origin, "format") != FORMAT:
            raise unmet(file, f"its origin in {twin}", "no origin, so the lab did not record it", again)
        if (cluster := dig(origin, "cluster")) != self.memory.cluster:
            raise unmet(file, f"evidence from cluster {self.memory.cluster}", f"from another cluster, {cluster}", again)
        if dig(origin, "attempt") != self.memory.attempt:
            raise unmet(file, "evidence from this lab_dir", "from another attempt at the lab", again)
        if dig(origin, "sha256") != self.digest(file):
            raise unmet(file, f"the hash in {twin}", "another hash: it was edited after it was recorded", again)
        seen: Seen = parse_json(self.text(file), file)
        return seen

    def action(self, number: int) -> Seen | None:
        """The record of a step's action. One from another attempt does not count."""
        file = action_file(number)
        record = parse_json(self.text(file), file) if self.has(file) else None
        return record if dig(record, "attempt") == self.memory.attempt else None

    def facts(self, files: Iterable[str]) -> dict[str, Any]:
        """A file that cannot be read gives no fact; its check says why."""
        facts = {}
        for file in filter(self.has, files):
            with suppress(InputError):
                facts[f"headroom_{Path(file).stem.replace('-', '_')}"] = scrubbed(parse_any(self.text(file), file))
        return facts


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
