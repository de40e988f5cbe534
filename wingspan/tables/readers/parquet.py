"""Parquet files. A column is read only when it is asked for."""

import re
from functools import cache

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wingspan.schemas.limits import Limits
from wingspan.tables.columns import Column, ListColumn
from wingspan.tables.readers.series import SeriesColumn
from wingspan.tables.table import (
    BYTES_PER_CELL,
    Table,
    check_columns,
    check_rows,
    check_unpacked,
    refusing_damage,
)

_UNNAMED_INDEX = re.compile(r"^__index_level_\d+__$")  # What pandas calls an index that it shows unnamed.


@refusing_damage("Parquet")
def read_parquet(body: bytes, limits: Limits) -> Table:
    footer = pq.read_metadata(pa.BufferReader(body))
    check_rows(footer.num_rows, limits)
    check_columns(footer.num_columns)
    leaves = range(footer.num_columns)
    chunks = (
        footer.row_group(group).column(leaf) for group in range(footer.num_row_groups) for leaf in leaves
    )
    size = sum(max(chunk.total_uncompressed_size, chunk.num_values * BYTES_PER_CELL) for chunk in chunks)
    check_unpacked(size, "The Parquet file", limits)

    # A long text is stored once, however many rows repeat it. As a dictionary it can be measured first.
    texts = [leaf for leaf in leaves if footer.schema.column(leaf).physical_type == "BYTE_ARRAY"]
    file = pq.ParquetFile(pa.BufferReader(body), metadata=footer, read_dictionary=texts)
    names = file.schema_arrow.names
    text_bytes: dict[int, int] = {}

    @cache
    @refusing_damage("Parquet")
    def column(index: int) -> Column:
        cells = file.reader.read_column(index)
        text_bytes[index] = sum(map(_repeated_bytes, cells.chunks))
        check_unpacked(sum(text_bytes.values()), "The Parquet file", limits)
        if len(cells) != footer.num_rows:
            raise ValueError("The footer counts other rows.")
        return _typed(cells)

    header = [_UNNAMED_INDEX.sub("", name) for name in names]
    return Table(header, column, np.arange(1, footer.num_rows + 1))


def _repeated_bytes(cells: pa.Array) -> int:
    if not pa.types.is_dictionary(cells.type):
        return 0
    return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0


def _typed(cells: pa.ChunkedArray) -> Column:
    kind = cells.type
    if pa.types.is_integer(kind) or kind in (pa.float32(), pa.float64()):
        return SeriesColumn(pl.Series(cells))
    if pa.types.is_dictionary(kind) and kind.value_type in (pa.string(), pa.large_string()):
        return SeriesColumn(pl.Series(cells).cast(pl.String))
    if pa.types.is_timestamp(kind):  # Python's times have no nanoseconds.
        cells = cells.cast(pa.timestamp("us", kind.tz), safe=False)
    return ListColumn(cells.to_pylist())
