"""The one shape that every format is read into, and the refusals that all readers share."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

from wingspan.arrays import Ints
from wingspan.errors import BadCell, InvalidInput, TooLarge, WingspanError, quote
from wingspan.schemas.limits import Limits
from wingspan.tables.columns import Column

BYTES_PER_CELL = 16  # What polars spends on a cell of text, even an empty one.
MAX_COLUMNS = 16_384  # As in Excel.


@dataclass
class Table:
    header: list[str]
    column: Callable[[int], Column]
    row_numbers: Ints  # As the person sees them. Everything else counts rows from 0.
    from_file: bool = True
    header_row: int | None = None
    headings: Sequence[list[str]] = ()  # The header and any row of units, as typed.
    broken: dict[str, Ints] = field(default_factory=dict)  # Why rows' cells may be out of place.
    notes: list[str] = field(default_factory=list)
    merged: dict[int, Ints] = field(default_factory=dict)  # By column, first and last row numbers.
    separator: str = ","
    sheets: Sequence[str] = ()
    sheet: str | None = None
    unnamed: Collection[int] = ()  # The columns that have no name in the file, whatever `header` calls them.
    landmarks: int | None = None  # How many a record has, if it is a TPS file.
    default_features: Sequence[str] = ()  # Where the format says which columns are measurements.

    def without_columns(self, indices: Collection[int]) -> Self:
        kept = [at for at in range(len(self.header)) if at not in indices]
        return replace(
            self,
            header=[self.header[at] for at in kept],
            column=lambda index: self.column(kept[index]),
            headings=[[heading[at] for at in kept] for heading in self.headings],
            merged={index: self.merged[at] for index, at in enumerate(kept) if at in self.merged},
            unnamed={index for index, at in enumerate(kept) if at in self.unnamed},
        )

    def with_columns(self, names: Sequence[str], column: Callable[[int], Column]) -> Self:
        """These follow its own. `column` counts them from 0."""
        width, added = len(self.header), cache(column)
        return replace(
            self,
            header=[*self.header, *names],
            column=lambda index: self.column(index) if index < width else added(index - width),
            headings=[[*heading, *[""] * len(names)] for heading in self.headings],
        )


def bad_cells(cells: Sequence[BadCell], total: int, opening: str = "") -> InvalidInput:
    first = cells[0]
    others = f" {total:,} cells need mending in all." if total > 1 else ""
    detail = f"{opening}Row {first.row}, column {quote(first.column)}: {first.message}{others}"
    return InvalidInput(
        detail, [replace(cell, column=cell.column[:40]) for cell in cells], total, code="bad_cell"
    )


def check_rows(rows: int, limits: Limits) -> None:
    if rows > limits.max_rows:
        raise TooLarge(f"The table has more rows than {limits.naming('max_rows')}. Send fewer at a time.")


def check_scores(rows: int, classes: int, advice: str, limits: Limits) -> None:
    if rows * classes > limits.max_scores:
        raise TooLarge(f"{rows:,} rows × {classes:,} classes is past {limits.naming('max_scores')}. {advice}")


def check_columns(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TooLarge(f"A row has {columns:,} cells, and at most {MAX_COLUMNS:,} are read. Remove some.")


def check_unpacked(size: int, what: str, limits: Limits) -> None:
    if size > limits.max_unpacked_bytes:
        raise TooLarge(
            f"{what} would unpack to {size:,} bytes, over {limits.naming('max_unpacked_bytes')}. "
            "Remove the rows, columns and stray cells that are not needed."
        )


def check_area(rows: int, columns: int, limits: Limits) -> None:
    check_unpacked(rows * columns * BYTES_PER_CELL, f"A table of {rows:,} × {columns:,} cells", limits)


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Whatever a library makes of a damaged file, the caller gets a refusal."""
    try:
        yield
    except (WingspanError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in Rust is no Exception, and has no class to import.
        raise InvalidInput(
            f"The file cannot be read as {kind}. It may be damaged, protected by a password, or of another "
            "format. Save it again.",
            code="unreadable_file",
        ).over_http("Or check the Content-Type, and send it with curl's --data-binary.") from error
