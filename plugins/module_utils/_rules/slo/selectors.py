"""Series selectors: reading them, and making up series that they select."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._model.errors import InputError
from ..._model.libraries import LazyLibrary, Record
from .promql import LABEL_NAME, METRIC_NAME, quoted

_regex_parser = LazyLibrary("re._parser")

MAX_LENGTH = 4000
_MATCHER = re.compile(
    rf"""\s*({LABEL_NAME})\s*(=~|!~|!=|=)\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)\s*(?:,|$)"""
)
_MOST_EXAMPLES = 50


class Matcher(Record, frozen=True):
    label: str
    operator: str
    value: str

    def accepts(self, value: str) -> bool:
        same = re.fullmatch(self.value, value) is not None if "~" in self.operator else value == self.value
        return same != self.operator.startswith("!")

    def __str__(self) -> str:
        return f"{self.label}{self.operator}{quoted(self.value)}"


class Selector(Record, frozen=True):
    metric: str
    matchers: tuple[Matcher, ...] = ()

    def accepts(self, label: str, value: str) -> bool:
        return all(matcher.accepts(value) for matcher in self.matchers if matcher.label == label)

    def __str__(self) -> str:
        return self.metric + (f"{{{','.join(map(str, self.matchers))}}}" if self.matchers else "")


def parse_selector(text: str) -> Selector:
    """Only a selector passes, and it is written out again from its parts, so no text becomes query."""
    match = re.fullmatch(rf"({METRIC_NAME})\s*(?:\{{(.*)\}})?", text.strip(), re.DOTALL)
    if not match:
        raise InputError(
            f'{text[:80]!r} is not a series selector such as http_requests_total{{job="api"}}.'
            " Leave out rate(), sum() and the range."
        )
    return Selector(match[1], parse_matchers(match[2] or ""))


def parse_matchers(text: str) -> tuple[Matcher, ...]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"A selector has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    matchers, rest = [], text.strip()
    while rest:
        if not (match := _MATCHER.match(rest)):
            raise InputError(f'{rest[:80]!r} is not a label matcher such as job="api" or code=~"5..".')
        matcher = Matcher(match[1], match[2], _unquoted(match[3]))
        try:
            matcher.accepts("")
        except (re.error, RecursionError, OverflowError) as error:
            raise InputError(f"The regular expression of {str(matcher)[:80]} cannot be read: {error}.") from error
        matchers.append(matcher)
        rest = rest[match.end() :]
    return tuple(matchers)


def _unquoted(literal: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        if match[1] not in "\\\"'":
            raise InputError(f"In {literal[:80]}, write the backslash before '{match[1]}' twice, as PromQL wants.")
        return match[1]

    return literal[1:-1] if literal[0] == "`" else re.sub(r"\\(.)", unescape, literal[1:-1])


def series_name(metric: str, labels: Mapping[str, str]) -> str:
    return str(Selector(metric, tuple(Matcher(label, "=", value) for label, value in labels.items() if value)))


def example_labels(
    inside: Sequence[Selector], outside: Selector | None = None, *, needed: Iterable[str] = ()
) -> dict[str, str] | None:
    """Labels that all of `inside` select and `outside` does not, with values for the `needed` ones. None if none."""
    matchers = [matcher for selector in (*inside, outside) if selector for matcher in selector.matchers]
    choices = {}
    for label in dict.fromkeys([*(matcher.label for matcher in matchers), *needed]):
        values = [value for matcher in matchers if matcher.label == label for value in _examples(matcher)]
        tried = [*values, "example", "0", ""]
        choices[label] = [value for value in tried if all(selector.accepts(label, value) for selector in inside)]
    if not all(choices.values()):
        return None
    labels = {label: values[0] for label, values in choices.items()}
    if outside is None:
        return labels
    refused = ((label, value) for label in choices for value in choices[label] if not outside.accepts(label, value))
    return next((labels | {label: value} for label, value in refused), None)


def _examples(matcher: Matcher) -> list[str]:
    return _texts(_regex_parser.parse(matcher.value)) if "~" in matcher.operator else [matcher.value]


def _texts(pattern: Any) -> list[str]:
    """Some texts that a parsed regular expression probably matches; the caller tries them."""
    texts = [""]
    for operation, argument in pattern:
        texts = [text + part for part in _parts(operation.name, argument) for text in texts][:_MOST_EXAMPLES]
    return texts


def _parts(operation: str, argument: Any) -> list[str]:
    match operation:
        case "LITERAL":
            return [chr(argument)]
        case "RANGE":
            return [chr(argument[0]), chr(argument[1])]
        case "IN":
            return [part for kind, value in argument for part in _parts(kind.name, value)]
        case "BRANCH":
            return [text for branch in argument[1] for text in _texts(branch)]
        case "SUBPATTERN":
            return _texts(argument[3])
        case "MAX_REPEAT" | "MIN_REPEAT":
            return [(text * min(max(argument[0], 1), 100))[:200] for text in _texts(argument[2])]
        case "AT":
            return [""]
    return ["0", "x"]
