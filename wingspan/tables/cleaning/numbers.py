"""Cells to numbers. `1,234` and `1.234` are read only where the table or the caller shows their meaning."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.errors import quote
from wingspan.schemas.options import FileOptions
from wingspan.tables.columns import Column, literally, texts_at
from wingspan.units import unit_symbol

_MISSING = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", r"\n", "-", "–", "—", "?", "."}
_JUDGED_ROWS = 2000  # Enough to tell numbers from text, which is slow to read as numbers.
_MARKS = {"point": ".", "comma": ","}
_OTHER_MARK = {".": ",", ",": "."}
_EITHER_WAY = r"^\s*[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}\s*$"
_BEYOND_DIGITS = r"[^-0-9.,]"
_STARTS_AS_NUMBER = r"^\s*[-+−]?[.,]?[0-9]"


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


def is_quantity(text: str) -> bool:
    """A number, with or without a unit."""
    return is_number(text) or _unit_suffix(text) is not None


@dataclass
class Numbers:
    """One column, as typed."""

    cells: Column
    values: Floats  # NaN where a cell is missing, and infinite where it cannot be read.
    unit: str | None
    problems: dict[str, str]  # What is wrong with each text that cannot be read.
    thousands: Ints  # The rows in which `1,234` or `1.234` was taken for 1234.
    has_text: bool  # Whether any cell is neither empty nor a plain number.

    def problem(self, row: int) -> str:
        (text,) = texts_at(self.cells, slice(row, row + 1))
        reason = self.problems.get(text, "is too large a number. Correct it or leave it empty.")
        return f"{quote(text, 24)} {reason}"


def read_numbers(
    columns: Sequence[Column], units: Sequence[str | None], options: FileOptions, separator: str
) -> tuple[list[Numbers], str]:
    """Columns that share a decimal mark, and that mark. `units` are those that the header states."""
    read = [_plainly(column, unit) for column, unit in zip(columns, units, strict=True)]
    given = _MARKS[options.decimal] if options.decimal else None
    usual = given or ("," if separator == ";" else ".")
    may_have_commas = usual == "," or any(each.has_text and each.cells.matching(",").any() for each in read)
    shown = [_marks_shown(each.cells) if may_have_commas else set() for each in read]
    shown_in_table = set().union(*shown)
    also_missing = {_tidy(text).casefold() for text in options.na}

    for numbers, own in zip(read, shown, strict=True):
        if given:
            meanings = dict.fromkeys(".,", given)
        elif may_have_commas:
            meanings = _meanings(numbers.cells, own, shown_in_table, usual)
        else:
            meanings = {".": "."}
        if len(rows := _read_in_bulk(numbers, own, meanings)):
            _read_texts(numbers, rows, meanings, also_missing, noting_thousands=not given)
        if also_missing:
            _blank_missing_numbers(numbers.values, also_missing, usual)
    if not given and len(shown_in_table) == 1:
        return read, shown_in_table.pop()
    return read, usual


def holds_numbers(column: Column, unit: str | None, options: FileOptions, separator: str) -> bool:
    """Whether most of its values are numbers, by their looks, whatever their decimal mark means."""
    filled = np.flatnonzero(~column.blank())
    judged = column.take(filled[:: len(filled) // _JUDGED_ROWS + 1])
    (sample,), _ = read_numbers([judged], [unit], options, separator)
    texts, which = sample.cells.distinct()
    is_value = ~np.isnan(sample.values)
    numbers = np.count_nonzero(np.array(list(map(is_number, texts)), bool)[which] & is_value)
    return bool(numbers > np.count_nonzero(is_value) / 2)


def _read_in_bulk(numbers: Numbers, shown: set[str], meanings: dict[str, str]) -> Ints:
    """Reads the cells that are plain numbers under the column's mark. Gives the rows that are left."""
    column, mark = numbers.cells, "," if "," in shown else "."
    if mark == ",":
        numbers.values[:] = column.floats(",")
    unread = ~np.isfinite(numbers.values) if numbers.has_text else np.isinf(numbers.values)
    if meanings.get(mark) != mark or len(shown) > 1:  # then a cell that was read may be `1.234` for 1234
        unread |= column.matching(_EITHER_WAY)
    elif mark == ",":
        unread |= column.matching(r"\.")
    return np.flatnonzero(unread)


