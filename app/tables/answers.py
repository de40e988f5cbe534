"""The caller's rows with the answers beside them, as a CSV."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.tables.names import name_key
from app.tables.queries import Queries


def answers_csv(queries: Queries, added: Mapping[str, Sequence[Any] | NDArray[Any]]) -> bytes:
    """`queries` must have been read with `keep_cells`. None and NaN in `added` become empty cells."""
    import polars as pl

    from app.tables.sheets import write_csv

    table = queries.table
    if table is None:
        raise ValueError("The queries were read without keep_cells.")
    own = (table.column(index).texts() for index in range(len(table.header)))
    columns = [pl.Series(cells, dtype=pl.String) for cells in own]
    for answers in added.values():
        is_numeric = isinstance(answers, np.ndarray) and answers.dtype != object
        items = answers if is_numeric else [None if item != item else item for item in answers]
        columns.append(pl.Series(items, nan_to_null=True, strict=False))

    numbers = table.row_numbers
    if table.header_row and (first := table.header_row + len(table.headings)) + len(numbers) <= numbers[-1]:
        # Empty rows keep their places, so that the answers line up beside the caller's own sheet.
        places = pl.repeat(None, int(numbers[-1]) - first + 1, dtype=pl.UInt32, eager=True)
        places.scatter(numbers - first, np.arange(len(numbers)))
        columns = [column.gather(places) for column in columns]

    # Excel splits on semicolons wherever it expects decimal commas.
    decimal_comma = queries.decimal_mark == ","
    separator = ";" if decimal_comma or table.separator == ";" else ","
    return write_csv(
        [*table.header, *_free_names(list(added), table.header)], columns, separator, decimal_comma
    )


def _free_names(added: list[str], header: list[str]) -> list[str]:
    """Names for the added columns that cannot be taken for the caller's own."""
    own = set(map(name_key, header))
    taken = own | set(map(name_key, added))
    names = []
    for name in added:
        if name_key(name) in own:
            while name_key(name) in taken:
                name = f"predicted_{name}"
            taken.add(name_key(name))
        names.append(name)
    return names
