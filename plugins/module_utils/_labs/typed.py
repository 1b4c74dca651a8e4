"""Answer files, as people type them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .._io.documents import MAX_DEPTH, dump_yaml, parse_documents
from .._model.errors import InputError

_PAIR = re.compile(r"([^=:]+)[=:](.*)")
_COMMENT = re.compile(r"(^|\s)#.*")
_INTEGER = re.compile(r"\+?[0-9]{1,30}")
_DECIMAL = re.compile(r"[0-9]{1,30}\.[0-9]{1,30}")
_JSON_RULES = "JSON has straight double quotes, no comments, and no comma after the last item."


def render(file: str, content: Any) -> str:
    """In the form that the file's name calls for. Text is kept as it is, and a YAML list is several documents."""
    if isinstance(content, str):
        return content
    if file.endswith(".txt"):
        return "".join(f"{key}={value}\n" for key, value in content.items())
    if file.endswith(".json"):
        return json.dumps(content, indent=2) + "\n"
    return dump_yaml(*content) if isinstance(content, list) else dump_yaml(content)


def parse_pairs(text: str, file: str) -> dict[str, str]:
    pairs = []
    for number, typed in enumerate(text.splitlines(), 1):
        if line := _COMMENT.sub("", typed).strip():
            if not (match := _PAIR.fullmatch(line)):
                raise InputError(f"Line {number} of {file} is not key=value: {line[:60]!r}.")
            pairs.append((match[1].strip().lower(), match[2].strip().strip("\"'")))
    return _without_duplicates(pairs, file)


def parse_json(text: str, file: str) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a JSON value")

    if not text.strip():
        raise InputError(f"{file} is empty.")
    try:
        value = json.loads(
            text, object_pairs_hook=lambda pairs: _without_duplicates(pairs, file), parse_constant=refuse
        )
        too_deep = _is_deeper(value, MAX_DEPTH)
        json.dumps(value, ensure_ascii=False).encode()  # half of a \u surrogate pair could never be reported
    except RecursionError:
        too_deep = True
    except json.JSONDecodeError as error:
        raise InputError(f"{file} is not valid JSON: {error}. {_JSON_RULES}") from error
    except ValueError as error:
        raise InputError(f"{file} is not valid JSON: {error}.") from error
    if too_deep:
        raise InputError(f"{file} nests deeper than {MAX_DEPTH} levels.")
    return value


def parse_any(text: str, file: str) -> Any:
    """The content with numbers as numbers. Several YAML documents are a list."""
    if file.endswith(".txt"):
        return {key: number_or_text(value) for key, value in parse_pairs(text, file).items()}
    if file.endswith(".json"):
        return parse_json(text, file)
    documents = parse_documents(text, file)
    return documents[0] if len(documents) == 1 else documents


def number_or_text(text: str) -> int | float | str:
    return int(text) if _INTEGER.fullmatch(text) else float(text) if _DECIMAL.fullmatch(text) else text


def _without_duplicates(pairs: Iterable[tuple[str, Any]], file: str) -> dict[str, Any]:
    unique: dict[str, Any] = {}
    for key, value in pairs:
        if key in unique:
            raise InputError(f"{file} has the duplicate key {key[:60]}.")
        unique[key] = value
    return unique


def _is_deeper(value: Any, levels: int) -> bool:
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    return levels < 0 or any(_is_deeper(part, levels - 1) for part in parts)
