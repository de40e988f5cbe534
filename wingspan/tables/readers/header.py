"""Cells laid out as in a spreadsheet: finding the header, and the table below it."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools, Ints
from wingspan.errors import InvalidInput, quote
from wingspan.tables.cleaning.names import find_columns, header_key, numbered_names, split_unit
from wingspan.tables.cleaning.numbers import is_missing, is_quantity
from wingspan.tables.columns import Column, texts_at
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import Table
from wingspan.units import unit_symbol

TOP_ROWS = 200  # How far down the header is looked for.
_LOOK_AHEAD = 3
_ROWS_TO_JUDGE = 20  # whether a column holds numbers


class Header(NamedTuple):
    row: int  # From 0.
    names: list[str]
    complete: bool  # Whether it has all the wanted names.
    score: tuple[int, int, int]  # Wanted names, names above numbers, and all names: to pick among readings.


def top_rows(columns: Sequence[Column], header_row: int | None) -> list[list[str]]:
    top = slice(TOP_ROWS + (header_row or 0))
    return [list(row) for row in zip(*(texts_at(column, top) for column in columns), strict=True)]


def find_header(rows: list[list[str]], spec: ColumnSpec, header_row: int | None) -> Header:
    """The first row with all the wanted names. Failing that, the row that is most like a header."""
    needed = spec.keys
    candidates = range(len(rows))[header_row - 1 : header_row] if header_row else range(len(rows))
    found: dict[int, int] = {}
    for index in candidates if needed else ():
        for names in (rows[index], _with_names_above(rows, index)):
            keys = list(map(header_key, numbered_names(names)))
            found[index] = sum(not choices.isdisjoint(keys) for choices in needed)
            if found[index] and _holds_names_as_values(rows, index, keys, spec):
                found[index] = 0
            if found[index] == len(needed):
                return Header(index, names, True, (len(needed), 0, 0))
    if not candidates:
        return Header(len(rows), [], False, (0, 0, 0))

    above_numbers = _names_above_numbers(rows)
    filled = [index for index, row in enumerate(rows) if any(map(str.strip, row))]
    # A title can have as many words as the header, but the header is the last such row before the numbers.
    leads = {
        index
        for at, index in enumerate(filled)
        if all(above_numbers[below] < above_numbers[index] for below in filled[at + 1 : at + 1 + _LOOK_AHEAD])
    }

    def likeness(index: int) -> tuple[int, ...]:
        words = 0 if above_numbers[index] else sum(map(_is_word, rows[index]))
        return found.get(index, 0), above_numbers[index], above_numbers[index] and index in leads, words

    best = max(candidates, key=likeness)
    is_second_line = best and sum(map(_is_word, rows[best - 1])) > 1
    names = _with_names_above(rows, best) if is_second_line else rows[best]
    return Header(best, names, False, (found.get(best, 0), above_numbers[best], sum(map(_is_word, names))))


def _holds_names_as_values(rows: list[list[str]], index: int, keys: list[str], spec: ColumnSpec) -> bool:
    """As a row of a long table does: it has a number, and a feature's name with only words below it."""
    if not index or not any(map(is_quantity, rows[index])):
        return False
    features = set[str]().union(*spec.keys[: len(spec.needed_features)])
    places = [at for at, key in enumerate(keys) if key in features]
    below = {
        row[at] for row in rows[index + 1 : index + 1 + _ROWS_TO_JUDGE] for at in places if at < len(row)
    }
    return bool(places) and not any(map(is_quantity, below))


def _with_names_above(rows: list[list[str]], index: int) -> list[str]:
    """A name in a cell merged over two rows is stored in the upper one."""
    above = rows[index - 1] if index else []
    return [
        cell or upper for cell, upper in zip_longest(rows[index], above[: len(rows[index])], fillvalue="")
    ]


def _is_word(text: str) -> bool:
    return any(map(str.isalpha, text)) and not is_quantity(text) and not is_missing(text)


