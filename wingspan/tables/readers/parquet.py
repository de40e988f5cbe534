"""Parquet files. A column is read only when it is asked for, unless the file is small.

Polars refuses a whole file for a repeated name, or for one type or time zone that it lacks. So it is handed
just the columns' own bytes, under a new footer that leaves such things out.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from datetime import timedelta
from decimal import Decimal
from functools import cache, cached_property
from itertools import accumulate, islice, pairwise, product
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from wingspan.errors import InvalidInput, TooLarge
from wingspan.schemas.limits import Limits
from wingspan.tables.columns import Column, ListColumn
from wingspan.tables.readers import arrow_schema
from wingspan.tables.readers.frame import as_typed
from wingspan.tables.readers.parquet_footer import SchemaElement, Struct, excerpt, read_footer, require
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
_SMALL_BYTES = 1_000_000  # Below this, a call to polars costs more than the decoding.
_MAX_DEPTH = 100  # Polars follows a schema by recursion.

# From parquet.thrift: physical types, an encoding, and converted types.
_BYTE_ARRAY, _FIXED_LEN_BYTE_ARRAY = 6, 7
_DELTA_BYTE_ARRAY = 7
_UTF8, _MAP, _MAP_KEY_VALUE, _LIST, _DECIMAL, _TIME_MICROS, _JSON, _INTERVAL = 0, 1, 2, 3, 5, 8, 19, 21
# A map is read as a list of pairs, since its keys may repeat or be nested.
_READ_AS = {_JSON: _UTF8, _MAP: _LIST, _MAP_KEY_VALUE: None, _TIME_MICROS: None, _INTERVAL: None}


@refusing_damage("Parquet")
def read_parquet(body: bytes, limits: Limits) -> Table:
    file = _File(body, limits)
    header = [_UNNAMED_INDEX.sub("", schema[0].name) for schema in file.schemas]
    return Table(header, cache(file.column), np.arange(1, file.footer.num_rows + 1))


class _File:
    """A column has one leaf, or several if it is nested. A row group has a chunk of bytes for each leaf."""

    def __init__(self, body: bytes, limits: Limits) -> None:
        self.body, self.limits, self.footer = body, limits, read_footer(body)
        check_rows(self.footer.num_rows, limits)
        root, *rest = self.footer.schema
        self.leaves = [element for element in rest if not element.num_children]
        check_columns(len(self.leaves))
        self.groups = [group for group in self.footer.row_groups if group.num_rows]
        chunks = (chunk.meta_data for group in self.groups for chunk in group.columns)
        sizes = (max(chunk.total_uncompressed_size, chunk.num_values * BYTES_PER_CELL) for chunk in chunks)
        self.size = sum(sizes)
        check_unpacked(self.size, "The Parquet file", limits)

        elements = iter(rest)
        self.schemas = [_subtree(elements) for _ in range(root.num_children or 0)]
        counts = (sum(not element.num_children for element in schema) for schema in self.schemas)
        self.leaves_of = [range(*ends) for ends in pairwise(accumulate(counts, initial=0))]
        self.text_bytes: dict[int, int] = {}

    @refusing_damage("Parquet")
    def column(self, index: int) -> Column:
        stored = self._all_if_small[index] if self._all_if_small else self._decode([index])[0]
        cells = self._cells(stored, iter(self.leaves_of[index]))
        return SeriesColumn(cells) if isinstance(cells, pl.Series) else ListColumn(cells)

    @cached_property
    def _all_if_small(self) -> list[pl.Series]:
        with suppress(InvalidInput, TooLarge):  # No column is refused for another's sake.
            if self.size <= _SMALL_BYTES:
                return self._decode(range(len(self.schemas)))
        return []

    @refusing_damage("Parquet")
    def _decode(self, indices: Sequence[int]) -> list[pl.Series]:
        schema = [SchemaElement(name="schema", num_children=len(indices))]
        for index in indices:
            first, *nested = map(_for_polars, self.schemas[index])
            first.name = str(index)
            schema += [first, *nested]
        leaves = [leaf for index in indices for leaf in self.leaves_of[index]]

        # Polars spells out shared prefixes, and values of a fixed length, before they can be measured.
        fixed_bytes = 0
        for group, leaf in product(self.groups, leaves):
            chunk = group.columns[leaf].meta_data
            require(_DELTA_BYTE_ARRAY not in chunk.encodings, "Texts that share prefixes are not read.")
            if self.leaves[leaf].type == _FIXED_LEN_BYTE_ARRAY:
                fixed_bytes += chunk.num_values * self.leaves[leaf].type_length
        check_unpacked(fixed_bytes, "The Parquet file", self.limits)

        frame = pl.read_parquet(excerpt(self.body, schema, self.groups, leaves))
        require(frame.height == self.footer.num_rows, "The footer counts other rows.")
        return frame.get_columns()

    def _cells(self, stored: pl.Series, leaves: Iterator[int]) -> pl.Series | list[Any]:
        """Numbers and texts stay with polars, and the rest become Python objects."""
        kind = stored.dtype
        if kind == pl.List:
            items = iter(self._cells(stored.explode(empty_as_null=False, keep_nulls=False), leaves))
            return [None if length is None else list(islice(items, length)) for length in stored.list.len()]
        if kind == pl.Struct:  # Polars would take a member's name such as * for a pattern.
            members = [self._cells(member.alias(""), leaves) for member in stored.struct.unnest()]
            names = stored.struct.fields
            rows = zip(stored.is_null(), *members, strict=True)
            return [None if is_null else dict(zip(names, row, strict=True)) for is_null, *row in rows]

        leaf = next(leaves)
        if kind in (pl.String, pl.Binary):  # So far a text is held once, however many rows repeat it.
            self.text_bytes[leaf] = int(stored.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
            check_unpacked(sum(self.text_bytes.values()), "The Parquet file", self.limits)
        if convert := _converter(self.leaves[leaf], kind, self._arrow_fields.get(leaf)):
            return [None if value is None else convert(value) for value in stored.to_list()]
        if kind == pl.Float16:
            return pl.Series(as_typed(stored.to_numpy())).set(stored.is_null(), None)
        is_plain = kind.is_integer() or kind in (pl.Float32, pl.Float64, pl.String)
        return stored if is_plain else stored.to_list()

    @cached_property
    def _arrow_fields(self) -> dict[int, Any]:
        for pair in self.footer.key_value_metadata or ():
            if pair.key == b"ARROW:schema":
                fields = list(islice(arrow_schema.leaf_fields(pair.value), len(self.leaves) + 1))
                if len(fields) == len(self.leaves):  # It may be left over from other columns.
                    return dict(enumerate(fields))
        return {}


def _subtree(elements: Iterator[Struct], depth: int = 0) -> list[Struct]:
    """The schema is listed depth first."""
    require(depth <= _MAX_DEPTH, "The schema is too deep.")
    subtree = [next(elements)]
    for _ in range(subtree[0].num_children or 0):
        subtree += _subtree(elements, depth + 1)
    return subtree


def _for_polars(element: Struct) -> Struct:
    """Without the types that polars lacks or reads otherwise."""
    plain = copy(element)
    if element.logical_type and not vars(element.logical_type):
        plain.logical_type = None
    plain.converted_type = _READ_AS.get(element.converted_type, element.converted_type)
    if element.converted_type == _DECIMAL and (element.type == _BYTE_ARRAY or element.precision > 38):
        plain.converted_type = None
    return plain


def _converter(leaf: Struct, kind: pl.DataType, arrow: Any) -> Callable[[Any], Any] | None:
    """What makes a cell of a value whose type polars was not told."""
    if kind == pl.Binary and leaf.converted_type == _DECIMAL:  # By its text, since arithmetic would round.
        return lambda value: Decimal(f"{int.from_bytes(value, signed=True)}e-{leaf.scale or 0}")
    if leaf.logical_type and leaf.logical_type.uuid:
        return lambda value: UUID(bytes=value)
    if kind == pl.Int64 and leaf.converted_type == _TIME_MICROS:  # How fastparquet writes a duration.
        return lambda value: timedelta(microseconds=value)
    if kind == pl.Int64 and arrow and (ticks := arrow_schema.ticks_per_second(arrow)):
        return lambda value: timedelta(microseconds=value * 10**6 // ticks)
    if isinstance(kind, pl.Datetime) and kind.time_zone and arrow and (zone := arrow_schema.zone(arrow)):
        return lambda value: value.astimezone(zone)
    return None
