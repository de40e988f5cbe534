"""How ordinary a specimen looks: the share of held-out specimens of known classes that look stranger.

    strangeness = log(distance to the nearest ellipsoid) + how close its two best scores are

A specimen of an unknown class tends to lie far from the known ones, or between two of them.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wingspan.arrays import Bools, Floats
from wingspan.schemas.version import TypicalityScale

UNFAMILIAR = 0.005  # a typicality below this
DECIMALS = 4  # further digits would mean nothing, and would depend on the rows that come with a row
NEARNESS = 0.3  # of the usual distance, which is added to each: very near is no better than near
MARGIN_WEIGHT = 0.7  # beside the distance's, each in its own deviations
FAR = 4  # in such weighted deviations: past this, a distance counts double
BLUR, LEAST_BLUR = 0.2, 0.02  # a share of strangeness' own deviation, and an amount
FEW_ROWS, ABSURD_RADII = 100, 10.0
SHARES = np.concatenate([np.linspace(1, 0.02, 50), [0.01, 0.005, 0.002, 0.001, 1e-4]])
MISTYPED_SHARE, MISTYPED_ROWS = (
    0.015,
    2,
)  # the most that are set aside as no real specimens, whichever is more


class Signs(NamedTuple):
    """What strangeness is made of. Each array is (rows,)."""

    distance: Floats  # to the nearest ellipsoid
    missing: Floats | float  # the share of the measurements that are gaps
    margin: Floats  # of the best score over the second

    @classmethod
    def of(cls, measurements: Floats, distances: Floats, scores: Floats | None) -> Self:
        """From (features, rows), (ellipsoids, rows) and (classes, rows)."""
        gaps = np.isnan(measurements)
        missing = gaps.mean(axis=0) if gaps.any() else 0.0
        margin = np.zeros(distances.shape[1]) if scores is None else _margins(scores)
        return cls(np.minimum.reduce(distances), missing, margin)


@dataclass(frozen=True)
class Typicality:
    distance: float  # the median of held-out rows
    margin: float  # likewise
    slope: float  # of strangeness, as the margin narrows
    reach: float  # the most that a wide margin takes off. A narrow one adds up to twice that.
    strangeness: Floats  # ascending
    shares: Floats  # of held-out rows that are stranger than each of those

    @classmethod
    def fit(cls, held_out: Signs) -> Self:
        distance = max(float(np.median(held_out.distance / (1 - held_out.missing))), 1e-6)
        margins = held_out.margin[np.isfinite(held_out.margin)]
        reach = MARGIN_WEIGHT * _deviation(_log_distances(held_out, distance))
        margin, slope = 0.0, 0.0
        if len(margins) and (deviation := _deviation(margins)) > 1e-12:
            margin, slope = float(np.median(margins)), reach / deviation
        unranked = cls(distance, margin, slope, reach, SHARES, SHARES)
        quantiles = _quantiles(unranked._strangeness(held_out))
        if len(held_out.distance) < FEW_ROWS:  # one fold's odd shape would else set the whole tail
            absurd = unranked._strangeness(Signs(np.array([ABSURD_RADII**2]), 0.0, np.array([margin])))
            quantiles = np.minimum(quantiles, absurd)
        quantiles = quantiles + 1e-6 * np.arange(len(SHARES))  # so that no two are the same
        return cls(distance, margin, slope, reach, quantiles, np.append(SHARES[:-1], 0))

    def __call__(self, signs: Signs) -> Floats:
        return np.interp(self._strangeness(signs), self.strangeness, self.shares).round(DECIMALS)

    def unfamiliar(self, signs: Signs) -> Bools:
        return self(signs) < UNFAMILIAR

    def stored(self) -> TypicalityScale:
        return TypicalityScale(
            **{name: np.asarray(getattr(self, name)).tolist() for name in TypicalityScale.model_fields}
        )

    @classmethod
    def load(cls, stored: TypicalityScale) -> Self:
        numbers = stored.distance, stored.margin, stored.slope, stored.reach
        return cls(*numbers, np.array(stored.strangeness), np.array(stored.shares))

    def _strangeness(self, signs: Signs) -> Floats:
        distances = _log_distances(signs, self.distance)
        closeness = (self.margin - signs.margin) * self.slope
        # fmax, for the NaN of a margin that overflowed
        closeness = np.minimum(np.fmax(closeness, -self.reach), 2 * self.reach)
        # Margins grow with the distance from all classes, so far out a wide one must excuse nothing.
        far = math.log(self.distance * (1 + NEARNESS)) + FAR * self.reach
        strangeness: Floats = distances + np.maximum(closeness, distances - far)
        return strangeness


def _log_distances(signs: Signs, usual: float) -> Floats:
    """A gap counts as an ordinary value would."""
    return np.log(signs.distance + usual * (NEARNESS + signs.missing))


def _margins(scores: Floats) -> Floats:
    best = np.maximum.reduce(scores)
    is_best = scores == best
    second = np.maximum.reduce(np.where(is_best, -np.inf, scores))
    margins: Floats = best - second
    if np.count_nonzero(is_best) > len(best):
        margins[np.count_nonzero(is_best, axis=0) > 1] = 0  # a tie
    return margins


def _deviation(values: Floats) -> float:
    """As the standard deviation of a Gaussian, but wild values do not set it."""
    low, high = np.quantile(values, [0.16, 0.84])
    return float(high - low) / 2


def _quantiles(strangeness: Floats) -> Floats:
    """At each of SHARES. Past the strangest held-out row, the tail is taken to be exponential."""
    # Coarse measurements give a few values, many times over. Blurred, each ranks in the middle of its like.
    blur = BLUR * float(np.clip(strangeness, *np.quantile(strangeness, [0.02, 0.98])).std()) + LEAST_BLUR
    ordered = np.sort(np.sort(strangeness) + np.random.default_rng(0).normal(0, blur, len(strangeness)))
    middle, high = np.quantile(ordered, [0.5, 0.9])
    decay = max(high - middle, 0.01) / np.log(0.5 / 0.1)
    beyond_belief = int(np.count_nonzero(ordered > high + decay * np.log(0.1 / UNFAMILIAR)))
    count = len(ordered) - min(beyond_belief, max(int(MISTYPED_SHARE * len(ordered)), MISTYPED_ROWS))
    # A new row falls beyond the strangest of n as often as one time in n + 1.
    ranks = (count + 1) * (1 - SHARES)
    within = np.interp(ranks, np.arange(1, count + 1), ordered[:count])
    quantiles: Floats = within + decay * np.log(np.maximum(1 / ((count + 1) * SHARES), 1))
    return quantiles
