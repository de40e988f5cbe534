"""Whether a catch was measured as the training rows were, whatever its mix of classes.

A slip of measuring moves all rows alike: a factor on a column is an offset of its log. So the `Mixture` is
fitted to the catch with only its mix free, and then with an offset as well, and the gain in likelihood is
tested. Of the offsets that fit about equally well, the plainest is reported.
"""

from collections.abc import Iterator
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.svm.grouping.groups import distinct_rows
from wingspan.svm.inspection.catch import Catch, Fit
from wingspan.svm.inspection.mixture import Mixture

SAMPLED_ROWS, FEWEST_SAMPLED = 200, 60
MOST_CELLS = 12_000  # rows × components, where that leaves FEWEST_SAMPLED
MOST_GAP_CELLS = 2_000_000
# The shares of sound catches that each explanation may flag. Few slips are of no simple kind.
ALARMS_OF_ONE_COLUMN, ALARMS_OF_ALL_ALIKE, ALARMS_OF_ANY = 0.004, 0.004, 0.0003
HOPEFUL = 0.5  # a simple offset is fitted if the free one foretells this share of its threshold for it
OTHER_CLASS = -6.0  # the log odds of a labelled row's being of another class
CLEAR = 9  # the gain that a further column must bring
LEAST_LOG_RATIO = 0.02  # less than this is within what any two people measure
FAR = 6  # deviations
SUSPECTED_COLUMNS = 4  # the most that are tried for a swap
ONE_SIDED = 0.9  # the share of classes that must lie on one side of 0, for a ratio to mean anything
# Between metric units, and between those and inches, each with how far off the log of its estimate may be.
_UNITS = {10.0**power: 0.7 for power in range(1, 10)} | {2.54: 0.12, 25.4: 0.25}
UNIT_FACTORS = np.array([*_UNITS, *(1 / factor for factor in _UNITS)])
NEAR_A_UNIT = np.array([*_UNITS.values()] * 2)
_JITTER = np.random.default_rng(0).random(SAMPLED_ROWS)


class Factors(NamedTuple):
    """Of the columns that differ from training's."""

    columns: Ints
    ratios: Floats  # of their values to training's. NaN for a column that lies around 0.
    is_far: bool = True  # whether the rows moved by far more than the scatter within a class
    is_swap: bool = False  # If so, there are two columns, and each holds what the other should.


@np.errstate(all="ignore")
def find_factors(mixture: Mixture, measurements: Floats, labels: Ints | None = None) -> Factors | None:
    """None for a sound catch. `measurements` are (features, rows), of at most the rows of `sample`.

    With `labels`, a row is expected in its own class, which shows more.
    """
    handicaps = np.zeros((measurements.shape[1], 1))
    if labels is not None:
        handicaps = np.where(mixture.classes == labels[:, None], 0, OTHER_CLASS)
    distinct = distinct_rows(measurements)  # a copy is no further evidence
    catch = Catch(mixture, measurements[:, distinct], handicaps[distinct]).without_strays()
    is_shifted = _is_shifted(catch)
    # Repeated measurements are none either. They take longer to find, so only now.
    if is_shifted and len(specimens := catch.unrepeated()) < len(catch):
        catch = catch.only(specimens)
        is_shifted = _is_shifted(catch)
    if is_shifted and (swap := _find_swap(catch)):
        return _as_swap(catch, swap)

    frame, astray = mixture.components, catch.columns_astray()
    offset = _plainest(catch).offset if is_shifted else np.zeros(len(measurements))
    if not len(moved := np.flatnonzero((np.abs(offset) > LEAST_LOG_RATIO * frame.logged[:, 0]) | astray)):
        return None
    # Columns of nearly one size give too small a gain for `_find_swap`.
    if len(moved) == 2 and offset[moved].prod() < 0 and not _is_shifted(catch.exchanged(*moved)):
        return _as_swap(catch, moved.tolist())
    ratios = np.array([_ratio(catch, at, offset[at], astray[at]) for at in moved.tolist()])
    is_far = astray.any() or np.linalg.norm(frame.whitening @ offset) > FAR
    return _as_units(catch, moved, ratios) or Factors(moved, ratios, bool(is_far))


