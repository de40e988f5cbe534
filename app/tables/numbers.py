"""Cells to numbers. `1,234` and `1.234` are read only where the table shows what they mean."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from app.errors import MAX_LISTED_CELLS, BadCell, quote
from app.tables.table import Column, Floats, Table, bad_cells

_MISSING = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—", "?", "."}
_OTHER_MARK = {".": ",", ",": "."}
_EITHER_WAY = r"^\s*[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}\s*$"


def _number_pattern(mark: str) -> str:
    grouped = "|".join(rf"[1-9][0-9]{{0,2}}(?:[{gap}][0-9]{{3}})+" for gap in (_OTHER_MARK[mark], " '’"))
    digits = rf"(?:(?:[0-9]+|{grouped})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    return rf"^\s*[-+−]?{digits}(?:[eE][-+]?[0-9]+)?\s*$"


_NUMBER = {mark: _number_pattern(mark) for mark in ".,"}  # By decimal mark.
_IS_NUMBER = {mark: re.compile(pattern).match for mark, pattern in _NUMBER.items()}
ANY_NUMBER = "|".join(_NUMBER.values())


def is_missing(text: str) -> bool:
    return _tidy(text).casefold() in _MISSING


def is_number(text: str) -> bool:
    text = _tidy(text)
    return any(matches(text) for matches in _IS_NUMBER.values())


def read_numbers(table: Table, matches: Sequence[tuple[int, float]]) -> tuple[Floats, str]:
    """The matched columns times their factors, with NaN for what is missing, and the decimal mark."""
    columns = [table.column(index) for index, _ in matches]
    values = np.empty((len(table.row_numbers), len(columns)), order="F")
    for position, column in enumerate(columns):
        values[:, position] = column.floats()
    usual = "," if table.separator == ";" else "."
    in_doubt = usual == "," or any(
        np.isnan(plain).any() and column.matching(",").any()
        for column, plain in zip(columns, values.T, strict=True)
    )
    shown = [_marks_shown(column) if in_doubt else set() for column in columns]
    in_table = set().union(*shown)

    bad: list[BadCell] = []
    total = 0
    for (index, factor), column, numbers, own in zip(matches, columns, values.T, shown, strict=True):
        if "," in own:
            numbers[:] = column.floats(",")
        unread = ~np.isfinite(numbers)
        if in_doubt:
            unread |= column.matching(_EITHER_WAY)
        with np.errstate(over="ignore"):
            numbers *= factor
        unread |= np.isinf(numbers)
        unread[list(table.set_aside)] = False
        if not unread.any():
            continue
        rows = np.flatnonzero(unread)
        texts, which = column.distinct(rows)
        meanings = _meanings(column, own, in_table, usual)
        results = [_read(text, meanings, factor) for text in texts]
        numbers[rows] = np.array([math.inf if isinstance(r, str) else r for r in results])[which]
        failed = np.flatnonzero(np.isinf(numbers[rows]))
        total += len(failed)
        for at in failed[:MAX_LISTED_CELLS]:
            message = f"{quote(texts[which[at]], 24)} {results[which[at]]}"
            bad.append(BadCell(int(table.row_numbers[rows[at]]), table.header[index], message))
    if bad:
        raise bad_cells(sorted(bad), total)
    return values, in_table.pop() if len(in_table) == 1 else usual


def _marks_shown(column: Column) -> set[str]:
    """The decimal marks of the cells that can be read only one way."""
    point, comma = column.matching(_NUMBER["."]), column.matching(_NUMBER[","])
    return {mark for mark, cells in ((".", point & ~comma), (",", comma & ~point)) if cells.any()}


def _meanings(column: Column, own: set[str], in_table: set[str], usual: str) -> dict[str, str]:
    """For the sign in `1,234` and the one in `1.234`, the decimal mark to read it by, if that is known."""
    shown = own or in_table or {usual}
    if len(shown) > 1:
        return {}
    (mark,) = shown
    other = _OTHER_MARK[mark]
    # Among `1.5` and `2.3`, `1,234` may be a slip of the finger. Beside `1,234.5` it is not.
    groups = column.matching(rf"[0-9][{other}][0-9]{{3}}[.,][0-9]").any() if own else bool(in_table)
    return {mark: mark, other: mark} if groups and mark == usual else {mark: mark}


def _read(text: str, meanings: dict[str, str], factor: float) -> float | str:
    """The number in a cell, NaN if it is missing, or what is wrong with it."""
    text = _tidy(text)
    if text.casefold() in _MISSING:
        return math.nan
    marks = [mark for mark, matches in _IS_NUMBER.items() if matches(text)]
    if not marks:
        return "is not a finite number. Correct it or leave it empty."
    mark = marks[0]
    if len(marks) == 2 and (sign := re.search("[.,]", text)):
        if sign[0] not in meanings:
            return "is ambiguous. Drop a thousands mark, or add a 0 to decimals."
        mark = meanings[sign[0]]
    number = float(re.sub(f"[{_OTHER_MARK[mark]} '’]", "", text).replace(",", ".")) * factor
    return number if math.isfinite(number) else "is too large a number. Correct it or leave it empty."


def _tidy(text: str) -> str:
    if not text.isascii():  # Full-width digits and odd spaces, but not `10²`, which NFKC makes 102.
        wide = re.compile(r"[\s\uff00-\uffef]")
        text = wide.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text).replace("−", "-")
    return text.strip().strip("\x00\u200b\ufeff")
