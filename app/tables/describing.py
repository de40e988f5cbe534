"""What a person needs to see of a table to pick its label and its features."""

from typing import Literal

import numpy as np
from pydantic import Field

from app.errors import InvalidInput
from app.options import FileOptions
from app.schema import Schema
from app.settings import Limits
from app.tables.cells import Floats, Integers, literally, texts_at
from app.tables.labels import Labels, looks_like_an_id, missing_labels
from app.tables.names import column_features
from app.tables.numbers import is_number, read_numbers
from app.tables.placeholders import placeholders
from app.tables.readers import read_table
from app.tables.summaries import BARE_CAPTION, summary_rows
from app.tables.table import Table, Wanted, check_area
from app.tables.upload import Upload

_JUDGED_ROWS = 2000  # Enough to tell numbers from text, which is slow to read as numbers.
_EXAMPLES, _FIRST_ROWS, _SHOWN_CHARACTERS = 3, 5, 40


class Column(Schema):
    name: str
    kind: Literal["number", "text", "empty"] = Field(description="What most of its filled cells hold.")
    numeric: bool = Field(description="Whether `kind` is `number`.")
    unit: str | None
    gaps: float = Field(description="The share of rows with no value.")
    distinct: int = Field(description="How many different values it has.")
    counts_rows: bool = Field(description="It only numbers the rows, so it is no measurement.")
    looks_like_id: bool = Field(description="Its values are too many for it to be a label or a category.")
    examples: list[str]


class Row(Schema):
    row: int
    cells: list[str] = Field(description="One for each of `columns`, cut at 40 characters.")


class Columns(Schema):
    sheets: list[str]
    sheet: str | None
    header_row: int | None = Field(description="Null for JSON and Parquet.")
    rows: int
    columns: list[Column]
    first_rows: list[Row]
    notes: list[str]


def describe(upload: Upload, limits: Limits) -> Columns:
    table = read_table(upload, Wanted(), limits)
    check_area(len(table.row_numbers), len(table.header), limits)
    named = [(index, each.unit) for index, each in enumerate(column_features(table.header)) if each.name]
    if not named:
        raise InvalidInput("No header was found. Put the names of the columns above the rows.")
    rows = _specimen_rows(table)
    first = rows[:_FIRST_ROWS]
    cells = [texts_at(table.column(index), first) for index, _ in named]
    return Columns(
        sheets=table.sheets,
        sheet=table.sheet,
        header_row=table.header_row,
        rows=len(rows),
        columns=[_column(table, index, rows, unit, upload.options) for index, unit in named],
        first_rows=[
            Row(row=number, cells=list(map(_shortened, texts)))
            for number, *texts in zip(table.row_numbers[first].tolist(), *cells, strict=True)
        ],
        notes=table.notes,
    )


def _specimen_rows(table: Table) -> Integers:
    """As far as the first column shows, with no label or measurements named yet."""
    first, kept = table.column(0), np.ones(len(table.row_numbers), np.bool_)
    for rows in table.broken.values():
        kept[rows] = False
    if table.headings and table.headings[0][0]:
        kept &= ~first.matching(f"^{literally(table.headings[0][0])}$")
    if table.from_file and first.matching(BARE_CAPTION).any():
        kept[summary_rows(Labels("", *first.distinct()), None, [], kept)] = False
    return np.flatnonzero(kept)


def _column(table: Table, index: int, rows: Integers, unit: str | None, options: FileOptions) -> Column:
    cells = table.column(index).take(rows)
    texts, which = cells.distinct()
    filled = np.flatnonzero(~cells.blank())
    judged = cells.take(filled[:: len(filled) // _JUDGED_ROWS + 1])
    (sample,), _ = read_numbers([judged], [unit], options, table.separator)
    seen, seen_which = sample.cells.distinct()
    is_value = ~np.isnan(sample.values)
    # By its looks, so that a number whose decimal mark is in doubt counts too.
    numbers = np.count_nonzero(np.array(list(map(is_number, seen)), bool)[seen_which] & is_value)
    numeric = numbers > np.count_nonzero(is_value) / 2

    if numeric:
        (read,), _ = read_numbers([cells], [unit], options, table.separator)
        has_value, unit = ~np.isnan(read.values), read.unit
        if not options.literal_numbers:
            has_value[placeholders(read.values, 1, None)] = False
    else:
        missing = missing_labels(texts, options)
        has_value = np.array(
            [code not in missing and bool(text.strip()) for code, text in enumerate(texts)], bool
        )[which]
    present = which[has_value]
    distinct = int(np.count_nonzero(np.bincount(present)))
    first = dict.fromkeys(present[:_JUDGED_ROWS].tolist())
    return Column(
        name=table.header[index],
        kind="number" if numeric else "text" if len(present) else "empty",
        numeric=numeric,
        unit=unit,
        gaps=1 - len(present) / max(len(which), 1),
        distinct=distinct,
        looks_like_id=looks_like_an_id(table.header[index], distinct, len(present)),
        counts_rows=numeric and _counts_rows(read.values[np.isfinite(read.values)]),
        examples=[_shortened(texts[code]) for code in list(first)[:_EXAMPLES]],
    )


def _shortened(text: str) -> str:
    text = text.strip()
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"


def _counts_rows(numbers: Floats) -> bool:
    """Whole numbers that step by one, in any order and with a few left out."""
    steps = np.diff(np.sort(numbers))
    return (
        len(numbers) > 2 and not (numbers % 1).any() and bool(steps.min() > 0 and np.mean(steps == 1) > 0.7)
    )