def sample(mixture: Mixture, rows: int) -> Ints:
    """The positions of rows from all along it, so that the test costs the same for a table of any length."""
    features, components = mixture.components.centres.shape[::-1]
    size = int(np.clip(MOST_CELLS // components, FEWEST_SAMPLED, SAMPLED_ROWS))
    size = min(rows, size, MOST_GAP_CELLS // features**2)
    # Not at a fixed step, since a file's classes may take turns.
    return ((np.arange(size) + _JITTER[:size] * (rows > size)) * rows // size).astype(np.intp)


def _is_shifted(catch: Catch) -> bool:
    one, alike, general = _thresholds(len(catch.measured))
    free = catch.free
    if (gain := catch.gain(free)) > general:
        return True
    if gain < HOPEFUL * min(one, alike):
        return False
    for direction, threshold in zip(_simple_directions(catch, free), (alike, alike, one), strict=True):
        may_pass = gain * _share_along(direction, free) > HOPEFUL * threshold
        if may_pass and catch.gain(_fit_along(catch, direction, free)) > threshold:
            return True
    return False


def _plainest(catch: Catch) -> Fit:
    fits: list[tuple[float, Fit]] = []
    for free in (catch.free, catch.fit_columns(catch.measured, _sparsest_start(catch))):
        for direction in _simple_directions(catch, free):
            fit = _fit_along(catch, direction, free)
            fits.append((catch.gain(fit) - CLEAR, fit))
        columns = _clear_columns(catch, free)
        fit = catch.fit_columns(columns, free.offset)
        fits.append((catch.gain(fit) - CLEAR * len(columns), fit))
    return max(fits, key=lambda each: each[0])[1]


def _sparsest_start(catch: Catch) -> Floats:
    """A catch of one class can be moved onto any class. This move is the one that changes fewest columns."""
    frame, free = catch.mixture.components, catch.free
    middles = np.linalg.solve(frame.whitening, frame.centres.T).T
    offsets = free.offset + free.shares.mean(axis=0) @ middles - middles
    deviations = np.linalg.norm(np.linalg.inv(frame.whitening), axis=1)
    changes = np.log1p(np.square(offsets / deviations)).clip(max=3)[:, catch.measured].sum(axis=1)
    return np.asarray(offsets[changes.argmin()])


def _ratio(catch: Catch, at: int, offset: float, is_astray: bool) -> float:
    frame, values = catch.mixture.components, catch.columns[at]
    if frame.logged[at, 0]:
        return float(np.exp(min(offset, 700)))
    middles, middle = frame.middles()[at], np.nanmedian(values)
    if is_astray:  # the offset says little then, and the sizes more
        return float(np.nanmean(np.abs(values)) / np.abs(middles).mean())
    is_one_sided = max(np.mean(middles > 0), np.mean(middles < 0)) >= ONE_SIDED
    return float(middle / (middle - offset)) if is_one_sided else np.nan


def _as_swap(catch: Catch, columns: list[int]) -> Factors:
    middles = np.nanmedian(catch.columns[columns], axis=1)
    return Factors(np.array(columns), middles / middles[::-1], is_swap=True)


def _as_units(catch: Catch, moved: Ints, ratios: Floats) -> Factors | None:
    """The exact factors between units, if undoing them leaves a sound catch. Estimates are never exact."""
    errors = np.abs(np.log(ratios)[:, None] - np.log(UNIT_FACTORS))
    is_near = (errors < NEAR_A_UNIT).any(axis=1)
    if not is_near.any():
        return None
    exact = np.ones(len(catch.columns))
    exact[moved[is_near]] = UNIT_FACTORS[np.where(errors < NEAR_A_UNIT, errors, np.inf).argmin(axis=1)][
        is_near
    ]
    # The estimate for a column that has no log is rough, so it may well have the others' factor.
    is_rough = ~catch.mixture.components.logged[:, 0] & ~np.isnan(catch.columns).all(axis=1)
    with_rough = np.where(is_rough, np.sort(exact[moved[is_near]])[is_near.sum() // 2], exact)
    for factors in (exact, with_rough)[: 1 + is_rough.any()]:
        mended = Catch(catch.mixture, catch.columns / factors[:, None], catch.handicaps)
        if not (_is_shifted(mended) or mended.columns_astray().any()):
            return Factors(np.flatnonzero(factors != 1), factors[factors != 1])
    return None


def _thresholds(features: int) -> tuple[float, float, float]:
    """Quantiles of χ², the last by Wilson and Hilferty's approximation."""
    normal, variance = NormalDist().inv_cdf, 2 / (9 * features)
    general = features * (1 - variance - normal(ALARMS_OF_ANY) * variance**0.5) ** 3
    return normal(ALARMS_OF_ONE_COLUMN / features / 2) ** 2, normal(ALARMS_OF_ALL_ALIKE / 2) ** 2, general


def _simple_directions(catch: Catch, free: Fit) -> Iterator[Floats]:
    """All columns moved by one factor, all as size moves them, and the likeliest single one."""
    frame = catch.mixture.components
    # A factor is no one offset of columns with and without a log, so where there are both only sizes move.
    moves = frame.logged if frame.logged.any() else frame.origin
    for axis in (moves[:, 0], catch.mixture.size_axis):
        direction = np.zeros(len(free.offset))
        direction[catch.measured] = axis[catch.measured]
        yield direction

    gains = (np.square(free.information @ free.offset) / free.information.diagonal())[catch.measured]
    yield np.eye(len(free.offset))[catch.measured[gains.argmax()]]


def _share_along(direction: Floats, free: Fit) -> float:
    """Of the free fit's gain, what an offset in this direction would keep if the likelihood were normal."""
    pull = free.information @ free.offset
    return float((direction @ pull) ** 2 / (direction @ free.information @ direction) / (free.offset @ pull))


def _fit_along(catch: Catch, direction: Floats, free: Fit) -> Fit:
    start = direction @ free.offset / (direction @ direction or 1)
    return catch.fit(direction[:, None], np.array([start]))


def _clear_columns(catch: Catch, free: Fit) -> Ints:
    """By backward elimination. At least one is left."""
    columns = catch.measured
    offset, information = free.offset[columns], free.information[np.ix_(columns, columns)]
    sizes = np.sqrt(information.diagonal())  # divided out, since columns may differ in size wildly
    covariance, offset = np.linalg.inv(information / np.outer(sizes, sizes)) * catch.noise, offset * sizes
    while len(columns) > 1:
        evidence = np.square(offset) / covariance.diagonal()
        if evidence[weakest := evidence.argmin()] > CLEAR:
            break
        # What the others are, given that this one is 0.
        slopes, others = covariance[weakest] / covariance[weakest, weakest], columns != columns[weakest]
        offset = (offset - slopes * offset[weakest])[others]
        covariance = (covariance - np.outer(slopes, covariance[weakest]))[np.ix_(others, others)]
        columns = columns[others]
    return columns


def _find_swap(catch: Catch) -> list[int] | None:
    """Two columns whose exchange leaves next to nothing to explain."""
    sizes = np.abs(catch.free.offset) * np.sqrt(catch.free.information.diagonal())
    suspects = catch.measured[np.argsort(-sizes[catch.measured])[:SUSPECTED_COLUMNS]]
    # Like columns fit either way round, so the mending must explain far more than chance could.
    gain, swap = catch.gain(catch.free), None
    best = min(gain / 4, gain - 2 * _thresholds(len(catch.measured))[2])
    for first, second in combinations(sorted(suspects.tolist()), 2) if best > 0 else ():
        if catch.free.offset[first] * catch.free.offset[second] > 0:  # one must rise as the other falls
            continue
        mended = catch.exchanged(first, second)
        if (gain := mended.gain(mended.free)) < best:
            best, swap = gain, [first, second]
    return swap
