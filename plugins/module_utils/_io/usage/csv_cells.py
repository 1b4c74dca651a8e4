"""SQL that reads the usage CSV's cells. A cell that cannot be read becomes BAD; an empty one becomes NULL.

Each expression tries the plain spelling first, and DuckDB evaluates the rest only for the cells that are left.
"""

from __future__ import annotations

import re
from typing import Any

from ..._model.errors import InputError
from ..csv_input import quoted

BAD = -1
LATEST = 7_258_118_400  # the year 2200

_DATES = (
    ("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d"),
    ("%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y"),
    ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%a, %d %b %Y"),
)
_TIMES = ("%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S.%f", "%H:%M:%S%z", "%H:%M:%S %z", "%H:%M:%S GMT")
_SPREADSHEET_DAY = re.compile(r"[3-6][0-9]{4}([.,][0-9]+)?")
# The last two are the header again, where files were joined.
_NO_VALUE = "('', 'nan', 'null', 'none', 'na', 'n/a', '#n/a', '-', 'cpu_cores', 'memory_bytes')"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def trimmed(column: str) -> str:
    return f"trim({column}, ' \t\u00a0\u202f')"


def cores(column: str) -> str:
    """No container uses thousands of cores, so a comma is a decimal comma."""
    return _number(column, 0, f"try_cast(replace({trimmed(column)}, ',', '.') AS DOUBLE)")


def byte_count(column: str) -> str:
    """524.288 is refused: the dot may or may not group thousands."""
    text = f"regexp_replace({column}, '[\\s\u00a0\u202f''\u2019]', '', 'g')"
    spelled = f"""CASE
        WHEN regexp_full_match({text}, '[1-9][0-9]{{0,2}}[.,][0-9]{{3}}') THEN NULL
        WHEN regexp_full_match({text}, '[0-9]{{1,3}}(,[0-9]{{2,3}})*,[0-9]{{3}}(\\.[0-9]+)?')
            THEN replace({text}, ',', '')
        WHEN regexp_full_match({text}, '[0-9]{{1,3}}(\\.[0-9]{{3}})+(,[0-9]+)?')
            THEN replace(replace({text}, '.', ''), ',', '.')
        ELSE replace({text}, ',', '.') END"""
    return _number(column, 1000, f"try_cast({spelled} AS DOUBLE)")


def _number(column: str, plain_from: int, spelled: str) -> str:
    return f"""CASE {_when_within(f"try_cast({column} AS DOUBLE)", plain_from, 1e18)} {_when_within(spelled, 0, 1e18)}
        WHEN lower({trimmed(column)}) NOT IN {_NO_VALUE} THEN {BAD} END"""


def _when_within(value: str, least: float, most: float) -> str:
    return f"WHEN {value} BETWEEN {least} AND {most} THEN {value}"


def seconds(database: Any, table: str, column: str, given_format: str | None) -> str:
    """Unix seconds. The first cell tells the kind of spelling; all cells must then agree on one reading of it."""
    if given_format:
        return _bounded(f"epoch(try_strptime({trimmed(column)}, {literal(given_format)}))")
    found = database.execute(f"SELECT {trimmed(column)} AS t FROM {table} WHERE t <> '' LIMIT 1").fetchone()
    first = found[0] if found else ""
    if _SPREADSHEET_DAY.fullmatch(first):
        return _bounded(f"round((try_cast(replace({column}, ',', '.') AS DOUBLE) - 25569) * 86400)")
    # 1.76723E+09 is what a spreadsheet leaves of a time.
    unix = f"try_cast(CASE WHEN NOT contains({column}, 'E') THEN {column} END AS DOUBLE)"
    if re.fullmatch(r"[0-9]{13}", first):
        return _bounded(f"{unix} / 1000")
    iso = f"""CASE WHEN {column} LIKE '____-__-_____:__:__Z' OR {column} LIKE '____-__-_____:__:__'
        THEN epoch(try_cast({column} AS TIMESTAMP))
        WHEN {trimmed(column)} LIKE '____-__-__%' THEN epoch(try_cast({trimmed(column)} AS TIMESTAMPTZ)) END"""
    if re.fullmatch(r"[0-9.]+", first):
        return _bounded(f"coalesce({unix}, {iso})")
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[^AP]*", first):
        return _bounded(f"coalesce({iso}, {unix})")
    return _bounded(_only_spelling(database, table, column, first))


def _bounded(value: str) -> str:
    return f"CASE {_when_within(value, 0, LATEST)} ELSE {BAD} END"


def _only_spelling(database: Any, table: str, column: str, first: str) -> str:
    def read(cell: str, date: str) -> str:
        formats = [f"{date}{comma} {time}" for comma in ("", ",") for time in _TIMES] + [date]
        tidy = f"trim(regexp_replace({cell}, '[\\s\u00a0\u202f]+', ' ', 'g'))"
        moment = f"epoch(try_strptime({tidy}, [{', '.join(map(literal, formats))}]))"
        return f"CASE {_when_within(moment, 0, LATEST)} END"

    known = [date for family in _DATES for date in family]
    tried = database.execute(f"SELECT {', '.join(read('t', date) for date in known)} FROM (SELECT {literal(first)} t)")
    dates = [date for date, moment in zip(known, tried.fetchone(), strict=True) if moment is not None]
    if len(dates) < 2:
        return read(column, dates[0]) if dates else "NULL"
    one, other = (read("t", date) for date in dates[:2])
    read_by_one, read_by_other, disputed = database.execute(
        f"SELECT count({one}), count({other}), min(t) FILTER ({one} <> {other})"
        f" FROM (SELECT DISTINCT {column} AS t FROM {table})"
    ).fetchone()
    if read_by_one == read_by_other and disputed:
        raise InputError(
            f"the timestamp {quoted(disputed)} may have its day or its month first. "
            f"Set timestamp_format, such as '{dates[0]} %H:%M' or '{dates[1]} %H:%M:%S'."
        )
    return read(column, dates[0] if read_by_one >= read_by_other else dates[1])
