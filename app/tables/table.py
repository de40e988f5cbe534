"""The one shape that every format is read into, and the refusals that all readers share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from app.errors import BadCell, InvalidInput, TooLarge, WingspanError, quote
from app.settings import Limits
from app.tables.cells import Column, Integers
from app.tables.names import header_key
from app.version import Feature

BYTES_PER_CELL = 16  # What polars spends on a cell of text, even an empty one.
MAX_COLUMNS = 16_384  # As in Excel.


@dataclass(frozen=True, eq=False)  # as a key it is told by identity, which is quick
class Wanted:
    """The columns that a reader looks for. With none, it has to tell the header by its looks."""

    features: Sequence[Feature] = ()
    label_choices: Sequence[str] = ()
    others: Sequence[str] = ()  # such as categories

    @cached_property
    def keys(self) -> list[set[str]]:
        """For each column that is needed, the names that will do."""
        names = [[feature.name] for feature in self.features] + [[name] for name in self.others]
        return [set(map(header_key, choices)) for choices in (*names, self.label_choices) if choices]


@dataclass
class Table:
    header: list[str]
    column: Callable[[int], Column]
    row_numbers: Integers  # As the person sees them. Everything else counts rows from 0.
    from_file: bool = True
    header_row: int | None = None
    headings: Sequence[list[str]] = ()  # The header and any row of units, as typed.
    broken: dict[str, Integers] = field(default_factory=dict)  # Why rows' cells may be out of place.
    notes: list[str] = field(default_factory=list)
    merged: dict[int, Integers] = field(default_factory=dict)  # By column, first and last row numbers.
    separator: str = ","
    sheets: Sequence[str] = ()
    sheet: str | None = None


def bad_cells(cells: Sequence[BadCell], total: int, opening: str = "") -> InvalidInput:
    first = cells[0]
    others = f" {total:,} cells need mending in all." if total > 1 else ""
    detail = f"{opening}Row {first.row}, column {quote(first.column)}: {first.message}{others}"
    return InvalidInput(detail, [replace(cell, column=cell.column[:40]) for cell in cells], total)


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
            "format. Save it again."
        ).over_http("Or check the Content-Type, and send it with curl's --data-binary.") from error
