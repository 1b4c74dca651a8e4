"""A number for each tenant, from a dictionary, a CSV or a PromQL query."""

from __future__ import annotations

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from .._model.errors import InputError
from .._model.text import some
from .csv_input import Header, find_header, quoted
from .files import read_text
from .prometheus import Prometheus

RANGE = "$__range"
_GROUPING = re.compile(r"[\s'\u2019]")
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
# How a number looks when its decimal mark is a dot, and when it is a comma.
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?([0-9]*|[1-9][0-9]{{0,2}}([{group}][0-9]{{2,3}})*[{group}][0-9]{{3}})([{mark}][0-9]*)?([eE][+-]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}


def checked_activity(entries: Iterable[tuple[object, object]], source: object = "activity") -> dict[str, float]:
    """A tenant that appears more than once gets the sum."""
    activity: dict[str, float] = defaultdict(float)
    for tenant, value in entries:
        if not (name := str(tenant).strip()):
            raise InputError(f"{source}: the value {quoted(value)} has no tenant.")
        activity[name] += checked_number(value, f"{source}: the activity of {quoted(tenant)}")
    if not any(activity.values()):
        problem = "the activity is zero for every tenant" if activity else "the activity has no tenants"
        raise InputError(f"{source}: {problem}, so it cannot split a cost.")
    return dict(activity)


def checked_number(value: object, what: str) -> float:
    try:
        number = float(str(value))
    except ValueError:
        raise InputError(f"{what} is {quoted(value)}, which is not a number such as 1234.5.") from None
    if math.isnan(number):
        raise InputError(f"{what} is NaN; it must be a number.")
    if not 0 <= number < 1e30:
        raise InputError(f"{what} is {'negative' if number < 0 else 'infinite or too large'} ({value}).")
    return number


def query_activity(prometheus: Prometheus, promql: str, start: int, end: int) -> dict[str, float]:
    samples = prometheus.query(promql.replace(RANGE, f"{end - start}s"), end)
    labels = {label for sample in samples for label in sample.labels} - {"__name__"}
    if samples and "tenant" not in labels and len(labels) != 1:
        raise InputError(
            f"The activity query must give a `tenant` label or only one, not {some(sorted(labels)) or 'none'}."
        )
    label = "tenant" if "tenant" in labels else min(labels, default="")
    return checked_activity(((sample.labels.get(label, ""), sample.value) for sample in samples), "The activity query")


def read_activity(path: Path) -> dict[str, float]:
    lines = io.StringIO(read_text(path), newline="").readlines()
    header = find_header(lines, ["tenant"], path)
    rows = list(_rows(lines, header, path))
    tenant_at, value_at = header.names.index("tenant"), _value_column(header, rows, path)
    mark = _decimal_mark([_GROUPING.sub("", row[value_at]) for row in rows], header, path)
    entries = [(row[tenant_at], _plain(row[value_at], mark)) for row in rows]
    return _without_total(checked_activity(entries, path), path)


def _rows(lines: Sequence[str], header: Header, path: Path) -> Iterator[list[str]]:
    reader = csv.reader(lines[header.line :], delimiter=header.separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row] + [""] * len(header.names)
            if any(cells[len(header.names) :]):
                raise csv.Error("the row has more cells than the header")
            if any(cells):
                yield cells
    except csv.Error as error:
        raise InputError(f"{path}, line {header.line + reader.line_num}: {error}.") from error


def _value_column(header: Header, rows: Sequence[Sequence[str]], path: Path) -> int:
    others = {at: name for at, name in enumerate(header.names) if name not in ("tenant", "")}
    named = [at for at, name in others.items() if name in ("activity", "value")]
    numeric = [at for at in others if any(_is_number(_GROUPING.sub("", row[at])) for row in rows)]
    if len(found := named or numeric or list(others)) != 1:
        has = some(others.values()) or "none"
        raise InputError(f"{path} needs one column of numbers beside `tenant`, or one named `activity`; it has {has}.")
    return found[0]


def _is_number(text: str) -> bool:
    return bool(text) and any(spelling.fullmatch(text) for spelling in _SPELLINGS.values())


def _plain(cell: str, mark: str) -> str:
    text, group = _GROUPING.sub("", cell), "," if mark == "." else "."
    return text.replace(group, "").replace(mark, ".") if _is_number(text) else cell


def _decimal_mark(values: Sequence[str], header: Header, path: Path) -> str:
    """The one under which all numbers read. Only in a file separated by commas is 1.234 taken at its word."""
    numbers = list(filter(_is_number, values))
    marks = [mark for mark, spelling in _SPELLINGS.items() if all(map(spelling.fullmatch, numbers))]
    if not marks:
        raise InputError(f"{path} mixes decimal dots and decimal commas. Write numbers such as 1234.5.")
    for value in numbers if len(marks) > 1 else ():
        if _AMBIGUOUS.fullmatch(value) and (header.separator != "," or "," in value):
            raise InputError(
                f"{path}: in {quoted(value)}, the mark may be decimal or group thousands. Write it such as 1234.5."
            )
    return marks[0]


def _without_total(activity: Mapping[str, float], path: Path) -> dict[str, float]:
    """A spreadsheet's row of totals would take half of the cost."""
    rest = {
        tenant: value for tenant, value in activity.items() if not re.fullmatch(r"(?i)(grand )?total:?|sum", tenant)
    }
    for name in activity.keys() - rest.keys():
        if not math.isclose(activity[name], sum(rest.values()), rel_tol=1e-3):
            raise InputError(f"{path}: the row {quoted(name)} looks like a total, but is not the sum of the others.")
    return rest
