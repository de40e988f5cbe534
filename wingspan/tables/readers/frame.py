"""pandas and polars frames. Neither library is imported unless the caller has a frame of its."""

import io
import sys
from collections import Counter
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wingspan.errors import InvalidInput, quote
from wingspan.tables.columns import ArrayColumn, Column, ListColumn
from wingspan.tables.table import Table, check_columns


def is_instance(value: object, library: str, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def read_frame(frame: Any) -> Table:
    """A column is converted only when it is asked for. A pandas index is a column if it has a name."""
    is_pandas = is_instance(frame, "pandas", "DataFrame")
    names = list(frame.columns)
    levels = (
        [name for name in frame.index.names if name is not None and name not in names] if is_pandas else []
    )
    header = [str(name) for name in (*names, *levels)]
    check_columns(len(header))
    for name, count in Counter(header).items():
        if count > 1:
            raise InvalidInput(
                f"The frame has {count} columns {quote(name)}. Rename or remove all but one.",
                code="ambiguous_column",
            )

    @cache
    def column(index: int) -> Column:
        if not is_pandas:
            return _from_polars(frame.to_series(index))
        if index < len(names):
            return _from_pandas(frame[names[index]])
        return _from_pandas(frame.index.get_level_values(levels[index - len(names)]).to_series())

    return Table(header, column, np.arange(1, len(frame) + 1))


def to_parquet(table: Table) -> bytes:
    """A frame's table as a body that is read as the same table."""
    import polars as pl

    def series(column: Column) -> pl.Series:
        if isinstance(column, ArrayColumn):
            return pl.Series(column.cells, nan_to_null=True)
        return pl.Series(column.texts(), dtype=pl.String)

    file = io.BytesIO()
    pl.DataFrame({name: series(table.column(at)) for at, name in enumerate(table.header)}).write_parquet(file)
    return file.getvalue()


def as_typed(numbers: NDArray[Any]) -> NDArray[Any]:
    """Narrow floats are widened by their shortest text, so that their 0.1 is the 0.1 of a CSV."""
    is_narrow = numbers.dtype.kind == "f" and numbers.dtype != np.float64
    return numbers.astype(str).astype(np.float64) if is_narrow else numbers


def _from_pandas(series: Any) -> Column:
    if series.dtype.kind == "f":
        return ArrayColumn(as_typed(series.to_numpy(na_value=np.nan)))
    if series.dtype.kind in "iu" and not series.hasnans:
        return ArrayColumn(series.to_numpy())
    return _texts(series.to_numpy(dtype=object, na_value=None).tolist())


def _from_polars(series: Any) -> Column:
    fits_numpy = series.dtype.is_integer() and "128" not in str(series.dtype) and not series.has_nulls()
    if series.dtype.is_float() or fits_numpy:
        return ArrayColumn(as_typed(series.to_numpy()))
    return _texts(series.to_list())


def _texts(cells: list[Any]) -> Column:
    return ListColumn(ListColumn(cells).texts())
