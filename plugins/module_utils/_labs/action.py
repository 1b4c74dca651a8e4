"""A step's requests, each written down as it is answered."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from .._io.api import MERGE_PATCH, Manifest, manifest_path
from .._io.transport import ApiError, Response
from .._io.waiting import DeadlineError, wait_for
from .._model.errors import HeadroomError
from .._model.meta import MANAGER
from .._model.nested import dig
from .checks import meaning
from .comparing import first_difference
from .folder import FORMAT, action_file, now
from .lab import Seen, Step
from .objects import RESTRICTED, Ref, resources_of, scrubbed
from .view import View, is_rbac_refusal

T = TypeVar("T")

ADMISSION_LAG_SECONDS = 10
CONFLICT_RETRIES = 5


def answer_of(response: Response) -> Seen:
    """The status and the server's own body."""
    try:
        return {"status": response.status, "body": scrubbed(response.json())}
    except HeadroomError:
        return {"status": response.status, "body": {"message": response.message}}


def exceeds_quota(status: int, message: str) -> bool:
    return status == 403 and "exceeded quota" in message


def await_admission(view: View, manifest: Manifest, agrees: Callable[[Response], object]) -> None:
    """Admission sees a changed quota or LimitRange a moment late. If it never agrees, the real request shows why."""
    with suppress(DeadlineError, ApiError):
        wait_for(lambda: agrees(view.dry_run(manifest)), timeout=ADMISSION_LAG_SECONDS, what="admission")


def remove(view: View, ref: Ref, uid: str, timeout: float) -> None:
    """Delete that UID and wait until it is gone."""
    view.api.delete(ref.path, uid=uid)
    _await_removal(view, ref, uid, timeout)


def _await_removal(view: View, ref: Ref, uid: str, timeout: float) -> None:
    wait_for(lambda: dig(view.api.get(ref.path), "metadata", "uid") != uid, timeout=timeout, what=f"{ref} to be gone")


def resumable(view: View, step: Step) -> Seen:
    """The record of an unfinished action. Workloads that were made from other inputs are of no use, so begin anew."""
    earlier = view.folder.action(view.lab.number(step)) or {}
    is_stale = step.removes and earlier.get("inputs") != view.folder.digests(step.inputs)
    return {} if earlier.get("finished") or is_stale else earlier


