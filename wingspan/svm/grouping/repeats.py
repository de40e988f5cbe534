"""Specimens that were measured more than once, where no `id` says so.

Their rows form small closed sets: all of a row's nearest have the same nearest. Such sets also form by
chance, so they count only if they are far commoner than chance, or lie far apart from all other rows.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.dataset import NO_VALUE
from wingspan.svm.grouping.neighbours import nearest, patch, standardised
from wingspan.svm.rows import Rows

MOST_REPEATS = 12  # a larger set is a cluster within its class, which the model should learn
# By the number of measurements of every specimen: how many rows form such sets by chance, at most.
CHANCE_SHARES = {2: 0.66} | dict.fromkeys(range(3, 11), 0.5)
# A set's isolation is how many times further off than its own rows the next row lies. For each, the share of
# rows beyond chance that must be in such sets. Genera of several small species reach about half of these.
ISOLATED_SHARES = {1.4: 0.45, 2.0: 0.25, 3.0: 0.14, 4.0: 0.08}
NOISE = 1.5  # a share of n rows may be this much over √n too high
CLOSE_RATIO = 0.5  # of the squared distance between rows of one id, to that between any two of their class


SIZES = np.arange(MOST_REPEATS + 1)
_MARKS = np.random.default_rng(0).integers(2**59, size=2**16)


class _Sets(NamedTuple):
    """Each row with its nearest, as a set of each of SIZES. The arrays are (rows, sizes)."""

    members: Ints  # the row itself, and then its neighbours
    is_closed: Bools
    isolation: Floats  # 0 for a set that is not closed
    class_rows: Ints  # (rows, 1) how many rows its class has

    @classmethod
    def of(cls, classes: Sequence[Floats]) -> Self:
        counts = np.array(list(map(len, classes)), np.intp)
        members, squares = (
            np.zeros((counts.sum(), len(SIZES)), np.intp),
            np.full((counts.sum(), len(SIZES)), np.nan),
        )
        for points, start in zip(classes, counts.cumsum() - counts, strict=True):
            near = nearest(points, len(SIZES))
            place = slice(start, start + len(points)), slice(near.rows.shape[1])
            members[place], squares[place] = start + near.rows, near.squares
        # A set is told by the sum of its members' marks, so that all sizes are compared at once.
        marks = _MARKS[members % len(_MARKS)]
        sums = marks.cumsum(axis=1) - marks
        agree = (sums[members] == sums[:, None]) | (SIZES[:, None] >= SIZES)
        class_rows = counts.repeat(counts)[:, None]
        is_closed = agree.all(axis=1) & (SIZES >= 2) & (class_rows >= SIZES)
        isolation = np.where(is_closed, np.sqrt(squares / np.roll(squares, 1, axis=1)), 0)
        return cls(members, is_closed, isolation, class_rows)


def find_repeats(rows: Rows, features: int, may_be_uneven: bool) -> tuple[Ints, int] | None:
    """For each row the first of its set, and the sets' size, or 0 if it varies. None for no repeats."""
    classes = standardised(rows, features)
    sets = _Sets.of(patches := _patches(classes))
    if size := _common_size(sets):
        return _first_of_set(_Sets.of(classes), size, isolation=0), size
    if not may_be_uneven:
        return None
    # Rows with gaps lie close for want of values, so their isolation tells nothing.
    is_whole = ~np.logical_or.reduce(np.isnan(rows.columns[:features]))
    if not is_whole.all():
        masks = np.split(is_whole, rows.starts[1:])
        sets = _Sets.of(
            patches := _patches([points[mask] for points, mask in zip(classes, masks, strict=True)])
        )
    if patches and _are_isolated(sets, patches):
        return _first_of_set(_Sets.of(classes), MOST_REPEATS, min(ISOLATED_SHARES)), 0
    return None


def find_id(rows: Rows, features: int, columns: Mapping[str, Ints]) -> tuple[str, Ints] | None:
    """The column whose like rows lie closest together, if as close as one specimen's, and its numbering."""
    classes, labels = standardised(rows, features), rows.labels
    points, best, found = np.vstack(classes), CLOSE_RATIO, None
    spreads = np.array([np.square(each).sum() / max(len(each) - 1, 1) for each in classes])
    for name, values in columns.items():
        # Within a class, since numbers often start again with each species.
        keys = np.where(values == NO_VALUE, -1 - np.arange(len(values)), values * len(classes) + labels)
        _, first, specimen, sizes = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        means = np.array([np.bincount(specimen, column) for column in points.T]).T / sizes[:, None]
        by_chance, repeats = (sizes - 1) @ spreads[labels[first]], int((sizes - 1).sum())
        if not by_chance > 0:
            continue
        ratio = np.square(points - means[specimen]).sum() / by_chance * (1 + 2 / repeats**0.5)
        if ratio < best:
            best, found = ratio, (name, specimen)
    return found


def _patches(classes: Sequence[Floats]) -> list[Floats]:
    return [points[patch(points)] for points in classes if len(points) > 3]


def _common_size(sets: _Sets) -> int:
    """How often all specimens were measured, or 0."""
    counts = sets.class_rows >= 2 * SIZES  # a class of few rows forms such a set of itself
    rows, closed = counts.sum(axis=0).tolist(), (sets.is_closed & counts).sum(axis=0).tolist()
    shares = {0: 0.0}
    for size, chance in CHANCE_SHARES.items():
        if rows[size] and (share := closed[size] / rows[size]) > chance + NOISE / rows[size] ** 0.5:
            shares[size] = share
    return max(shares, key=shares.__getitem__)


def _are_isolated(sets: _Sets, patches: Sequence[Floats]) -> bool:
    """Whether far more rows are in isolated sets than if their values were shuffled."""
    needed = np.array(list(ISOLATED_SHARES.values())) + NOISE / len(sets.members) ** 0.5
    found = _isolated_shares(sets)
    if (found <= needed).all():
        return False
    # Along the principal axes, so that the shuffle keeps the correlations.
    whole, random = np.vstack(patches), np.random.default_rng(0)
    _, axes = np.linalg.eigh(whole.T @ whole)
    by_chance = _isolated_shares(_Sets.of([random.permuted(points @ axes, axis=0) for points in patches]))
    return bool((found - by_chance > needed).any())


def _isolated_shares(sets: _Sets) -> Floats:
    """The share of rows that are in so isolated a set, for each of ISOLATED_SHARES."""
    # Of half a class at most, since a class of few rows is a set of itself, apart from a mistyped row.
    highest = np.fmax.reduce(np.where(sets.class_rows >= 2 * SIZES, sets.isolation, 0), axis=1)
    return np.asarray(np.mean(highest[:, None] > list(ISOLATED_SHARES), axis=0))


def _first_of_set(sets: _Sets, largest: int, isolation: float) -> Ints:
    """For each row, the first of its largest closed set that has this `isolation`."""
    first = np.arange(len(sets.members))
    for size in range(2, largest + 1):
        members = sets.members[:, :size]
        is_set = (sets.isolation[members, size] > isolation).any(axis=1) if isolation else True
        first = np.where(is_set & sets.is_closed[:, size], members.min(axis=1), first)
    return first
