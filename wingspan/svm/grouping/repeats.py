"""Specimens that were measured more than once, where no `id` says so.

Their rows form small closed sets: all of a row's nearest have the same nearest. Such sets also form by
chance, so they count only if they are far commoner than chance, or lie far apart from all other rows.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.dataset import NO_VALUE
from wingspan.svm.grouping.neighbours import Neighbours, nearest, patch, standardised
from wingspan.svm.rows import Rows

MOST_REPEATS = 12  # a larger set is a cluster within its class, which the model should learn
# By the number of measurements of every specimen: how many rows form such sets by chance, at most.
CHANCE_SHARES = {2: 0.66} | dict.fromkeys(range(3, 11), 0.5)
# A set's isolation is how many times further off than its own rows the next row lies. For each, the share of
# rows beyond chance that must be in such sets. Genera of several small species reach about half of these.
ISOLATED_SHARES = {1.4: 0.45, 2.0: 0.25, 3.0: 0.14, 4.0: 0.08}
NOISE = 1.5  # a share of n rows may be this much over √n too high
CLOSE_RATIO = 0.5  # of the squared distance between rows of one id, to that between any two of their class


def find_repeats(rows: Rows, features: int, may_be_uneven: bool) -> tuple[Ints, int] | None:
    """For each row the first of its set, and the sets' size, or 0 if it varies. None for no repeats."""
    classes = standardised(rows, features)
    if size := _common_size([nearest(points, max(CHANCE_SHARES)) for points in _patches(classes)]):
        largest, isolation = size, 0.0
    elif may_be_uneven and _has_isolated_sets(_patches(_without_gaps(classes, rows, features))):
        largest, isolation = MOST_REPEATS, min(ISOLATED_SHARES)
    else:
        return None
    firsts, start = [], 0
    for points in classes:
        firsts.append(start + _first_of_set(nearest(points, largest + 1), largest, isolation))
        start += len(points)
    return np.concatenate(firsts), size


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


def _common_size(near: Sequence[Neighbours]) -> int:
    """How often all specimens were measured, or 0."""
    shares = {0: 0.0}
    for size, chance in CHANCE_SHARES.items():
        # A class of few rows forms such a set of itself.
        closed = [_is_closed(each.rows[:, :size]) for each in near if len(each.rows) >= 2 * size]
        count = sum(map(len, closed))
        if count and (share := np.concatenate(closed).mean()) > chance + NOISE / count**0.5:
            shares[size] = share
    return max(shares, key=shares.__getitem__)


def _without_gaps(classes: Sequence[Floats], rows: Rows, features: int) -> list[Floats]:
    """Rows with gaps lie close for want of values, so their isolation tells nothing."""
    is_whole = ~np.logical_or.reduce(np.isnan(rows.columns[:features]))
    masks = np.split(is_whole, rows.starts[1:])
    return [points[mask] for points, mask in zip(classes, masks, strict=True)]


def _has_isolated_sets(patches: Sequence[Floats]) -> bool:
    """Whether far more rows are in such sets than if their values were shuffled."""
    if not patches:
        return False
    needed = np.array(list(ISOLATED_SHARES.values())) + NOISE / sum(map(len, patches)) ** 0.5
    found = _isolated_shares(patches)
    if (found <= needed).all():
        return False
    # Along the principal axes, so that the shuffle keeps the correlations.
    whole, random = np.vstack(patches), np.random.default_rng(0)
    _, axes = np.linalg.eigh(whole.T @ whole)
    by_chance = _isolated_shares([random.permuted(points @ axes, axis=0) for points in patches])
    return bool((found - by_chance > needed).any())


def _isolated_shares(patches: Sequence[Floats]) -> Floats:
    """The share of rows that are in so isolated a set, for each of ISOLATED_SHARES."""
    isolations = []
    for points in patches:
        # Of half a class at most, since a class of few rows is a set of itself, apart from a mistyped row.
        largest = min(MOST_REPEATS, len(points) // 2)
        near = nearest(points, largest + 1)
        isolations.append(np.fmax.reduce([_isolation(near, size) for size in range(2, largest + 1)]))
    return np.array([np.mean(np.concatenate(isolations) > least) for least in ISOLATED_SHARES])


def _first_of_set(near: Neighbours, largest: int, isolation: float) -> Ints:
    """For each row, the first of its largest closed set that has this `isolation`."""
    first = np.arange(len(near.rows))
    for size in range(2, min(largest, near.rows.shape[1] - bool(isolation)) + 1):
        members = near.rows[:, :size]
        is_set = (_isolation(near, size) > isolation)[members].any(axis=1) if isolation else True
        first = np.where(is_set & _is_closed(members), members.min(axis=1), first)
    return first


def _isolation(near: Neighbours, size: int) -> Floats:
    """Of each row's set of this size, or 0 if that is not closed."""
    ratios = np.sqrt(near.squares[:, size] / near.squares[:, size - 1])
    return np.where(_is_closed(near.rows[:, :size]), ratios, 0)


def _is_closed(near: Ints) -> Bools:
    sets = np.sort(near, axis=1)
    return np.asarray((sets[sets] == sets[:, None]).all(axis=(1, 2)))