def _blank_missing_numbers(values: Floats, also_missing: set[str], mark: str) -> None:
    """By value, so that na=0 covers `0.0` too."""
    codes = [_read(text, dict.fromkeys(".,", mark)) for text in also_missing if is_number(text)]
    values[np.isin(values, [code for code in codes if isinstance(code, float)])] = np.nan


def _plainly(column: Column, stated: str | None) -> Numbers:
    """The plain numbers. A unit that follows all of them, or repeats the header's, is the column's."""
    values = column.floats()
    if not len(unread := np.flatnonzero(np.isnan(values))):
        return Numbers(column, values, stated, {}, unread, has_text=False)
    rest = column if len(unread) == len(values) else column.take(unread)
    has_text = not rest.blank().all()
    if has_text and rest.matching(_BEYOND_DIGITS).any():
        with_digits, bare = rest.matching(_STARTS_AS_NUMBER), rest.matching(ANY_NUMBER)
        suffixes = {
            _unit_suffix(text) for text in rest.take(np.flatnonzero(with_digits & ~bare)).distinct()[0]
        }
        typed = [suffix for suffix in suffixes if suffix]
        units = set(map(unit_symbol, typed))
        in_every_cell = len(unread) == len(values) and not bare.any()
        if len(units) == 1 and (units == {stated} or (in_every_cell and not stated)):
            column = column.without(rf"(?:{'|'.join(map(literally, typed))})\s*$")
            values, stated = column.floats(), units.pop()
    return Numbers(column, values, stated, {}, unread[:0], has_text)


def _unit_suffix(text: str) -> str | None:
    text = text.strip()
    split = (at for at in range(len(text) - 1, max(len(text) - 16, 0), -1) if text[at - 1].isdigit())
    suffixes = (text[at:].strip() for at in split if not text[at].isdigit() and is_number(text[:at]))
    return next((suffix for suffix in suffixes if unit_symbol(suffix)), None)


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


def _read_texts(
    numbers: Numbers, rows: Ints, meanings: dict[str, str], also_missing: set[str], noting_thousands: bool
) -> None:
    texts, which = numbers.cells.take(rows).distinct()
    results = [
        math.nan if _tidy(text).casefold() in also_missing else _read(text, meanings) for text in texts
    ]
    numbers.problems = {
        text: each for text, each in zip(texts, results, strict=True) if isinstance(each, str)
    }
    numbers.values[rows] = np.array([math.inf if isinstance(each, str) else each for each in results])[which]
    if noting_thousands and len(meanings) > 1:
        large = rows[np.isfinite(numbers.values[rows]) & (np.abs(numbers.values[rows]) >= 1000)]
        numbers.thousands = large[numbers.cells.take(large).matching(_EITHER_WAY)]


def _read(text: str, meanings: dict[str, str]) -> float | str:
    """The number in a cell, NaN if it is missing, or what is wrong with it."""
    text = _tidy(text)
    if text.casefold() in _MISSING:
        return math.nan
    marks = [mark for mark, matches in _IS_NUMBER.items() if matches(text)]
    if not marks and _unit_suffix(text):
        return "has a unit that is not its whole column's. Put one unit in the header."
    if not marks:
        return "is not a finite number. Correct it, or name it with na= if it means missing."
    mark = marks[0]
    if len(marks) == 2 and (sign := re.search("[.,]", text)):
        if sign[0] not in meanings:
            return "is ambiguous. Say which mark is meant with decimal=point or decimal=comma."
        mark = meanings[sign[0]]
    return float(re.sub(f"[{_OTHER_MARK[mark]} '’]", "", text).replace(",", "."))


def _tidy(text: str) -> str:
    if not text.isascii():  # Full-width digits and odd spaces, but not `10²`, which NFKC makes 102.
        wide = re.compile(r"[\s\uff00-\uffef]")
        text = wide.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text).replace("−", "-")
    return text.strip().strip("\x00\u200b\ufeff")
