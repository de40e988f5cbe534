"""What a person needs to see of a table to pick its label and its features."""

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.errors import InvalidInput
from wingspan.schemas.columns import Column, Columns, Row
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import FileOptions
from wingspan.tables.cleaning.labels import Labels, looks_like_an_id, missing_labels
from wingspan.tables.cleaning.names import column_features
from wingspan.tables.cleaning.numbers import holds_numbers, read_numbers
from wingspan.tables.cleaning.placeholders import has_minus_one_twice, placeholders
from wingspan.tables.cleaning.summaries import BARE_CAPTION, summary_rows
from wingspan.tables.columns import literally, texts_at
from wingspan.tables.readers import read_table
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import Table, check_area
from wingspan.tables.upload import Upload

_ROWS_FOR_EXAMPLES = 2000
_EXAMPLES, _FIRST_ROWS, _SHOWN_CHARACTERS = 3, 5, 40


def describe(upload: Upload, limits: Limits) -> Columns:
    table = read_table(upload, ColumnSpec(), limits)
    check_area(len(table.row_numbers), len(table.header), limits)
    named = [(index, each.unit) for index, each in enumerate(column_features(table.header)) if each.name]
    if not named:
        raise InvalidInput(
            "No header was found. Put the names of the columns above the rows.", code="no_header"
        )
    rows = _specimen_rows(table)
    first = rows[:_FIRST_ROWS]
    cells = [texts_at(table.column(index), first) for index, _ in named]
    return Columns(
        sheets=table.sheets,
        sheet=table.sheet,
        header_row=table.header_row,
        rows=len(rows),
        columns=[_column(table, index, rows, unit, upload.options) for index, unit in named],
        features=list(table.default_features),
        first_rows=[
            Row(row=number, cells=list(map(_shortened, texts)))
            for number, *texts in zip(table.row_numbers[first].tolist(), *cells, strict=True)
        ],
        notes=table.notes,
    )


def _specimen_rows(table: Table) -> Ints:
    """As far as the first column shows, with no label or measurements named yet."""
    first, kept = table.column(0), np.ones(len(table.row_numbers), np.bool_)
    for rows in table.broken.values():
        kept[rows] = False
    if table.headings and table.headings[0][0]:
        kept &= ~first.matching(f"^{literally(table.headings[0][0])}$")
    if table.from_file and first.matching(BARE_CAPTION).any():
        kept[summary_rows(Labels("", *first.distinct()), None, [], kept)] = False
    return np.flatnonzero(kept)


def _column(table: Table, index: int, rows: Ints, unit: str | None, options: FileOptions) -> Column:
    cells = table.column(index).take(rows)
    texts, which = cells.distinct()
    numeric = holds_numbers(cells, unit, options, table.separator)
    if numeric:
        (read,), _ = read_numbers([cells], [unit], options, table.separator)
        has_value, unit = ~np.isnan(read.values), read.unit
        if not options.literal_numbers:
            has_value[placeholders(read.values, 1, None, has_minus_one_twice([read.values]))] = False
    else:
        missing = missing_labels(texts, options)
        has_value = np.array(
            [code not in missing and bool(text.strip()) for code, text in enumerate(texts)], bool
        )[which]
    present = which[has_value]
    distinct = int(np.count_nonzero(np.bincount(present)))
    first = dict.fromkeys(present[:_ROWS_FOR_EXAMPLES].tolist())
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
