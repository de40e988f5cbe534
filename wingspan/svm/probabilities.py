"""Probabilities from scores: softmax(scores / temperature), with scores as (classes, rows)."""

from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats

GRID = 2.0**48
COVERAGES = np.arange(50, 100) / 100
TOSS_UP = 0.4  # a class so likely is listed, even where the best alone would give the coverage


class Calibration(NamedTuple):
    temperature: float
    gap_exponents: Floats | None  # how gaps raise the temperature; a version stores them as `doubt`
    thresholds: Floats | None = None  # for each of COVERAGES, the least probability of a shortlisted class

    def probabilities(self, scores: Floats, columns: Floats) -> Floats:
        """`columns` are the pipeline's measurements, with their gaps."""
        return softmax(scores, self.temperature * self.gap_factors(columns))

    def logits(self, scores: Floats, columns: Floats) -> Floats:
        return scores / (self.temperature * self.gap_factors(columns))

    def gap_factors(self, columns: Floats) -> Floats | float:
        if self.gap_exponents is not None and (gaps := np.isnan(columns)).any():
            return gap_factors(gaps, self.gap_exponents)
        return 1.0

    def threshold(self, coverage: float) -> float:
        """A coverage between two of COVERAGES gets the higher."""
        assert self.thresholds is not None
        return min(float(self.thresholds[COVERAGES.searchsorted(coverage - 1e-9)]), TOSS_UP)


def softmax(scores: Floats, temperature: float | Floats) -> Floats:
    odds: Floats = scores - np.maximum.reduce(scores)
    # Round down to a fine grid, so that a class that is behind by a hair does not draw level in `exp`.
    odds *= GRID / temperature
    np.floor(odds, out=odds)
    odds *= 1 / GRID
    np.exp(odds, out=odds)
    # numpy sums a lone column in another order, which would make the last digit depend on the batch.
    odds /= np.add.reduce(odds) if odds.shape[1] > 1 else np.add.accumulate(odds)[-1]
    return odds


def gap_factors(gaps: Bools, exponents: Floats) -> Floats:
    """What each row's temperature is multiplied by."""
    sums: Floats = np.add.accumulate(gap_terms(gaps) * exponents[:, None])[-1]
    return np.exp(sums)


def gap_terms(gaps: Bools) -> Floats:
    """The (columns, rows) `gaps`, and then the square of the share of columns that each row lacks."""
    return np.vstack([gaps, np.square(gaps.mean(axis=0))])
