"""The caller's rows with the answers beside them, as a CSV."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wingspan.answers import Answers
from wingspan.arrays import Ints
from wingspan.schemas.catch import Shift
from wingspan.tables.queries import Queries
from wingspan.tables.upload import FEW_LINES
from wingspan.tables.writers.csv_text import csv_header, few_rows, free_names, many_rows

SEE_ABOVE = "measured differently: see the first row"


def csv_chunks(queries: Queries, blocks: Iterable[Answers], shift: Shift | None = None) -> Iterator[bytes]:
    def added() -> Iterator[dict[str, Any]]:
        for number, answers in enumerate(blocks):
            columns = answers.csv_columns()
            if queries.new_source is None:  # this version has no use for sources
                del columns["new_source"]
            if shift:  # in every row, so that no sorting or filtering hides it
                columns["shift"] = [SEE_ABOVE if number else shift.detail, *[SEE_ABOVE] * (len(answers) - 1)]
            yield columns

    return beside_own_cells(queries, added())


def beside_own_cells(
    queries: Queries, blocks: Iterable[Mapping[str, Sequence[Any] | NDArray[Any]]]
) -> Iterator[bytes]:
    """`queries` must have been read with `keep_cells`. Each block has the added columns for the next rows,
    in which None and NaN become empty cells."""
    table = queries.table
    if table is None:
        raise ValueError("The queries were read without keep_cells.")
    own: list[Any] = [table.column(index).texts() for index in range(len(table.header))]
    own_names = ["" if at in table.unnamed else name for at, name in enumerate(table.header)]
    # Excel splits on semicolons wherever it expects decimal commas.
    decimal_comma = queries.decimal_mark == ","
    separator = ";" if decimal_comma or table.separator == ";" else ","
    write = few_rows if len(table.row_numbers) <= FEW_LINES else many_rows
    start, next_number = 0, (table.header_row or 0) + len(table.headings)
    for added in blocks:
        if not start:
            yield csv_header([*own_names, *free_names(list(added), table.header)], separator)
        columns = [
            cells.tolist() if isinstance(cells, np.ndarray) and cells.dtype.kind != "f" else cells
            for cells in added.values()
        ]
        numbers = table.row_numbers[start : start + len(columns[0])]
        columns = [*(cells[start : start + len(numbers)] for cells in own), *columns]
        if table.header_row and next_number + len(numbers) <= numbers[-1]:
            # Empty rows keep their places, so that the answers line up beside the caller's own sheet.
            columns = [_spread(cells, numbers - next_number) for cells in columns]
        yield write(columns, separator, decimal_comma)
        start, next_number = start + len(numbers), int(numbers[-1]) + 1


def _spread(cells: Any, places: Ints) -> Any:
    is_numeric = isinstance(cells, np.ndarray)
    spread = np.full(places[-1] + 1, np.nan if is_numeric else None)
    spread[places] = cells if is_numeric else np.fromiter(cells, object)
    return spread if is_numeric else spread.tolist()
