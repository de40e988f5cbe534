"""Which rows of a class lie nearest to each other. Repeated specimens, ids and sources all show in that."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.svm.rows import Rows

FEW_POINTS = 50  # which are quickest sorted whole
PATCH_ROWS = 300  # of each class: enough to tell how its rows lie


class Neighbours(NamedTuple):
    """(rows, count): each row itself, and then those nearest to it."""

    rows: Ints
    squares: Floats  # of their distances


def standardised(rows: Rows, features: int) -> list[Floats]:
    """Each class's (rows, features), about its own mean, where a gap lies too."""
    measured = rows.columns[:features]
    known, values = ~np.isnan(measured), np.nan_to_num(measured)
    means = np.add.reduceat(values, rows.starts, axis=1) / np.add.reduceat(known, rows.starts, axis=1)
    centred = np.nan_to_num(measured - means[:, rows.labels])
    usual = np.sort(np.abs(centred))[:, [int(0.8 * (len(rows) - 1))]]  # which mistyped rows do not set
    scaled = np.nan_to_num(centred / np.where(usual > 0, usual, centred.std(axis=1, keepdims=True)))
    return np.split(scaled.T, rows.starts[1:])


def patch(points: Floats) -> Ints:
    """The rows around a class's mean. Unlike a random sample, they keep their own neighbours."""
    return np.argsort(np.square(points).sum(axis=1))[:PATCH_ROWS]


def nearest(points: Floats, count: int) -> Neighbours:
    squares = np.square(points).sum(axis=1)

    def blocks() -> Iterator[tuple[Ints, Floats]]:
        for start in range(0, len(points), PATCH_ROWS):
            block = np.arange(start, min(start + PATCH_ROWS, len(points)))
            within = np.arange(len(block))
            distances = squares - 2 * points[block] @ points.T + squares[block, None]
            distances[within, block] = -1  # so that a row comes before its copies
            if len(points) <= FEW_POINTS:
                found = distances.argsort(axis=1, kind="stable")[:, :count]
                yield found, np.maximum(distances[within[:, None], found], 0)
                continue
            found = np.empty((len(block), min(count, len(points))), np.intp)
            least = np.empty(found.shape)
            for rank in range(found.shape[1]):  # quicker than a partition, for so few
                found[:, rank] = distances.argmin(axis=1)
                least[:, rank] = distances[within, found[:, rank]]
                distances[within, found[:, rank]] = np.inf
            yield found, np.maximum(least, 0)

    rows, least = zip(*blocks(), strict=True)
    return Neighbours(np.vstack(rows), np.vstack(least))
