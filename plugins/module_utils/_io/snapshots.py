"""Snapshot files, and whatever else may stand in for a cluster: dumps, manifests, a folder of them."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .._model.cluster import Cluster, Gap
from .._model.errors import InputError
from .._model.kinds import ALL_KINDS, Kinds
from .._model.libraries import Record, msgspec
from .._model.meta import TENANT_LABEL, KubeObject
from .compaction import compacted
from .documents import parse_documents
from .dumps import Dump
from .files import MIB, decode_text, read_bytes, write_atomic
from .manifests import kind_of, problems_in

FORMAT = 1
MAX_JSON_BYTES = 4096 * MIB
MAX_YAML_BYTES = 256 * MIB
MAX_FILES = 50_000
_SUFFIXES = (".json", ".yaml", ".yml")
_SNAPSHOT_KIND = "HeadroomSnapshot"
_IS_JSON = re.compile(rb"\s*\{\s*\"")


class _Head(Record, frozen=True):
    """Enough of a JSON document to tell what it is. The rest stays undecoded."""

    kind: str = ""
    apiVersion: str = ""


@functools.cache
def _file_type() -> Any:
    fields: list[Any] = [
        ("kind", str, ""),
        ("format", Any, None),
        ("taken_at", datetime | None, None),
        ("gaps", tuple[Gap, ...], ()),
        ("objects", dict[str, list[msgspec.Raw]], {}),
        ("metadata", dict[str, Any], {}),
        ("items", list[msgspec.Raw] | None, None),
    ]
    return msgspec.defstruct("File", fields)


def write_snapshot(cluster: Cluster, dest: Path, *, check_mode: bool = False) -> bool:
    head = {"kind": _SNAPSHOT_KIND, "format": FORMAT, "taken_at": cluster.taken_at, "gaps": cluster.gaps}
    objects = {kind.kind: items for kind, items in cluster.objects.items()}
    return write_atomic(dest, msgspec.json.encode({**head, "objects": objects}), mode=0o600, check_mode=check_mode)


def read_snapshot(path: Path, kinds: Iterable[type[KubeObject]], *, tenant_label: str = TENANT_LABEL) -> Cluster:
    wanted = tuple(dict.fromkeys(kinds))
    dump = Dump()
    snapshots: dict[Path, Cluster] = {}
    files = _files_in(path) if path.is_dir() else [path]
    for file in files:
        if snapshot := _read_file(file, dump, wanted, tenant_label):
            snapshots[file] = snapshot
    if len(snapshots) > 1:
        raise InputError(f"{path} holds {len(snapshots)} snapshots, of different moments or clusters. Name one file.")
    if snapshots:
        (snapshot,) = snapshots.values()
        return _with_additions(snapshot, dump) if dump.seen else snapshot
    if not dump.seen and not dump.listed:
        raise InputError(f"{path} holds no Kubernetes objects.")
    saved_at = datetime.fromtimestamp(int(max(file.stat().st_mtime for file in files)), UTC)
    return dump.cluster(wanted, tenant_label, saved_at)


def _files_in(folder: Path) -> list[Path]:
    files = []
    for file in folder.rglob("*"):
        hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        if file.suffix.lower() in _SUFFIXES and not hidden and file.is_file():
            files.append(file)
        if len(files) > MAX_FILES:
            raise InputError(f"{folder} holds more than {MAX_FILES:,} manifest files, which is the limit.")
    return sorted(files)


def _read_file(file: Path, dump: Dump, kinds: Kinds, tenant_label: str) -> Cluster | None:
    """A snapshot is returned; anything else goes into `dump`."""
    content = read_bytes(file, limit=MAX_JSON_BYTES if file.suffix.lower() not in (".yaml", ".yml") else MAX_YAML_BYTES)
    content = content.removeprefix(b"\xef\xbb\xbf")
    outline = _outline(content, file)
    if outline and outline.kind == _SNAPSHOT_KIND:
        return _decode_snapshot(outline, file, kinds, tenant_label)
    if outline and outline.kind == "List" and outline.items and not outline.metadata.get("continue"):
        for item in outline.items:
            _add_json_item(item, file, dump)
    elif not outline and len(content) > MAX_YAML_BYTES:
        raise InputError(f"{file} is not valid JSON, and YAML is limited to {MAX_YAML_BYTES // MIB} MiB.")
    else:
        for document in parse_documents(decode_text(content, file), file):
            if isinstance(document, dict) and document.get("kind") == _SNAPSHOT_KIND:
                return _decode_snapshot(_outline(msgspec.json.encode(document), file), file, kinds, tenant_label)
            dump.add_document(document, file)
    return None


def _outline(content: bytes, file: Path) -> Any:
    try:
        return msgspec.json.decode(content, type=_file_type()) if _IS_JSON.match(content) else None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        if _SNAPSHOT_KIND.encode() in content[:100] or "truncated" in str(error):
            raise InputError(f"{file} is damaged or cut short: {error}.") from error
        return None


def _add_json_item(raw: Any, file: Path, dump: Dump) -> None:
    """Straight into the model. Only an item with a flaw takes the slow way, which can explain it."""
    try:
        head = msgspec.json.decode(raw, type=_Head)
        kind = kind_of(head.apiVersion, head.kind)
        item = msgspec.json.decode(raw, type=kind) if kind else None
    except (msgspec.DecodeError, UnicodeDecodeError):
        item = None
    if item is None or next(problems_in(item), None):
        dump.add_document(parse_documents(decode_text(bytes(raw), file), file)[:1], file)
    else:
        dump.seen += 1
        dump.add(item)


def _decode_snapshot(outline: Any, file: Path, kinds: Kinds, tenant_label: str) -> Cluster:
    if outline is None or outline.format != FORMAT or not outline.taken_at:
        found = f"format {outline.format}" if outline and outline.taken_at else "no readable format and time"
        raise InputError(f"{file} is a snapshot with {found}; this version of headroom.k8s reads format {FORMAT}.")
    objects: dict[type[KubeObject], list[Any]] = {}
    gaps = [gap for gap in outline.gaps if gap.kind in {kind.kind for kind in kinds}]
    for kind in kinds:
        try:
            objects[kind] = compacted(map(msgspec.json.Decoder(kind).decode, outline.objects.get(kind.kind, ())))
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{file} is damaged: {kind.kind}: {error}.") from error
        if kind.kind not in outline.objects:
            gaps.append(Gap(kind.kind, "unreadable", f"the snapshot was taken without {kind.plural}."))
    return Cluster(objects, taken_at=outline.taken_at, gaps=gaps, tenant_label=tenant_label)


def _with_additions(snapshot: Cluster, dump: Dump) -> Cluster:
    """Manifests beside a snapshot are added to it, or replace the objects that they name."""
    additions = dump.cluster(ALL_KINDS, snapshot.tenant_label)
    return snapshot.with_objects(
        {
            kind: list({(item.namespace, item.name): item for item in (*items, *additions.all(kind))}.values())
            for kind, items in snapshot.objects.items()
            if additions.all(kind)
        }
    )
