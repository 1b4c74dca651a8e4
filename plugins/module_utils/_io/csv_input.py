"""Find the table in a CSV as people save it: below a title, with any separator, in any letter case."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .._model.errors import InputError
from .._model.text import printable

HEADER_WITHIN = 100  # lines
_SEPARATORS = ",;\t|"


class Header(NamedTuple):
    line: int  # counted from 1
    separator: str
    names: list[str]  # lower case, with underscores


def find_header(lines: Iterable[str], required: Sequence[str], path: Path) -> Header:
    """The first row that holds every required name. Of a row with one cell, the separator cannot be told."""
    nearest: list[str] = []
    for number, line in zip(range(1, HEADER_WITHIN + 1), lines, strict=False):
        if "\0" in line:
            raise InputError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.")
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:10_000].rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])
            names = [re.sub(r"[\W_]+", "_", cell.lower()).strip("_") for cell in cells]
            found = [name for name in required if name in names]
            if len(found) == len(required) and len(names) > 1:
                if repeated := [name for name in required if names.count(name) > 1]:
                    raise InputError(f"{path}, line {number}: the column {repeated[0]} appears twice.")
                return Header(number, separator, names)
            nearest = max(nearest, found, key=len)
    if missing := nearest and [name for name in required if name not in nearest]:
        raise InputError(f"{path} lacks the column {' and '.join(missing)}. It needs {', '.join(required)}.")
    raise InputError(f"{path} has no header row with {', '.join(required)} in its first {HEADER_WITHIN} lines.")


def quoted(cell: object) -> str:
    return f"'{printable(cell)[:60]}'"
