"""CSV rows with more or fewer cells than the header, whose values may have moved to other columns."""

from collections.abc import Sequence

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.errors import InvalidInput, listing, quote
from wingspan.tables.cleaning.names import find_columns, header_key, names_an_id, numbered_names
from wingspan.tables.cleaning.numbers import ANY_NUMBER
from wingspan.tables.columns import Column
from wingspan.tables.readers.header import TOP_ROWS, Header, empty_rows
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import Table

_WHOLE = r"^\s*-?\d+\s*$"


def has_row_names(
    columns: Sequence[Column], widths: Ints, header: Header, spec: ColumnSpec, separator: str
) -> bool:
    """Whether every row starts with a name that has no heading, as R writes them."""
    names = header.names
    if widths.max() <= len(names):
        return False
    rows = header.row + 1 + np.flatnonzero(widths[header.row + 1 :] > 1)
    if not _could_have_row_names(columns[0], widths, rows, names):
        return False
    numbered = _counts_up(columns[0].take(rows).floats())
    ends_empty = bool(columns[len(names)].take(rows).blank().all())  # as after a stray separator
    used = [match.index for match in find_columns(numbered_names(names), spec.needed_features)]
    if not used:
        return numbered or not ends_empty

    fits_as_it_is = _hold_numbers([columns[at] for at in used], rows)
    fits_shifted = _hold_numbers([columns[at + 1] for at in used], rows)
    if not (fits_as_it_is and fits_shifted):
        return fits_shifted
    if not ends_empty:
        return numbered or separator != ","  # else the extra cell may be half of a `5,1`
    first_is_needed = 0 in used or header_key(names[0]) in map(header_key, spec.label_choices)
    if numbered and first_is_needed:
        return True
    _refuse_if_ambiguous(columns, rows, names, separator)
    return False


def _could_have_row_names(first: Column, widths: Ints, rows: Ints, names: list[str]) -> bool:
    """Every row has one cell more than the header, and starts with a cell that no other row has."""
    if not len(rows) or (widths[rows] != len(names) + 1).any():
        return False
    if not names or not names[0] or names_an_id(names[0]):
        return False
    cells = first.take(rows)
    return not cells.blank().any() and len(cells.distinct()[0]) == len(rows)


def _hold_numbers(columns: Sequence[Column], rows: Ints) -> bool:
    return all(column.take(rows[:TOP_ROWS]).matching(r"^\W*\d").any() for column in columns)


def _refuse_if_ambiguous(columns: Sequence[Column], rows: Ints, names: list[str], separator: str) -> None:
    """Whole numbers in the first cells could be row names or values."""
    first_is_whole, second_is_whole = (column.take(rows).matching(_WHOLE).all() for column in columns[:2])
    may_be_decimal_comma = separator == "," and second_is_whole  # which `check_widths` refuses
    if first_is_whole and not may_be_decimal_comma:
        raise InvalidInput(
            f"Every row has one cell more than the header's {len(names)}, so its first cell may be a row "
            f"name or its {quote(names[0])}. Start the header with a {separator!r} if these are row names, "
            "and otherwise end it with one.",
            code="misaligned_cells",
        )


def _counts_up(numbers: Floats) -> bool:
    return len(numbers) > 2 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def check_widths(table: Table, widths: Ints, expected: int) -> None:
    """Refuses rows that are too long, and marks as broken the short ones that cannot be trusted."""
    named = max((index + 1 for index, name in enumerate(table.header) if name), default=0)
    if (widths > expected).any():
        while expected > max(named, 1) and table.column(expected - 1).blank().all():
            expected -= 1  # The header has stray separators too.
        _check_long_rows(table, widths, expected)
    for width in np.unique(widths[widths < named]).tolist():
        if len(rows := _doubtful_short_rows(table, widths, width)):
            table.broken[f"it has only {width} of the header's {named} cells"] = rows


def _check_long_rows(table: Table, widths: Ints, expected: int) -> None:
    extra = [table.column(index) for index in range(expected, widths.max())]
    shifted = ~empty_rows(extra, len(widths))
    # An empty extra cell is a stray separator, unless it may be the last column's, pushed along.
    if (widths != widths[0]).any():
        shifted |= (widths > expected) & table.column(expected - 1).blank().any()
    elif table.separator == ",":
        whole = np.array([table.column(index).matching(_WHOLE) for index in range(expected)])
        shifted |= (whole[1:] & whole[:-1]).any(axis=0).all()
    if shifted.any():
        rows = table.row_numbers[shifted]
        raise InvalidInput(
            f"There are more cells than the header's {expected} in row {listing(rows, len(rows))}, so values "
            f"may be in the wrong columns. Put quotes around cells that hold {table.separator!r}, such as a "
            "number with a decimal comma, and give the header as many cells as the rows.",
            code="misaligned_cells",
        )


def _doubtful_short_rows(table: Table, widths: Ints, width: int) -> Ints:
    """The rows of this width that may have lost a cell in the middle, and not just their empty last ones."""
    last, omitted = table.column(width - 1), table.column(width)
    doubtful = (widths == width) & (omitted.blank().mean() <= 0.5)
    if doubtful.any() and not omitted.matching(ANY_NUMBER).any():
        # Had a text moved left, it would stand out in its new column.
        which = last.distinct()[1]
        doubtful &= ~(np.isin(which, which[widths > width]) | last.matching(ANY_NUMBER))
    return np.flatnonzero(doubtful)
