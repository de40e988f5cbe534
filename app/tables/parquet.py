"""Parquet files."""

import io
from typing import Any

import numpy as np
import polars as pl

from app.settings import Limits
from app.tables.formats import refusing_damage
from app.tables.grid import check_columns, frame_table
from app.tables.table import BYTES_PER_CELL, Table, check_rows, check_unpacked

# Field numbers in the format's FileMetaData, RowGroup, ColumnChunk and ColumnMetaData.
_ROW_GROUPS, _COLUMNS, _ROWS, _METADATA, _VALUES, _UNCOMPRESSED_BYTES = 4, 1, 3, 3, 5, 6
# Type numbers in Thrift's compact protocol.
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)


@refusing_damage("Parquet")
def read_parquet(body: bytes, limits: Limits) -> Table:
    # polars does not say how large a file unpacks, so that is read from the footer first.
    footer = body[-8 - int.from_bytes(body[-8:-4], "little") : -8]
    groups = _thrift(io.BytesIO(footer), _STRUCT)[_ROW_GROUPS]
    check_rows(sum(group[_ROWS] for group in groups), limits)
    check_columns(max((len(group[_COLUMNS]) for group in groups), default=0))
    chunks = [column[_METADATA] for group in groups for column in group[_COLUMNS]]
    size = sum(max(chunk[_UNCOMPRESSED_BYTES], chunk[_VALUES] * BYTES_PER_CELL) for chunk in chunks)
    check_unpacked(size, "The Parquet file", limits)

    frame = pl.read_parquet(io.BytesIO(body))
    check_unpacked(sum(map(_text_bytes, frame)), "The Parquet file", limits)
    cells = pl.DataFrame({str(index): _as_text(column) for index, column in enumerate(frame)})
    return frame_table(frame.columns, cells, np.arange(1, frame.height + 1))


def _text_bytes(column: pl.Series) -> int:
    """A long text is stored once, however many rows repeat it."""
    if column.dtype in (pl.Categorical, pl.Enum):
        return int(column.cat.len_bytes().cast(pl.Int64).sum())
    if column.dtype in (pl.String, pl.Binary):
        return int(column.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
    return 0


def _as_text(column: pl.Series) -> pl.Series:
    """The shortest text that gives the value back, so a 32-bit 0.1 is the 0.1 of a CSV."""
    try:
        return column.cast(pl.String)
    except pl.exceptions.PolarsError:  # Lists, durations and raw bytes.
        return pl.Series([None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String)


def _thrift(stream: io.BytesIO, kind: int) -> Any:
    """One value. A struct is a dict by field number."""
    if kind in (_I16, _I32, _I64):
        return _varint(stream) >> 1  # The lowest bit is the sign, which no size has.
    if kind in (_LIST, _SET):
        length, kind = divmod(stream.read(1)[0], 16)
        return [_thrift(stream, kind) for _ in range(_varint(stream) if length == 15 else length)]
    if kind == _STRUCT:
        fields, number = {}, 0
        while head := stream.read(1)[0]:
            step, kind = divmod(head, 16)
            number = number + step if step else _thrift(stream, _I16)
            fields[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else _thrift(stream, kind)
        return fields
    if kind == _BINARY:
        return stream.read(_varint(stream))
    return stream.read({_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}[kind])[0]


def _varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value