class Action:
    """An unfinished action runs again from its start: what it created is known by UID, and the rest repeats safely."""

    def __init__(self, view: View, step: Step, timeout: float) -> None:
        self._view = view
        self._folder = view.folder
        self.api = view.api
        self.timeout = timeout
        number, memory = view.lab.number(step), view.folder.memory
        self._file = action_file(number)
        earlier = view.folder.action(number) or {}
        resumed = resumable(view, step)
        self._record: Seen = {
            "format": FORMAT,
            "time": now(),
            "step": step.name,
            "cluster": memory.cluster,
            "attempt": memory.attempt,
            "inputs": view.folder.digests(step.inputs),
            "finished": False,
            "intent": None,
            "status": resumed.get("status"),
            "body": resumed.get("body"),
            "requests": resumed.get("requests", []),
            "notes": resumed.get("notes", {}),
        }
        self._is_our_answer = all(map(view.folder.is_untouched, step.inputs))
        # What was taken out of a file looks like a default of the server's, so a revised file is always sent.
        self._is_revised = not self._is_our_answer and earlier.get("inputs") not in (None, self._record["inputs"])

    @property
    def view(self) -> View:
        """A new look each time."""
        return self._view.again()

    @property
    def notes(self) -> Seen:
        return dict(self._record["notes"])

    def note(self, **values: Any) -> None:
        """Keep what the observation will need, such as a prediction made before the request."""
        self._save(notes={**self.notes, **values})

    def finish(self) -> None:
        self._save(finished=True, intent=None)

    def wait(self, probe: Callable[[View], T | None], what: str | Callable[[], str]) -> T:
        return wait_for(lambda: probe(self.view), timeout=self.timeout, what=what)

    def send(self, method: str, path: str, body: Any = None, **options: Any) -> Response:
        """Any request. Its answer is stored, whatever the status."""
        self._save(intent={"method": method, "path": path, "name": dig(body, "metadata", "name")})
        response = self.api.request(method, path, body, **options)
        answer = answer_of(response)
        self._save(**answer, intent=None, requests=[*self._record["requests"], {**self._record["intent"], **answer}])
        return response

    def create(self, manifest: Manifest) -> Manifest:
        """An object that only this action may make."""
        return self._own(Ref.of(manifest)) or _accepted(self._post(manifest), f"Creating {Ref.of(manifest)}")

    def create_namespaces(self, refs: Sequence[Ref]) -> None:
        """They enforce the `restricted` Pod Security level, and take pods once they have their ServiceAccount."""
        if taken := [ref.name for ref in refs if (stored := self.api.get(ref.path)) and not self._created(stored)]:
            raise self._not_adopted(f"Namespace {', '.join(taken)}", f"kubectl delete namespace {' '.join(taken)}")
        for ref in refs:
            self.create(ref.manifest(labels=RESTRICTED))
        accounts = [Ref("ServiceAccount", "default", ref.name) for ref in refs]
        self.wait(lambda view: all(map(view.get, accounts)), "the namespaces' default ServiceAccounts")

    def create_within_quota(self, pod: Manifest) -> Manifest:
        await_admission(self._view, pod, lambda answer: "quota" not in answer.message or answer.ok)
        return self.create(pod)

    def be_refused_by_quota(self, pod: Manifest) -> None:
        """Request a pod that a quota must refuse. If it is admitted after all, only that pod is removed."""
        ref = Ref.of(pod)
        if not (admitted := self._own(ref)):
            await_admission(self._view, pod, lambda answer: exceeds_quota(answer.status, answer.message))
            response = self._post(pod)
            if exceeds_quota(response.status, response.message):
                return
            cause = "RBAC" if is_rbac_refusal(response.status, response.message) else "something else"
            admitted = _accepted(response, f"{ref} was refused by {cause}, not by the quota. The request")
        remove(self._view, ref, admitted["metadata"]["uid"], self.timeout)
        raise HeadroomError(f"{ref} had to be refused by the quota, but was admitted. It has been removed again.")

    def put(self, manifest: Manifest) -> None:
        """Make an object what its file says. The learner may have made it already."""
        ref = Ref.of(manifest)
        for _ in range(CONFLICT_RETRIES):
            stored = self.api.get(ref.path)
            if stored and ref.kind == "Pod":
                is_corrected = self._is_revised and _pod_differs(manifest, stored)
                if _same_size(manifest, stored) and not is_corrected and "deletionTimestamp" not in stored["metadata"]:
                    return
                self.delete(ref, self._folder.recorded_uid(ref.path))
                stored = None
            if stored and not self._is_revised and not first_difference(manifest, stored):
                return
            if stored and stored["metadata"]["uid"] in self._folder.memory.found and self._is_our_answer:
                raise HeadroomError(
                    f"{ref} was there before the lab, and differs from the lab's answer, so it was left alone. "
                    f"If it is not needed, run `{ref.delete_command}` and then this step again."
                )
            response = self._replace(manifest, stored) if stored else self._post(manifest)
            if response.status != 409:
                break
        _accepted(response, f"Applying {ref}")

    def patch(self, ref: Ref, patch: Manifest, uid: str | None = None) -> Manifest:
        """A merge patch; with `uid`, of that object only."""
        body = {**patch, "metadata": {**patch.get("metadata", {}), "uid": uid}} if uid else patch
        return _accepted(self.send("PATCH", ref.path, body, headers={"Content-Type": MERGE_PATCH}), f"Changing {ref}")

    def delete(self, ref: Ref, uid: str | None) -> None:
        """Delete the recorded UID and wait until it is gone. Another object of that name is left alone."""
        if not (stored := self.api.get(ref.path)):
            return
        found = stored["metadata"]["uid"]
        if "deletionTimestamp" not in stored["metadata"]:
            if found != uid:
                raise HeadroomError(
                    f"{ref} (UID {found}) is in the way, and the lab deletes only a UID that it has recorded. "
                    f"To go on, run `{ref.delete_command}` and then this step again."
                )
            options = {"preconditions": {"uid": uid}, "propagationPolicy": "Background"}
            _accepted(self.send("DELETE", ref.path, options), f"Deleting {ref}")
        _await_removal(self._view, ref, found, self.timeout)

    def _own(self, ref: Ref) -> Manifest | None:
        if not (stored := self.api.get(ref.path)):
            return None
        uid = stored["metadata"]["uid"]
        if not self._created(stored):
            raise self._not_adopted(f"{ref} (UID {uid})", ref.delete_command)
        self._folder.record(ref.path, uid)
        return stored

    def _created(self, stored: Manifest) -> bool:
        bodies = [sent["body"] for sent in self._record["requests"] if sent["status"] == 201]
        return any(dig(body, "metadata", "uid") == stored["metadata"]["uid"] for body in bodies)

    def _not_adopted(self, what: str, command: str) -> HeadroomError:
        return HeadroomError(
            f"{what} exists, but {self._file} has no record of creating it, so it is not adopted. It was made by "
            f"hand, from another lab_dir, or by a run that was cut short. To go on, run `{command}` and then this "
            "step again."
        )

    def _post(self, manifest: Manifest) -> Response:
        path = manifest_path(manifest, collection=True)
        response = self.send("POST", path, _for_server(manifest, {}), query=_STRICT)
        if response.ok:
            self._folder.record(Ref.of(manifest).path, response.json()["metadata"]["uid"])
        return response

    def _replace(self, manifest: Manifest, stored: Manifest) -> Response:
        return self.send("PUT", Ref.of(manifest).path, _for_server(manifest, stored["metadata"]), query=_STRICT)

    def _save(self, **changes: Any) -> None:
        self._record |= changes
        self._folder.write(self._file, self._record)


_STRICT = {"fieldManager": MANAGER, "fieldValidation": "Strict"}


def _for_server(manifest: Manifest, stored_metadata: Manifest) -> Manifest:
    """A file saved from `kubectl get` carries an identity and a status that are not its to set."""
    given = manifest["metadata"]
    metadata = {**stored_metadata, **Ref.of(manifest).manifest()["metadata"]}
    for key in ("labels", "annotations"):
        if value := given.get(key):
            metadata[key] = {**stored_metadata.get(key, {}), **value} if isinstance(value, dict) else value
    return {**{key: value for key, value in manifest.items() if key != "status"}, "metadata": metadata}


def _same_size(wanted: Manifest, stored: Manifest) -> bool:
    """A pod that names no resources takes whatever the LimitRange gave it."""
    size = resources_of(wanted)
    return not any(size.values()) or bool(meaning(size) == meaning(resources_of(stored)))


def _pod_differs(wanted: Manifest, stored: Manifest) -> bool:
    """In what can keep a pod of the right size from running. Admission and the scheduler fill in much else."""
    paths = [
        ("nodeSelector",),
        ("affinity",),
        ("schedulingGates",),
        ("containers", 0, "image"),
        ("containers", 0, "command"),
    ]
    return any((dig(wanted, "spec", *path) or None) != dig(stored, "spec", *path) for path in paths)


def _accepted(response: Response, what: str) -> Manifest:
    if not response.ok:
        raise ApiError(what, response)
    return dict(response.json())
