"""Whether a catch was measured as the training rows were, whatever its mix of classes.

A slip of measuring moves all rows alike: a factor on a column is an offset of its log. So the `Mixture` is
fitted to the catch twice, once with only its mix free and once with an offset as well, and the gain in
likelihood is tested. Inside, arrays are (rows, features), in the mixture's whitened coordinates.
"""

from collections.abc import Iterator
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.svm.grouping.groups import first_alike
from wingspan.svm.grouping.repeats import find_repeats
from wingspan.svm.inspection.mixture import FREEDOM, Mixture, centred_logs, log_student, whitened
from wingspan.svm.preprocessing import gaussian
from wingspan.svm.rows import Rows

SAMPLED_ROWS, FEWEST_SAMPLED = 200, 60
MOST_CELLS = 12_000  # rows × components, where that leaves FEWEST_SAMPLED
MOST_GAP_CELLS = 2_000_000
# The shares of sound catches that each explanation may flag. Few slips are of no simple kind.
ALARMS_OF_ONE_COLUMN, ALARMS_OF_ALL_ALIKE, ALARMS_OF_ANY = 0.004, 0.004, 0.0003
PRIOR_ROWS = 2  # which hold that the mix is the training rows'
MIX_ROUNDS, MOST_ROUNDS, SETTLED = 8, 15, 0.1
CLEAR = 9  # a column's squared offset in standard errors, below which it is not named
LEAST_LOG_RATIO = 0.02  # less than this is within what any two people measure
OTHER_CLASS = -6.0  # the log odds of a labelled row's being of another class
# A column is astray if so many rows, and such a share, lie so far from what their other values foretell.
FEWEST_ASTRAY, ASTRAY_SHARE, ASTRAY_DEVIATIONS = 6, 0.4, 4
FAR = 6  # deviations
SUSPECTED_COLUMNS = 4  # the most that are tried for a swap


class Offsets(NamedTuple):
    """Of the columns that differ from training's."""

    columns: Ints
    offsets: Floats  # of the log, where the mixture takes a column's log
    astray: Bools  # a column that has no log, most of whose values fit no class
    is_far: bool  # whether the offset is far more than the scatter within a class
    is_swap: bool = False  # If so, there are two columns, and each holds what the other should.


class _Fit(NamedTuple):
    likelihood: float  # twice its log
    offset: Floats  # (features,) in z, which is not whitened
    shares: Floats  # (rows, components)
    information: Floats  # (features, features) of the offset


@np.errstate(all="ignore")
def find_offsets(mixture: Mixture, measurements: Floats, labels: Ints | None = None) -> Offsets | None:
    """None for a sound catch. `measurements` are (features, rows), of at most the rows of `sample`.

    With `labels`, a row is expected in its own class, which shows more.
    """
    handicaps = np.zeros((measurements.shape[1], 1))
    if labels is not None:
        handicaps = np.where(mixture.classes == labels[:, None], 0, OTHER_CLASS)
    distinct = np.unique(first_alike(measurements))  # a copy is no further evidence
    catch = _Catch(mixture, measurements[:, distinct], handicaps[distinct]).without_strays()
    offset = _explain(catch)
    # Repeated measurements are none either. They take longer to find, so only now.
    if offset is not None and len(specimens := catch.unrepeated()) < len(catch):
        catch = catch.only(specimens)
        offset = _explain(catch)
    if offset is not None and (swap := _find_swap(catch, offset)):
        return Offsets(
            np.array(swap), catch.free.offset[list(swap)], np.zeros(2, np.bool_), True, is_swap=True
        )

    offset, astray = np.zeros(len(measurements)) if offset is None else offset, catch.columns_astray()
    moved = np.flatnonzero((np.abs(offset) > LEAST_LOG_RATIO * mixture.components.logged[:, 0]) | astray)
    is_far = astray.any() or np.linalg.norm(mixture.components.whitening @ offset) > FAR
    return Offsets(moved, offset[moved], astray[moved], bool(is_far)) if len(moved) else None


