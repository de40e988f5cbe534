"""Which rows are one specimen, or of one group, and so must stay on one side of every split."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.svm.rows import Rows

MAX_SEARCHED_ROWS = 30_000  # among more, few rows of the sample for choosing meet their repeats in it
PATCH_ROWS = 300  # of each class: enough to tell whether it was measured repeatedly
# By the number of measurements of a specimen: how many rows form such sets by chance, at most.
CHANCE_SHARES = {2: 0.66} | dict.fromkeys(range(3, 11), 0.5)
BEYOND_CHANCE = 1.5


class Grouping(NamedTuple):
    groups: Ints  # for each row, the first row of its group
    copies: int  # rows that are the same as an earlier one
    repeats: int  # how often specimens seem to have been measured


def find_groups(rows: Rows, features: int, declared: Sequence[Ints]) -> Grouping:
    """`rows` hold the pipeline's measurements. `declared` are as a `Dataset`'s groups."""
    first = _first_alike(np.vstack([rows.labels, rows.columns]))
    distinct = np.flatnonzero(first == np.arange(len(rows)))
    copies = len(rows) - len(distinct)
    # Coarse measurements coincide. Keeping those rows together would understate the accuracy.
    if copies and copies <= BEYOND_CHANCE * _copies_by_chance(rows):
        copies = 0
    repeats, sets = 1, np.arange(len(rows))
    if len(rows) <= MAX_SEARCHED_ROWS:
        classes = _standardised(rows.take(distinct), features)
        if (repeats := _times_measured(classes)) > 1:
            sets[distinct] = distinct[_close_sets(classes, repeats)]
    return Grouping(_joined([sets, *declared, *([first] if copies else [])]), copies, repeats)


def _first_alike(columns: Floats) -> Ints:
    """For each row, the first that has the very same values and gaps."""
    cells = np.ascontiguousarray(np.nan_to_num(columns.T, nan=np.inf))
    whole_rows = cells.view(np.dtype((np.void, cells.shape[1] * cells.itemsize))).ravel()
    _, first, which = np.unique(whole_rows, return_index=True, return_inverse=True)
    return first[which]


def _copies_by_chance(rows: Rows) -> int:
    """How many there are once each column is shuffled within its class."""
    random = np.random.default_rng(0)
    shuffled = [column[np.argsort(rows.labels + random.random(len(rows)))] for column in rows.columns]
    return len(rows) - len(np.unique(_first_alike(np.vstack([rows.labels, *shuffled]))))


def _standardised(rows: Rows, features: int) -> list[Floats]:
    """Each class's (rows, features), about its own mean, where a gap lies too."""
    measured = rows.columns[:features]
    known, values = ~np.isnan(measured), np.nan_to_num(measured)
    means = np.add.reduceat(values, rows.starts, axis=1) / np.add.reduceat(known, rows.starts, axis=1)
    centred = np.nan_to_num(measured - means[:, rows.labels])
    scaled = np.nan_to_num(centred / centred.std(axis=1, keepdims=True))
    return np.split(scaled.T, rows.starts[1:])


def _times_measured(classes: Sequence[Floats]) -> int:
    most = max(CHANCE_SHARES)
    patches = [
        points[np.square(points).sum(axis=1).argsort()[:PATCH_ROWS]] for points in classes if len(points) > 3
    ]
    nearest = [_nearest(points, most) for points in patches]
    shares = {1: 0.0}
    for size, chance in CHANCE_SHARES.items():
        # A class of few rows forms such a set of itself.
        closed = [_is_closed(near[:, :size]) for near in nearest if len(near) >= 2 * size]
        count = sum(map(len, closed))
        if count and (share := np.concatenate(closed).mean()) > chance + BEYOND_CHANCE / count**0.5:
            shares[size] = share
    return max(shares, key=shares.__getitem__)


def _close_sets(classes: Sequence[Floats], largest: int) -> Ints:
    """For each row, the first of the largest set of rows that are all nearest to each other."""
    found, start = [], 0
    for points in classes:
        first, near = np.arange(len(points)), _nearest(points, largest)
        for size in range(2, near.shape[1] + 1):
            first = np.where(_is_closed(near[:, :size]), near[:, :size].min(axis=1), first)
        found.append(start + first)
        start += len(points)
    return np.concatenate(found)


def _nearest(points: Floats, count: int) -> Ints:
    """(rows, count): each row, and then those nearest to it."""

    def blocks() -> Iterator[Ints]:
        half_squares = np.square(points).sum(axis=1) / 2
        for start in range(0, len(points), PATCH_ROWS):
            nearness = points[start : start + PATCH_ROWS] @ points.T - half_squares
            nearest = []
            for _ in range(min(count, len(points))):
                nearest.append(nearness.argmax(axis=1))
                nearness[np.arange(len(nearness)), nearest[-1]] = -np.inf
            yield np.column_stack(nearest)

    return np.vstack(list(blocks()))


def _is_closed(near: Ints) -> Bools:
    """Whether all of a row's nearest have the same nearest."""
    sets = np.sort(near, axis=1)
    return np.asarray((sets[sets] == sets[:, None]).all(axis=(1, 2)))


def _joined(numberings: Sequence[Ints]) -> Ints:
    """Rows that share a number in any of them, directly or through others, get one."""
    groups = np.arange(len(numberings[0]))
    while True:
        before = groups.copy()
        for numbers in numberings:
            least = np.full(numbers.max() + 1, len(groups))
            np.minimum.at(least, numbers, groups)
            groups = least[numbers]
        groups = groups[groups]
        if np.array_equal(before, groups):
            return groups