def _names_above_numbers(rows: list[list[str]]) -> list[int]:
    """For each row, how many different words it has in the columns that hold mostly numbers."""
    words: list[set[str]] = [set() for _ in rows]
    for column in zip_longest(*rows, fillvalue=""):
        numbers = [at for at, text in enumerate(column) if is_quantity(text)]
        worded = [at for at, text in enumerate(column) if _is_word(text)] if numbers else []
        if numbers and len(numbers) >= sum(at > numbers[0] for at in worded):
            for at in worded:
                words[at].add(column[at])
    return [0 if all(map(_unit_in, row)) else len(row) for row in words]


def number_columns(rows: list[list[str]], header: Header) -> list[str]:
    """The header's names that stand above more numbers than words."""
    columns = zip_longest(*rows[header.row + 1 :], fillvalue="")
    return [
        name.strip()
        for name, cells in zip(header.names, columns, strict=False)
        if name.strip() and sum(map(is_quantity, cells)) > sum(map(_is_word, cells))
    ]


def _unit_in(text: str) -> str | None:
    return unit_symbol(text.strip().strip("()[]（）［］"))


def to_table(
    columns: Sequence[Column], height: int, header: Header, spec: ColumnSpec, widths: Ints | None = None
) -> Table:
    """The rows below the header, less the empty ones. `widths` is how many cells each row of a CSV had."""
    if header.row >= height > 0:
        raise InvalidInput(
            f"The table has only {height:,} rows. Name one of them with header_row=.", code="no_header"
        )
    names, start = [name.strip() for name in header.names], header.row + 1
    used = [match.index for match in find_columns(numbered_names(names), spec.needed_features)]
    headings, notes = [header.names], []
    below = [text for column in columns[: len(names)] for text in texts_at(column, slice(start, start + 1))]

    def is_measured(index: int) -> bool:  # or else an `M` would be metres in a column of sexes
        return bool(used) or any(
            map(is_quantity, texts_at(columns[index], slice(start, start + _ROWS_TO_JUDGE)))
        )

    if below and (with_units := _with_units(names, below, used, is_measured)):
        names, start, headings = with_units, start + 1, [*headings, below]
        notes.append(f"Row {start} was read as the units of the columns.")

    empty = empty_rows([column.take(slice(start, None)) for column in columns], max(height - start, 0))
    if len(used) + len(spec.categories) == len(names) and empty.any() and not empty.all():
        # With no other column, a row of empty cells is a specimen of which nothing is known.
        inner = np.arange(len(empty)) < np.flatnonzero(~empty)[-1]
        empty &= ~(inner if widths is None else inner & (widths[start:] == len(names)))
    numbers = np.arange(start + 1, height + 1, dtype=np.int32)
    kept: slice | Ints = slice(start, None)
    if empty.any():
        numbers = numbers[~empty]
        kept = numbers - 1
    table = Table(names, lambda index: columns[index].take(kept), numbers)
    table.header_row, table.headings, table.notes = header.row + 1, headings, notes
    return table


def empty_rows(columns: Sequence[Column], height: int) -> Bools:
    empty = np.ones(height, np.bool_)
    for column in columns:
        rows = np.flatnonzero(empty)
        if not len(rows):
            break
        empty[rows] = (column if len(rows) == height else column.take(rows)).blank()
    return empty


def _with_units(
    names: list[str], row: list[str], used: list[int], is_measured: Callable[[int], bool]
) -> list[str] | None:
    """The names with the units in the row below them, or None if that is no row of units."""
    texts = {index: row[index] for index in used or range(len(row)) if not is_missing(row[index])}
    units = {index: unit for index, text in texts.items() if (unit := _unit_in(text)) and is_measured(index)}
    if not units or any(map(is_quantity, texts.values())) or (used and len(units) < len(texts)):
        return None
    names = names.copy()
    for index, unit in units.items():
        stated = split_unit(names[index]).unit
        if stated is None:
            names[index] += f" [{unit}]"
        elif stated != unit:
            raise InvalidInput(
                f"The row below column {quote(names[index])} says {unit}. Keep one unit.", code="bad_unit"
            )
    return names
