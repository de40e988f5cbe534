"""The `Mixture` fitted to a catch: with its mix of classes free, and with an offset of its rows as well.

Arrays are (rows, features), in the mixture's whitened coordinates, unless they say otherwise.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.svm.grouping.repeats import find_repeats
from wingspan.svm.inspection.mixture import FREEDOM, Mixture, centred_logs, log_student, whitened
from wingspan.svm.preprocessing import gaussian
from wingspan.svm.rows import Rows

PRIOR_ROWS = 2  # which hold that the mix is the training rows'
MIX_ROUNDS, MOST_ROUNDS, SETTLED = 8, 15, 0.1
# A fit is given up once so many more rises like its last would leave its gain below any threshold.
RISES_TO_COME, HOPELESS = 5, 7.0
MISFIT = 0.25  # the likelihood that a row may gain just because another class is fitted better than its own
# A column is astray if so many rows, and such a share, lie so far from what their other values foretell.
FEWEST_ASTRAY, ASTRAY_SHARE, ASTRAY_DEVIATIONS = 6, 0.4, 4


class Fit(NamedTuple):
    likelihood: float  # twice its log
    offset: Floats  # (features,) in z, which is not whitened
    shares: Floats  # (rows, components)
    information: Floats  # (features, features) of the offset


class Catch:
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
        self.noise = self._noise()

    def __len__(self) -> int:
        return len(self._u)

    def only(self, rows: Ints) -> "Catch":
        return Catch(self.mixture, self.columns[:, rows], self.handicaps[rows])

    def exchanged(self, first: int, second: int) -> "Catch":
        columns = self.columns.copy()
        columns[[first, second]] = columns[[second, first]]
        return Catch(self.mixture, columns, self.handicaps)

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

    def gain(self, fit: Fit) -> float:
        """For a sound catch it goes as χ², with a degree for each direction that was free."""
        moved = np.bincount(self.mixture.classes, fit.shares.sum(axis=0) - self._null.shares.sum(axis=0))
        return float(fit.likelihood - self._null.likelihood - MISFIT * np.abs(moved).sum() / 2) / self.noise

    def fit_columns(self, columns: Ints, start: Floats) -> Fit:
        """With only these moved. `start` has all features."""
        return self.fit(np.eye(len(start))[:, columns], start[columns])

    def without_strays(self) -> "Catch":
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

    def fit(self, directions: Floats, start: Floats) -> Fit:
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
            rise = likelihood - last
            if (
                rise < SETTLED
                or likelihood + RISES_TO_COME * rise < self._null.likelihood + HOPELESS * self.noise
            ):
                break
            pull = self._seen(moved * totals[:, None] - weights @ frame.centres).sum(axis=0)
            amounts = amounts + _solve(axes.T @ information @ axes, pull @ axes)
            mix, last = shares.sum(axis=0) + self._prior, likelihood
        return Fit(
            likelihood, directions @ amounts, shares, frame.whitening.T @ information @ frame.whitening
        )

    def _fit_mix(self) -> Fit:
        densities, mix = self._densities(self._distances), self._prior
        for _ in range(MIX_ROUNDS):
            mix = mix * ((1 / (densities[0] @ mix)) @ densities[0]) + self._prior
        likelihood, shares = self._share_out(*densities, mix)
        return Fit(likelihood, np.zeros(len(self._z)), shares, np.empty(0))

    @cached_property
    def free(self) -> Fit:
        """A large offset is out of reach from 0, so the search starts from the catch's middle too."""
        gaps, directions = np.isnan(self.columns), np.eye(len(self._z))[:, self.measured]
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
