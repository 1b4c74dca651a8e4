"""YAML and JSON as users write them, within limits on nesting and aliases."""

from __future__ import annotations

import contextlib
import functools
import re
from pathlib import Path
from typing import Any

from .._model.errors import InputError
from .._model.libraries import LazyLibrary, msgspec
from .files import read_text

yaml = LazyLibrary("yaml")

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000
# Where `kubectl get ... >> file` added one output to another.
_APPENDED_JSON = re.compile(r"(?<=^\})\s*^(?=\{)", re.MULTILINE)
_APPENDED_LIST = re.compile(r'(?<=^  resourceVersion: "")\r?\n(?=apiVersion: )', re.MULTILINE)


def read_documents(path: Path) -> list[Any]:
    return parse_documents(read_text(path), path)


def parse_documents(text: str, source: object) -> list[Any]:
    """The non-empty documents of a YAML or JSON text. Dates stay strings, as they do for Kubernetes."""
    try:
        if text.lstrip()[:1] in ("{", "["):
            # JSON indented with tabs is not YAML, and YAML in flow style is not JSON.
            with contextlib.suppress(msgspec.DecodeError, RecursionError):
                return [msgspec.json.decode(one) for one in _APPENDED_JSON.split(text)]
        text = _APPENDED_LIST.sub("\n---\n", text)
        _check_limits(text, source)
        return [document for document in yaml.load_all(text, _loader()) if document is not None]
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not valid YAML or JSON: {_without_excerpt(error)}.") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{source} is not valid YAML: a value does not suit its type, or its !!tag.") from error


def dump_yaml(*documents: Any) -> str:
    return str(yaml.safe_dump_all(documents, sort_keys=False, explicit_start=True, allow_unicode=True, width=1000))


def _without_excerpt(error: Exception) -> str:
    """PyYAML may quote the line, and the line may hold a secret."""
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        return str(error).splitlines()[0]
    return f"{getattr(error, 'problem', '')} at line {mark.line + 1}, column {mark.column + 1}"


@functools.cache
def _loader() -> Any:
    loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    for tag in ("timestamp", "value"):
        loader.add_constructor(f"tag:yaml.org,2002:{tag}", loader.construct_yaml_str)
    loader.add_constructor("tag:yaml.org,2002:map", _mapping_without_repeats)
    return loader


def _mapping_without_repeats(loader: Any, node: Any) -> Any:
    """PyYAML would keep the last of two equal keys, and so lose the first of two manifests with no `---`."""
    seen = set()
    for key, _ in node.value:
        if isinstance(key.value, str) and key.value != "<<":
            if key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"the key {key.value[:40]!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(key.value)
    return loader.construct_mapping(node)


def _check_limits(text: str, source: object) -> None:
    """Walk the parser's events, which neither recurse nor expand aliases."""
    start, end, alias = yaml.CollectionStartEvent, yaml.CollectionEndEvent, yaml.AliasEvent
    sizes: dict[str, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    values = aliased = 0
    for event in yaml.parse(text, _loader()):
        values += 1
        if isinstance(event, start):
            open_collections.append((event.anchor, values))
            if event.anchor:
                sizes[event.anchor] = MAX_ALIASED_VALUES + 1  # an alias inside its own anchor never ends
            if len(open_collections) > MAX_DEPTH:
                raise InputError(f"{source} nests deeper than {MAX_DEPTH} levels at line {event.start_mark.line + 1}.")
        elif isinstance(event, end):
            anchor, first = open_collections.pop()
            if anchor:
                sizes[anchor] = values - first
        elif isinstance(event, alias):
            size = sizes.get(event.anchor, 1)
            values += size
            aliased += size
            if aliased > MAX_ALIASED_VALUES:
                raise InputError(f"{source} has aliases that expand to more than {MAX_ALIASED_VALUES:,} values.")