def sample(mixture: Mixture, rows: int) -> Ints:
    """The positions of evenly spaced rows, so that the test costs the same for a table of any length."""
    features, components = mixture.components.centres.shape[::-1]
    size = int(np.clip(MOST_CELLS // components, FEWEST_SAMPLED, SAMPLED_ROWS))
    size = min(rows, size, MOST_GAP_CELLS // features**2)
    return np.linspace(0, rows, size, endpoint=False).astype(np.intp)


def _explain(catch: "_Catch") -> Floats | None:
    """The plainest offset that fits about as well as any, or None if none is needed."""
    one, alike, general = _thresholds(len(catch.measured))
    if catch.gain(catch.free) < min(one, alike):
        return None
    best, offset = 0.0, None
    for fit, threshold in zip(_simple_fits(catch), (one, alike), strict=True):
        if catch.gain(fit) - threshold > best:
            best, offset = catch.gain(fit) - threshold, fit.offset
    if catch.gain(catch.free) - general > best:
        clear = np.eye(len(catch.free.offset))[:, _clear_columns(catch)]
        offset = catch.fit(clear, catch.free.offset @ clear).offset
    return offset


def _thresholds(features: int) -> tuple[float, float, float]:
    """Quantiles of χ², the last by Wilson and Hilferty's approximation."""
    normal, variance = NormalDist().inv_cdf, 2 / (9 * features)
    general = features * (1 - variance - normal(ALARMS_OF_ANY) * variance**0.5) ** 3
    return normal(ALARMS_OF_ONE_COLUMN / features / 2) ** 2, normal(ALARMS_OF_ALL_ALIKE / 2) ** 2, general


def _simple_fits(catch: "_Catch") -> Iterator[_Fit]:
    """With the likeliest single column moved, and with all columns moved by one factor."""
    frame, (_, offset, _, information) = catch.mixture.components, catch.free
    worst = np.argmax(np.square(information @ offset) / information.diagonal())
    yield catch.fit(np.eye(len(offset))[:, [worst]], offset[[worst]])

    alike = np.zeros(len(offset))
    alike[catch.measured] = np.where(frame.logged, 1, frame.origin)[catch.measured, 0]
    is_mixed = frame.logged.any()  # then only sizes move, since a factor is no one offset of both kinds
    alike *= frame.logged[:, 0] if is_mixed else 1
    yield catch.fit(alike[:, None], np.array([alike @ offset / (alike @ alike or 1)]))


def _clear_columns(catch: "_Catch") -> Ints:
    """By backward elimination. At least one is left."""
    columns = catch.measured
    offset = catch.free.offset[columns]
    information = catch.free.information[np.ix_(columns, columns)]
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


def _find_swap(catch: "_Catch", offset: Floats) -> tuple[int, int] | None:
    """Two columns whose exchange leaves next to nothing to explain."""
    sizes = np.abs(catch.free.offset) * np.sqrt(catch.free.information.diagonal())
    suspects = catch.measured[np.argsort(-sizes[catch.measured])[:SUSPECTED_COLUMNS]]
    # Like columns fit either way round, so the mending must explain far more than chance could.
    gain, swap = catch.gain(catch.free), None
    best = min(gain / 4, gain - 2 * _thresholds(len(catch.measured))[2])
    for first, second in combinations(sorted(suspects.tolist()), 2):
        if offset[first] and offset[second]:
            columns = catch.columns.copy()
            columns[[first, second]] = columns[[second, first]]
            mended = _Catch(catch.mixture, columns, catch.handicaps)
            if (gain := mended.gain(mended.free)) < best:
                best, swap = gain, (first, second)
    return swap


class _Catch:
    def __init__(self, mixture: Mixture, columns: Floats, handicaps: Floats) -> None:
        """`handicaps` are added to the (rows, components) log densities."""
        self.mixture, self.columns, self.handicaps, frame = mixture, columns, handicaps, mixture.components
        gaps = np.isnan(columns)
        self.measured = np.flatnonzero(~gaps.all(axis=1))
        self._counts = np.count_nonzero(~gaps, axis=0)[:, None]
        self._z = np.where(gaps, 0, centred_logs(frame, columns))
        self._u, self._variances = whitened(frame, self._z).T, np.square(frame.radii).T
        self._blind = _blind_directions(frame.whitening, gaps.T)
        hidden = np.square(self._blind @ frame.centres.T).sum(axis=1)
        self._squared_centres = np.square(frame.centres).sum(axis=1) - hidden
        self._prior = PRIOR_ROWS * (mixture.rows / mixture.rows.sum() + 1 / len(mixture.rows)) / 2

        self._distances = self._distances_from(self._u)
        self._null = self._fit_mix()
        self.free = self._fit_freely(gaps)
        self.noise = self._noise()

    def __len__(self) -> int:
        return len(self._u)

    def only(self, rows: Ints) -> "_Catch":
        return _Catch(self.mixture, self.columns[:, rows], self.handicaps[rows])

    def columns_astray(self) -> Bools:
        """At most one. A factor on a column that has no log changes its scatter, which no offset shows."""
        frame, astray = self.mixture.components, np.zeros(len(self._z), np.bool_)
        if frame.logged.all():
            return astray
        shares, gaps = self._null.shares, np.isnan(self.columns)
        residuals = self._seen(self._u - shares @ frame.centres) @ frame.whitening
        deviations = np.abs(residuals / np.sqrt(shares @ self._variances.T)).T
        deviations = np.where(
            frame.logged | gaps, 0, deviations / np.linalg.norm(frame.whitening, axis=0)[:, None]
        )
        worst = np.minimum(deviations, 10 * ASTRAY_DEVIATIONS).sum(axis=1).argmax()
        needed = max(FEWEST_ASTRAY, ASTRAY_SHARE * np.count_nonzero(~gaps[worst]))
        astray[worst] = np.count_nonzero(deviations[worst] > ASTRAY_DEVIATIONS) >= needed
        return astray

    def gain(self, fit: _Fit) -> float:
        """For a sound catch it goes as χ², with a degree for each direction that was free."""
        return (fit.likelihood - self._null.likelihood) / self.noise

    def without_strays(self) -> "_Catch":
        """A minority of far rows is of another species or mistyped, and says nothing of the rest."""
        is_far = self._distances.min(axis=1) > 4 * self._counts[:, 0] + 40
        has_value = ~np.isnan(self.columns)
        counts, far = has_value.sum(axis=1), has_value[:, is_far].sum(axis=1)
        are_many = is_far.mean() >= 0.5 or (2 * far >= counts)[counts >= FEWEST_ASTRAY].any()
        return self.only(np.flatnonzero(~is_far)) if is_far.any() and not are_many else self

    def unrepeated(self) -> Ints:
        """The position of one row of each specimen."""
        rows = Rows(np.where(np.isnan(self.columns), np.nan, self._z), np.array([len(self._u)]))
        sets = find_repeats(rows, len(self._z), may_be_uneven=True)
        return np.unique(sets[0]) if sets else np.arange(len(rows))

    def fit(self, directions: Floats, start: Floats) -> _Fit:
        """The mix, and an offset of `directions` @ amounts, by expectation-maximisation."""
        frame, amounts = self.mixture.components, start
        axes = frame.whitening @ directions
        mix, last = self._prior if start.any() else self._null.shares.sum(axis=0) + self._prior, -np.inf
        for _ in range(MOST_ROUNDS):
            moved = self._u - axes @ amounts
            distances = self._distances_from(moved)
            likelihood, shares = self._share_out(*self._densities(distances), mix)
            weights = shares * (FREEDOM + self._counts) / ((FREEDOM + distances) * self._variances)
            totals = weights.sum(axis=1)
            information = self._information(totals)
            if likelihood - last < SETTLED * (1 + abs(likelihood - self._null.likelihood) / 100):
                break
            pull = self._seen(moved * totals[:, None] - weights @ frame.centres).sum(axis=0)
            amounts = amounts + _solve(axes.T @ information @ axes, pull @ axes)
            mix, last = shares.sum(axis=0) + self._prior, likelihood
        return _Fit(
            likelihood, directions @ amounts, shares, frame.whitening.T @ information @ frame.whitening
        )

    def _fit_mix(self) -> _Fit:
        densities, mix = self._densities(self._distances), self._prior
        for _ in range(MIX_ROUNDS):
            mix = mix * ((1 / (densities[0] @ mix)) @ densities[0]) + self._prior
        likelihood, shares = self._share_out(*densities, mix)
        return _Fit(likelihood, np.zeros(len(self._z)), shares, np.empty(0))

    def _fit_freely(self, gaps: Bools) -> _Fit:
        """A large offset is out of reach from 0, so the search starts from the catch's middle too."""
        directions = np.eye(len(self._z))[:, self.measured]
        near = self.fit(directions, np.zeros(len(self.measured)))
        ordered, counts = np.sort(np.where(gaps, np.inf, self._z)[self.measured]), (~gaps).sum(axis=1)
        medians = ordered[np.arange(len(ordered)), counts[self.measured] // 2]
        away = self.mixture.components.whitening @ (directions @ medians - near.offset)
        if away @ away < len(self.measured) + 4:
            return near
        return max(near, self.fit(directions, medians), key=lambda fit: fit.likelihood)

    def _noise(self) -> float:
        """By how much the mixture's own error, from its few training rows, adds to the catch's."""
        classes, rows = self.mixture.classes, self.mixture.rows
        caught = np.bincount(classes, self._null.shares.sum(axis=0))
        of_centres = np.square(caught) @ (1 / np.bincount(classes, rows)) / len(self._u)
        of_shape = len(self._z) / max(rows.sum() - len(rows), len(self._z))
        return float((1 + of_centres) * (1 + of_shape))

    def _seen(self, vectors: Floats) -> Floats:
        """One for each row, less what lies along the directions of that row's gaps."""
        if not self._blind.size:
            return vectors
        return np.asarray(vectors - ((self._blind @ vectors[:, :, None]).mT @ self._blind)[:, 0])

    def _distances_from(self, u: Floats) -> Floats:
        seen = self._seen(u)
        squares = np.vecdot(seen, seen)[:, None] - 2 * seen @ self.mixture.components.centres.T
        return np.asarray(np.maximum(squares + self._squared_centres, 0) / self._variances)

    def _densities(self, distances: Floats) -> tuple[Floats, float]:
        """Relative to each row's highest, and the sum of those highest logs."""
        logs = log_student(distances, self._counts, self._variances) + self.handicaps
        highest = logs.max(axis=1, keepdims=True)
        return np.exp(logs - highest), float(highest.sum())

    def _share_out(self, densities: Floats, highest: float, mix: Floats) -> tuple[float, Floats]:
        mix = mix / mix.sum()
        totals = densities @ mix
        likelihood = np.log(totals).sum() + highest + self._prior @ np.log(mix)
        return 2 * float(likelihood), densities * mix / totals[:, None]

    def _information(self, weights: Floats) -> Floats:
        blind = (self._blind * np.sqrt(weights)[:, None, None]).reshape(-1, len(self._z))
        return np.asarray((1 + 1e-9) * weights.sum() * np.eye(len(self._z)) - blind.T @ blind)


def _blind_directions(whitening: Floats, gaps: Bools) -> Floats:
    """(rows, most gaps, features): for each row, an orthonormal basis of where its gaps could move it."""
    blind = np.zeros((len(gaps), gaps.sum(axis=1).max(), len(whitening)))
    for group in gaussian.by_number_of_gaps(gaps, 1) if blind.size else ():
        bases = np.linalg.qr(whitening.T[group.patterns].mT).Q.mT
        blind[group.rows, : bases.shape[1]] = bases[group.which]
    return blind


def _solve(matrix: Floats, vector: Floats) -> Floats:
    """The floor is for a direction of no length."""
    return np.asarray(np.linalg.solve(matrix + 1e-300 * np.eye(len(matrix)), vector))
