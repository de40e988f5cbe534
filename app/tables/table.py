"""The one shape that every format is read into."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from app.errors import BadCell, InvalidInput, TooLarge, quote
from app.settings import Limits
from app.version import Feature

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]
Mask = NDArray[np.bool_]

BYTES_PER_CELL = 16  # What polars spends on a cell of text, even an empty one.


class Column(Protocol):
    """Work on a whole column at once. The rules look one by one only at the cells that stand out."""

    def floats(self, decimal_mark: str = ".") -> Floats:
        """A new array of the cells that are plain numbers, with NaN for all others."""

    def matching(self, pattern: str) -> Mask:
        """Which cells are text in which the regular expression is found."""

    def texts(self) -> Iterable[str | None]:
        """Every cell as text."""

    def distinct(self, rows: Integers | None = None) -> tuple[Sequence[str], Integers]:
        """The different cells of those rows as text ("" if empty), and which of them each row holds."""


class Wanted(NamedTuple):
    """The columns that a reader looks for. With no features it has to guess where the header is."""

    features: Sequence[Feature] = ()
    label_choices: Sequence[str] = ()


@dataclass
class Table:
    header: list[str]
    column: Callable[[int], Column]
    row_numbers: Integers  # As the person sees them. Everything else counts rows from 0.
    from_file: bool = True
    set_aside: dict[int, str] = field(default_factory=dict)  # Rows that are no specimen, and why.
    notes: list[str] = field(default_factory=list)
    merged: dict[int, Integers] = field(default_factory=dict)  # By column, first and last row numbers.
    separator: str = ","
    sheets: Sequence[str] = ()
    sheet: str | None = None


def bad_cells(cells: Sequence[BadCell], total: int) -> InvalidInput:
    first = cells[0]
    others = f" {total:,} cells need mending in all." if total > 1 else ""
    short = [replace(cell, column=cell.column[:40]) for cell in cells]
    return InvalidInput(
        f"Row {first.row}, column {quote(first.column)}: {first.message}{others}", short, total
    )


def check_rows(rows: int, limits: Limits) -> None:
    if rows > limits.max_rows:
        raise TooLarge(f"The table has more rows than {limits.naming('max_rows')}. Send fewer at a time.")


def check_unpacked(size: int, what: str, limits: Limits) -> None:
    if size > limits.max_unpacked_bytes:
        raise TooLarge(
            f"{what} would unpack to {size:,} bytes, over {limits.naming('max_unpacked_bytes')}. "
            "Remove the rows, columns and stray cells that are not needed."
        )


def check_area(rows: int, columns: int, limits: Limits) -> None:
    check_unpacked(rows * columns * BYTES_PER_CELL, f"A table of {rows:,} × {columns:,} cells", limits)
