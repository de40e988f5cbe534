"""The quick way to the commonest queries: nothing but ordinary numbers, under names that were seen before.

It must give just what the rules of `cleaning` would, and so gives None wherever any of them could apply.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats
from wingspan.tables.cleaning.long_tables import may_be_long
from wingspan.tables.cleaning.names import header_key, match_columns
from wingspan.tables.cleaning.placeholders import are_plain
from wingspan.tables.columns import ArrayColumn
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import Table
from wingspan.units import without_rounding_error

MAX_CACHED_CHARACTERS = 10_000


class Plan(NamedTuple):
    indices: tuple[int, ...]  # of the features' columns
    factors: Floats | None  # to the features' units. None if they are in those.

    def converted(self, typed: Floats) -> Floats | None:
        if self.factors is None:
            return typed
        with np.errstate(over="ignore"):
            values = np.where(self.factors == 1, typed, without_rounding_error(typed * self.factors))
        return values if np.isfinite(values).all() else None


def plan_for(header: tuple[str, ...], spec: ColumnSpec) -> Plan | None:
    """None if the table may hold an id, a source, a kind or a unit as well, or lack a scale."""
    return _plan(header, spec) if len("".join(header)) <= MAX_CACHED_CHARACTERS else None


def plain_columns(table: Table, spec: ColumnSpec) -> Floats | None:
    """The features of a frame."""
    if not (len(table.row_numbers) and (plan := plan_for(tuple(table.header), spec))):
        return None
    arrays = [column.cells for column in map(table.column, plan.indices) if isinstance(column, ArrayColumn)]
    if len(arrays) < len(plan.indices):
        return None
    typed = np.array(arrays, float).T
    return plan.converted(typed) if are_plain(typed, spec.placeholders) else None


@lru_cache(maxsize=256)
def _plan(header: tuple[str, ...], spec: ColumnSpec) -> Plan | None:
    if (
        spec.scale is not None
        or not spec.optional_keys.isdisjoint(map(header_key, header))
        or may_be_long(header)
    ):
        return None
    indices, factors = zip(*match_columns(header, spec.features), strict=True)
    return Plan(indices, None if set(factors) == {1} else np.array(factors))
