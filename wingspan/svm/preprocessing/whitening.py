"""Coordinates in which rows scatter about their class alike in all directions.

Measurements are dominated by size, and shape is what tells species apart. Whitening gives them an equal say.
It is no `Step`: the kernel's metric and the penalty's coordinates are made with it.
"""

import numpy as np

from wingspan.arrays import Floats
from wingspan.svm.rows import Rows

SAMPLED_ROWS = 20_000


def whitening(rows: Rows) -> Floats:
    """Σ^(−1/2) of standardised columns, with Σ their pooled covariance within classes."""
    sample = rows.take(rows.sample(SAMPLED_ROWS, seed=0, at_least=2))
    means = np.add.reduceat(sample.columns, sample.starts, axis=1) / sample.counts
    offsets = (sample.columns - means[:, sample.labels])[:, sample.counts[sample.labels] > 1]
    size, count = offsets.shape
    if not offsets.any():
        return np.eye(size)
    covariance = offsets @ offsets.T / count
    level = covariance.trace() / size
    share = max(shrinkage(offsets), 1e-6)
    variances, axes = np.linalg.eigh((1 - share) * covariance + share * level * np.eye(size))
    return np.asarray(axes / np.sqrt(np.maximum(variances, 1e-6)) @ axes.T)


def shrinkage(offsets: Floats) -> float:
    """Ledoit and Wolf's: how much of the covariance's difference from a sphere is sampling error."""
    size, count = offsets.shape
    covariance = offsets @ offsets.T / max(count, 1)
    difference = np.square(covariance - covariance.trace() / size * np.eye(size)).sum()
    if not difference > 0:
        return 1.0
    error = (np.square(np.square(offsets).sum(axis=0)).mean() - np.square(covariance).sum()) / count
    return float(np.clip(error / difference, 0, 1))
