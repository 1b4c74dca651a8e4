"""Opening a `lab_dir` on its cluster. A mismatch stops here, before anything changes."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .._io.api import Api
from .._io.locations import locked
from .._model.errors import HeadroomError, InputError
from .._model.nested import dig
from .folder import LOCK, Folder, Memory, recall
from .lab import Lab
from .objects import PINNED, Ref
from .stepping import present
from .view import View

BEGIN_AGAIN = "use another lab_dir, or begin again with lab_reset=true, which moves this one aside"


class Link(NamedTuple):
    """A connection, and the kubeconfig file behind it if there is one."""

    api: Api
    kubeconfig: str | None = None
    context: str | None = None


def identity(api: Api) -> str:
    """A cluster's kube-system namespace lasts as long as the cluster does."""
    if not (uid := dig(api.get(Ref("Namespace", "kube-system").path), "metadata", "uid")):
        raise HeadroomError(f"{api.server} has no kube-system namespace, so it is not a cluster that a lab can use.")
    return str(uid)


def recall_for(lab: Lab, path: Path) -> Memory | None:
    memory = recall(path)
    if memory and memory.lab != lab.name:
        raise InputError(f"Mismatch: {path} belongs to the {memory.lab} lab, not to {lab.name}. Either {BEGIN_AGAIN}.")
    return memory


def other_cluster(path: Path, memory: Memory, this: str) -> InputError:
    through = f" It was begun through {memory.kubeconfig}." if memory.kubeconfig else ""
    return InputError(
        f"Mismatch: {path} belongs to another cluster ({memory.cluster}), not to {this}.{through} Nothing was "
        f"changed. Pass the same lab_kubeconfig or sandbox_dir as before, {BEGIN_AGAIN}."
    )


def reading(lab: Lab, path: Path, api: Api) -> View:
    """It takes no lock and creates nothing: every file is replaced whole."""
    memory, cluster = recall_for(lab, path), identity(api)
    if memory and memory.cluster != cluster:
        raise other_cluster(path, memory, f"the one at {api.server}")
    return View(lab, api, Folder(path, memory or Memory(lab.name, cluster)))


@contextmanager
def writing(lab: Lab, path: Path, link: Link) -> Iterator[View]:
    """One writer at a time. The first one begins the attempt."""
    reading(lab, path, link.api)
    with exclusively(path):
        view = reading(lab, path, link.api)
        if not view.folder.memory.attempt:
            view.folder.remember(attempt=str(uuid.uuid4()), found=_already_there(view))
        if link.kubeconfig and not view.folder.memory.kubeconfig:
            view.folder.remember(kubeconfig=link.kubeconfig, context=link.context)
        yield view.again()


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    try:
        path.mkdir(parents=True, exist_ok=True)
        with locked(path / LOCK):
            yield
    except OSError as error:
        raise HeadroomError(f"Cannot use lab_dir {path}: {error}.") from error


def check_image(image: str | None) -> None:
    if image and not re.fullmatch(PINNED, image):
        raise InputError(f"lab_image must be pinned by digest, as NAME@sha256:DIGEST, and {image!r} is not.")


def _already_there(view: View) -> tuple[str, ...]:
    return tuple(made.uid for step in view.lab.all_steps for made in present(view, step).values())
