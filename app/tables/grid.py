"""Cells laid out as in a spreadsheet: finding the header, and the rows that are no specimens."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from app.errors import InvalidInput, TooLarge, listing, quote
from app.tables.labels import SUMMARY, TOTAL, total_rows
from app.tables.names import find_columns, header_key, name_key, split_unit
from app.tables.numbers import ANY_NUMBER, is_missing, is_number
from app.tables.table import Floats, Integers, Mask, Table, Wanted
from app.tables.units import unit_symbol

TOP_ROWS = 200  # How far down the header may be.
MAX_COLUMNS = 16_384  # As in Excel.
_FOOT_ROWS = 10
_STATISTIC = re.compile(
    rf"{TOTAL}|(?i:^\s*(sum|average|avg|median|min(imum)?|max(imum)?|count|sd|sem?)[\s:.]*$)"
)


class TextColumn:
    def __init__(self, cells: pl.Series) -> None:
        self.cells = cells

    def floats(self, decimal_mark: str = ".") -> Floats:
        cells = self.cells if decimal_mark == "." else self.cells.str.replace(",", ".", literal=True)
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() > cells.null_count():
            numbers = cells.str.strip_chars().cast(pl.Float64, strict=False)
        return numbers.to_numpy(writable=True)

    def matching(self, pattern: str) -> Mask:
        return self.cells.str.contains(pattern).fill_null(False).to_numpy()

    def texts(self) -> pl.Series:
        return self.cells

    def distinct(self, rows: Integers | None = None) -> tuple[Sequence[str], Integers]:
        cells = (self.cells if rows is None else self.cells.gather(rows)).fill_null("")
        categories = pl.Categories.random()
        which = cells.cast(pl.Categorical(categories))
        return categories.to_series().to_list(), which.to_physical().to_numpy()


class Grid(NamedTuple):
    frame: pl.DataFrame  # All text, from the first row of the file on.
    widths: Integers | None = None  # How many cells each row had, where rows can differ.
    separator: str = ","


class Header(NamedTuple):
    score: int
    complete: bool
    row: int
    names: list[str]


def check_columns(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TooLarge(f"A row has {columns:,} cells, and at most {MAX_COLUMNS:,} are read. Remove some.")


def top_rows(frame: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in frame.head(TOP_ROWS).rows()]


def find_header(rows: list[list[str]], wanted: Wanted) -> Header:
    """The first row with all the wanted names. Failing that, the row that is most like a header."""
    needed = [{name_key(feature.name)} for feature in wanted.features]
    needed += [set(map(header_key, wanted.label_choices))] if wanted.label_choices else []
    best = Header(0, False, 0, [])
    above: list[str] = []
    for index, row in enumerate(rows):
        # A name in a cell merged over two rows is stored in the upper one.
        merged = [cell or upper for cell, upper in zip(row, above, strict=False)] + row[len(above) :]
        for names in [row, merged] if needed and merged != row else [row]:
            words = [name for name in names if any(map(str.isalpha, name)) and not is_number(name)]
            keys = set(map(header_key, names)) if needed else set()
            found = sum(not keys.isdisjoint(choices) for choices in needed)
            header = Header(found * MAX_COLUMNS + len(words), 0 < found == len(needed), index, names)
            if header.complete:
                return header
            best = header if header.score > best.score else best
        above = row
    return best


def to_table(grid: Grid, wanted: Wanted) -> Table:
    header = find_header(top_rows(grid.frame), wanted)
    names, start, notes = [name.strip() for name in header.names], header.row + 1, []
    used = find_columns(names, wanted.features)
    headings = [header.names]
    below = top_rows(grid.frame.slice(start, 1))
    if below and (with_units := _with_units(names, below[0], used)):
        names, start, headings = with_units, start + 1, [*headings, below[0]]
        notes.append(f"Row {start} was read as the units of the columns.")

    frame, row_numbers = grid.frame.slice(start), np.arange(start + 1, grid.frame.height + 1, dtype=np.int32)
    widths = None if grid.widths is None else grid.widths[start:]
    empty = _empty_rows(frame)
    if empty.any():
        if len(used) == len(names) and not empty.all():
            # With no other column, a row of empty cells is a specimen of which nothing is known.
            inner = np.arange(len(empty)) < np.flatnonzero(~empty)[-1]
            empty = empty & ~(inner if widths is None else inner & (widths == len(names)))
        frame, row_numbers = frame.filter(~empty), row_numbers[~empty]
        widths = None if widths is None else widths[~empty]

    table = frame_table(names, frame, row_numbers)
    table.notes, table.separator = notes, grid.separator
    if grid.widths is not None and widths is not None:
        expected = int(grid.widths[header.row])
        if (widths > expected).any():
            _check_long_rows(table, frame, widths, expected)
        table.set_aside |= _short_rows(frame, widths, expected)
        del table.header[expected:]
    for heading in headings:
        table.set_aside |= dict.fromkeys(_repeats(frame, heading), "it repeats the header")
    return table


def frame_table(names: list[str], frame: pl.DataFrame, row_numbers: Integers) -> Table:
    table = Table(names, lambda index: TextColumn(frame.to_series(index)), row_numbers)
    table.set_aside = dict.fromkeys(_summary_rows(frame), SUMMARY)
    return table


def _with_units(names: list[str], row: list[str], used: list[int]) -> list[str] | None:
    """The names with the units in the row below them, or None if that is no row of units."""
    texts = {i: row[i].strip().strip("()[]") for i in used or range(len(row)) if not is_missing(row[i])}
    units = {i: unit for i, text in texts.items() if (unit := unit_symbol(text))}
    if not units or any(map(is_number, texts.values())) or (used and len(units) < len(texts)):
        return None
    names = names.copy()
    for index, unit in units.items():
        stated = split_unit(names[index]).unit
        if stated is None:
            names[index] += f" [{unit}]"
        elif stated != unit:
            raise InvalidInput(f"The row below column {quote(names[index])} says {unit}. Keep one unit.")
    return names


def _empty_rows(frame: pl.DataFrame) -> Mask:
    empty = np.ones(frame.height, np.bool_)
    for column in frame:
        empty &= ~_starts_between(column, "!", "~")  # Settles most rows, far quicker than stripping them.
        empty[empty] = _blank(column.filter(empty))
        if not empty.any():
            break
    return empty


def _blank(cells: pl.Series) -> Mask:
    return (cells.str.strip_chars().fill_null("") == "").to_numpy()


def _starts_between(cells: pl.Series, first: str, beyond: str) -> Mask:
    return cells.is_between(pl.lit(first), pl.lit(beyond), closed="left").fill_null(False).to_numpy()


def _repeats(frame: pl.DataFrame, heading: list[str]) -> list[int]:
    same = pl.repeat(True, frame.height, eager=True)
    for column, text in zip(frame, heading, strict=False):
        if text and not (same := same & (column == text)).any():
            break
    return same.arg_true().to_list() if any(heading) else []


def _check_long_rows(table: Table, frame: pl.DataFrame, widths: Integers, expected: int) -> None:
    shifted = ~_empty_rows(frame[:, expected:])
    # An empty extra cell is a stray separator, unless it may be the last column's, pushed along.
    if (widths != widths[0]).any():
        shifted |= (widths > expected) & _blank(frame.to_series(expected - 1)).any()
    elif table.separator == ",":
        lines = frame.select(pl.concat_str(pl.all().fill_null(""), separator=",")).to_series()
        shifted |= lines.str.contains(r"(^|,) *-?\d+,\d+ *,").all()
    if shifted.any():
        rows = table.row_numbers[shifted]
        raise InvalidInput(
            f"There are more cells than the header's {expected} in row {listing(rows, len(rows))}, so values "
            f"may be in the wrong columns. Put quotes around cells that hold {table.separator!r}, such as a "
            "number with a decimal comma, and give the header as many cells as the rows."
        )


def _short_rows(frame: pl.DataFrame, widths: Integers, expected: int) -> Iterator[tuple[int, str]]:
    """The rows that may have lost a cell in the middle, rather than just their empty last ones."""
    for width in np.unique(widths[widths < expected]).tolist():
        last, omitted = frame.to_series(width - 1), frame.to_series(width)
        if _blank(omitted).mean() > 0.5:
            continue
        doubtful = widths == width
        if not _numeric(omitted).any():  # Had a text moved left, it would stand out in its new column.
            belongs = last.is_in(last.filter(widths > width).implode()).fill_null(False).to_numpy()
            doubtful &= ~(belongs | _numeric(last))
        reason = f"it has only {width} of the header's {expected} cells"
        yield from ((row, reason) for row in np.flatnonzero(doubtful).tolist())


def _numeric(cells: pl.Series) -> Mask:
    return TextColumn(cells).matching(ANY_NUMBER)


def _summary_rows(frame: pl.DataFrame) -> list[int]:
    if frame.is_empty():
        return []
    first = TextColumn(frame.select(pl.coalesce(pl.all())).to_series())
    rows = np.flatnonzero(~_starts_between(first.cells, "-", ":"))  # All but numbers.
    rows = rows[TextColumn(first.cells.gather(rows)).matching(TOTAL)]
    found = total_rows(rows, first.distinct(rows)[1], frame.height)
    # `Max` or `SD` may be data. It names a statistic only at the foot, in a column it is new to.
    for row in range(frame.height - 1, max(frame.height - _FOOT_ROWS, 1), -1):
        words = ((i, cell) for i, cell in enumerate(frame.row(row)) if cell and not is_number(cell))
        index, word = next(words, (0, ""))
        if not _STATISTIC.search(word) or (frame.to_series(index) == word).sum() > 1:
            break
        found.append(row)
    return found
