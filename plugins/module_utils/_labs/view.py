"""One look at the cluster and the lab's files. Each object is read once, and checks change nothing through it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._io.api import Api, Manifest, api_path, manifest_path
from .._io.documents import parse_documents
from .._io.transport import ApiError, Response
from .._model.errors import InputError
from .._model.nested import dig
from .._model.nodes import Node
from .checks import unmet
from .folder import Folder, action_file
from .lab import Lab, Seen
from .objects import Image, Ref, pod_spec, pod_summary
from .typed import parse_json


def is_rbac_refusal(status: int, message: str) -> bool:
    return status == 403 and " cannot " in message and " resource " in message


class View:
    def __init__(self, lab: Lab, api: Api, folder: Folder) -> None:
        self.lab = lab
        self.api = api
        self.folder = folder
        self._objects: dict[Ref, Manifest | None] = {}
        self._nodes: list[Node] | None = None

    def again(self) -> View:
        return View(self.lab, self.api, self.folder)

    def get(self, ref: Ref) -> Manifest | None:
        if ref not in self._objects:
            self._objects[ref] = self.api.get(ref.path)
        return self._objects[ref]

    def need(self, ref: Ref, hint: str = "Create it, as the step's task says.") -> Manifest:
        if (manifest := self.get(ref)) is None:
            raise unmet(str(ref), "it exists", "not found", hint, "missing")
        return manifest

    def pod(self, ref: Ref) -> Seen | None:
        pod = self.get(ref)
        return pod_summary(pod) if pod else None

    def items(self, plural: str, namespace: str | None = None, api_version: str = "v1", **query: str) -> list[Manifest]:
        return self.api.list_path(api_path(api_version, plural, None, namespace), **query)

    @property
    def nodes(self) -> list[Node]:
        if self._nodes is None:
            self._nodes = self.api.items(Node)
        if not self._nodes:
            raise unmet("nodes", "at least one", "none", "A lab needs a cluster with a node.")
        return self._nodes

    @property
    def largest_node(self) -> Node:
        return max(self.nodes, key=lambda node: node.allocatable.get("cpu", 0))

    @property
    def runtime(self) -> str:
        """`real` when every node has a kubelet that runs containers."""
        infos = [node.status.node_info for node in self.api.items(Node)]
        fake = any(info.container_runtime_version.startswith(("virtual", "kwok")) for info in infos)
        return "virtual" if fake else "real"

    @property
    def image(self) -> Image:
        return Image(self.folder.memory.image, self.folder.memory.pull_policy)

    def lab_pod(self, ref: Ref, resources: Manifest | None = None) -> Manifest:
        return ref.manifest(spec=pod_spec(self.image, resources))

    def dry_run(self, manifest: Manifest) -> Response:
        """Admission's answer. Lacking the right to ask is an error, not an answer."""
        path = manifest_path(manifest, collection=True)
        response = self.api.request("POST", path, manifest, query={"dryRun": "All"})
        if not response.ok and (
            response.status not in (400, 403, 404, 409, 422) or is_rbac_refusal(response.status, response.message)
        ):
            raise ApiError(f"A dry run of POST {path}", response)
        return response

    def text(self, file: str) -> str:
        if not self.folder.has(file):
            raise unmet(file, f"the file, in {self.folder.path}", "no such file", "Write it.", "missing")
        return self.folder.text(file)

    def json(self, file: str) -> Seen:
        value = parse_json(self.text(file), file)
        if not isinstance(value, dict):
            raise InputError(f"{file} must hold one JSON object, in braces.")
        return value

    def manifests(self, file: str, refs: Sequence[Ref], optional: Sequence[Ref] = ()) -> dict[Ref, Manifest]:
        """Exactly these objects, so that a file can never make the lab touch any other."""
        documents = [self.json(file)] if file.endswith(".json") else parse_documents(self.text(file), file)
        found: dict[Ref, Manifest] = {}
        for document in (item for outer in documents for item in _unlisted(outer)):
            ref = _match(document, [*refs, *optional], file)
            if ref in found:
                raise InputError(f"{file} holds {ref} twice.")
            found[ref] = {**document, "metadata": {**document["metadata"], **ref.manifest()["metadata"]}}
        if absent := [str(ref) for ref in refs if ref not in found]:
            raise InputError(f"{file} lacks {', '.join(absent)}.")
        return found

    def manifest(self, file: str, ref: Ref) -> Manifest:
        return self.manifests(file, [ref])[ref]

    def evidence(self, file: str) -> Seen:
        return self.folder.observation(file)

    def action(self, step_name: str) -> Seen:
        """The record of a finished action: `status` and `body` of its last request, all `requests`, and `notes`."""
        number = self.lab.number(next(step for step in self.lab.all_steps if step.name == step_name))
        record = self.folder.action(number)
        if not record or not record.get("finished"):
            observed = f"unfinished, HTTP {record.get('status')}: {dig(record, 'body', 'message')}" if record else None
            hint = "Submit the step, so that the lab sends its request. What is made by hand is not adopted."
            raise unmet(action_file(number), "a finished action", observed, hint, "missing")
        return record


def _unlisted(document: Any) -> list[Any]:
    items = dig(document, "items")
    return items if str(dig(document, "kind")).endswith("List") and isinstance(items, list) else [document]


def _match(document: Any, refs: Sequence[Ref], file: str) -> Ref:
    """A manifest may leave out its namespace, as one for `kubectl apply -n` does."""
    kind, name, namespace = (
        dig(document, *path) for path in (["kind"], ["metadata", "name"], ["metadata", "namespace"])
    )
    for ref in refs:
        if (kind, name) == (ref.kind, ref.name) and (not namespace or namespace == ref.namespace):
            if dig(document, "apiVersion") != ref.api_version:
                raise InputError(f"In {file}, {ref} needs apiVersion {ref.api_version}.")
            return ref
    seen = Ref(str(kind), str(name), str(namespace or "")) if kind and name else "a document with no kind or name"
    raise InputError(f"{file} holds {seen}, but may hold only {', '.join(map(str, refs))}.")
