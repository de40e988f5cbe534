"""Coordinates in which rows scatter about their class alike in all directions.

Measurements are dominated by size, and shape is what tells species apart. Whitening gives them an equal say.
It is no `Step`: the kernel's metric and the penalty's coordinates are made with it.
"""

import numpy as np

from wingspan.arrays import Floats
from wingspan.svm.preprocessing.step import Context
from wingspan.svm.rows import Rows

SAMPLED_ROWS = 20_000
ROWS_PER_DIRECTION = 100  # with so many for each column, a shortened direction keeps half its variance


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


def whitening_for(rows: Rows, context: Context) -> Floats:
    """What a fit multiplies standardised columns by."""
    return _toward_class_means(rows) if context.landmarks else whitening(rows)


def _toward_class_means(rows: Rows) -> Floats:
    """Whitening, after which the directions in which no class means differ are shortened.

    A shape has dozens of coordinates, and few wings would else find differences of chance in most of them.
    """
    root, size = whitening(rows), len(rows.columns)
    means = root @ np.add.reduceat(rows.columns, rows.starts, axis=1) / rows.counts
    spanned = np.linalg.qr(means[:, 1:] - means[:, :1]).Q
    length = (len(rows) / (len(rows) + ROWS_PER_DIRECTION * size)) ** 0.5
    _, lengths, axes = np.linalg.svd(length * root + (1 - length) * spanned @ spanned.T @ root)
    return np.asarray(axes.T * lengths @ axes)  # the symmetric matrix that gives the same distances


def shrinkage(offsets: Floats) -> float:
    """Ledoit and Wolf's: how much of the covariance's difference from a sphere is sampling error."""
    size, count = offsets.shape
    covariance = offsets @ offsets.T / max(count, 1)
    difference = np.square(covariance - covariance.trace() / size * np.eye(size)).sum()
    if not difference > 0:
        return 1.0
    error = (np.square(np.square(offsets).sum(axis=0)).mean() - np.square(covariance).sum()) / count
    return float(np.clip(error / difference, 0, 1))
