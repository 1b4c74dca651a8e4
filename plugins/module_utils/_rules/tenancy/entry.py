"""A value from the tenant list that knows where it stands, so that a complaint can say so."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Collection
from typing import Any, NoReturn

from ..._model.errors import InputError
from ..._model.quantity import QuantityError, counts_bytes, to_milli

_TYPE_NAMES = {dict: "a mapping", list: "a list", type(None): "nothing"}
_SMALLEST_PLAIN_BYTES = 1 << 20


class Entry:
    def __init__(self, value: Any, path: str = "") -> None:
        self.value = value
        self.path = path

    def refuse(self, problem: str) -> NoReturn:
        raise InputError(f"{self.path} {problem}".strip())

    def expected(self, what: str) -> NoReturn:
        self.refuse(f"must be {what}, not {_TYPE_NAMES.get(type(self.value)) or repr(self.value)[:70]}")

    @property
    def given(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> Entry:
        return Entry((self.value or {}).get(key), f"{self.path}.{key}" if self.path else key)

    def mapping(self, known: Collection[str] | None = None) -> dict[str, Entry]:
        if self.given and not isinstance(self.value, dict):
            self.expected("a mapping")
        for key in self.value or ():
            if known is not None and key not in known:
                self.refuse(f"has the unknown key {key[:70]!r}; {suggest(key, known)}")
        return {key: self[key] for key in self.value or ()}

    def items(self) -> list[Entry]:
        """A single text stands for a list of one."""
        if isinstance(self.value, str):
            return [self]
        if self.given and not isinstance(self.value, list):
            self.expected("a list")
        return [Entry(item, f"{self.path}[{index}]") for index, item in enumerate(self.value or ())]

    def text(self, valid: Callable[[str], bool] = bool, what: str = "some text") -> str:
        if isinstance(self.value, bool | int | float):
            self.refuse(f"must be text, but YAML read it as {str(self.value).lower()}; put it in quotes")
        if not isinstance(self.value, str) or not valid(self.value):
            self.expected(what)
        return self.value

    def choice(self, choices: Collection[str]) -> str:
        if not isinstance(self.value, str) or self.value not in choices:
            self.expected(f"one of {', '.join(choices)}")
        return self.value

    def quantity(self, resource: str) -> int:
        """In thousandths. Refuses what the API server would store although nobody means it."""
        text = str(self.value).strip()
        try:
            if type(self.value) not in (str, int, float) or not any(map(str.isdigit, text)):
                raise QuantityError(text)
            milli = to_milli(text)
        except QuantityError:
            self.expected(f"a quantity such as {'512Mi or 24Gi' if counts_bytes(resource) else '2 or 500m'}")
        if not 0 <= milli < 1000 * 2**63:
            self.expected("between 0 and 8Ei")
        if counts_bytes(resource) and milli and text.endswith("m") and milli < 1000 * _SMALLEST_PLAIN_BYTES:
            self.refuse(f"is {text}, which means thousandths of a byte; write {text[:-1]}Mi")
        if counts_bytes(resource) and text[-1].isdigit() and 0 < milli < 1000 * _SMALLEST_PLAIN_BYTES:
            self.refuse(f"is {text}, which means bytes; add a unit, as in {text}Mi or {text}Gi")
        if resource.endswith("cpu") and text.endswith(("i", "M", "G")):
            self.expected("cores or millicores, such as 2 or 500m")
        return milli


def suggest(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word[:70].lower(), known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"known are: {', '.join(sorted(known)) or 'none'}"
