"""Features that are the coordinates of landmarks, and the `SCALE` that may go with them."""

from collections.abc import Sequence

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.schemas.landmarks import FEWEST_LANDMARKS, SCALE, coordinate_pairs, find_scale
from wingspan.schemas.version import Feature
from wingspan.tables.cleaning.names import header_key
from wingspan.tables.cleaning.placeholders import stand_out
from wingspan.tables.columns import ArrayColumn
from wingspan.tables.table import Table


def coordinate_positions(features: Sequence[Feature]) -> list[int]:
    """There are none unless they make a shape."""
    pairs = (
        coordinate_pairs([each.name for each in features]) if len(features) >= 2 * FEWEST_LANDMARKS else {}
    )
    return [*pairs, *pairs.values()] if len(pairs) >= FEWEST_LANDMARKS else []


def scale_position(features: Sequence[Feature]) -> int | None:
    """Of a shape's `SCALE`. Many records have none, so its absence is no gap to tell of or to refuse."""
    at = find_scale([feature.name for feature in features])
    return at if at is not None and coordinate_positions(features) else None


def gaps_that_count(values: Floats, features: Sequence[Feature]) -> Bools:
    gaps = np.isnan(values)
    if (scale := scale_position(features)) is not None:
        gaps[:, scale] = False
    return gaps


def with_scale(table: Table) -> Table:
    """With an empty `SCALE` if it has none."""
    if header_key(SCALE) in map(header_key, table.header):
        return table
    return table.with_columns([SCALE], lambda _: ArrayColumn(np.full(len(table.row_numbers), np.nan)))


def apart_from_their_shape(rows: Ints, own: Floats, coordinates: Sequence[Floats]) -> Ints:
    """Of `rows` whose `own` coordinate looks like a placeholder, those in which it is one.

    A wing may lie anywhere, and -999 is a real place in one that was mirrored. So the row's other coordinates
    are the measure.
    """
    cells = np.array([column[rows] for column in coordinates])
    others = np.where(cells == own[rows], np.nan, cells)
    return rows[stand_out(own[rows], np.fmin.reduce(others), np.fmax.reduce(others))]
