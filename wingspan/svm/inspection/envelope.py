"""Fitting the `Ellipsoids`, robustly, so that mistyped rows do not stretch them.

Each class gets one ellipsoid, or one for each of its clusters where it falls into several, as winged and
wingless morphs do. All share the pooled covariance, and each has a width of its own.
"""

from typing import Any, NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.svm.inspection.ellipsoids import Ellipsoids
from wingspan.svm.pipeline import Prepared
from wingspan.svm.preprocessing.gaussian import slack
from wingspan.svm.preprocessing.whitening import shrinkage
from wingspan.svm.rows import Rows

SAMPLED_ROWS = 3_000
ROUNDS = 4
SHRINKAGE_SHARE = 0.3  # of Ledoit and Wolf's, which would blur the tight directions that tell the most
# In units of a column's range: how far off one imagined row is, and the error of measuring.
IMAGINED_OFFSET, LEAST_ERROR = 0.3, 0.003
FEWEST_TO_SPLIT = 20
SMALLEST_CLUSTER, SMALLEST_SHARE = 5, 0.03  # anything rarer may be a slip that was repeated
CLEAR_SPLIT = 0.8  # the share of variance that it must explain. Halving a Gaussian explains 0.64.
OUTLYING = 1.4  # this many radii from its own class, a training row is worth a second look


class Envelope(NamedTuple):
    ellipsoids: Ellipsoids
    classes: Ints  # (ellipsoids,) the class of each


def fit_envelope(prepared: Prepared) -> Envelope:
    features = prepared.context.features
    chosen = prepared.inputs.sample(SAMPLED_ROWS, prepared.context.options.seed, at_least=30)
    values, labels = prepared.inputs.columns[:features, chosen], prepared.inputs.labels[chosen]
    is_whole = ~np.logical_or.reduce(np.isnan(prepared.measurements.columns[:features, chosen]))
    # A row with no size in a logged column is unfamiliar, so only a few may be like that.
    allowed = max(0.01 * len(chosen) / features, len(chosen) >= 50)
    logged = np.count_nonzero(values <= 0, axis=1, keepdims=True) <= allowed
    z = np.where(logged, np.log(np.maximum(values, 5e-324)), values)
    origin, unit = _quantile(z, 0.5)[:, None], _ranges(z)[:, None]
    z = np.clip((z - origin) / unit, -1e6, 1e6)

    shape = _Shape(z, labels, is_whole, slack(prepared.context.poses, unit))
    for done in range(1, ROUNDS + 1):
        shape.refit()
        if done < ROUNDS:
            shape.split_clusters()
    classes = np.empty(shape.centres.shape[1], np.intp)
    classes[shape.cluster] = labels
    centres = (shape.whitening @ shape.centres).T
    return Envelope(Ellipsoids(logged, origin, shape.whitening / unit.T, centres, shape.radii()), classes)


def find_outliers(envelope: Envelope, measurements: Rows) -> Ints:
    """The positions of the rows that lie far from their own class, the furthest first."""
    positions, distances = [], []
    for label, block in measurements.blocks(width=2 * len(measurements.columns)):
        own = envelope.ellipsoids.only(np.flatnonzero(envelope.classes == label))
        nearest = own.distances(measurements.columns[:, block]).min(axis=0)
        far = np.flatnonzero(nearest > OUTLYING**2)
        far = far[~np.isnan(measurements.columns[:, block][:, far]).all(axis=0)]
        positions.append(block.start + far)
        distances.append(nearest[far])
    return np.concatenate(positions)[np.argsort(-np.concatenate(distances), kind="stable")]


class _Shape:
    """The clusters of (features, rows), their centres and their one covariance, refined in turns."""

    def __init__(self, z: Floats, labels: Ints, is_whole: Bools, slack: Floats | float) -> None:
        self._z, self._slack, self.cluster = z, slack, labels.copy()
        # Filled values scatter less than real ones.
        enough_are_whole = is_whole.sum() >= max(5 * len(z), len(is_whole) / 10)
        self._measured = is_whole if enough_are_whole else np.ones_like(is_whole)
        self.centres = _medians(z, self.cluster)
        deviations = 1.5 * _quantile(np.abs(self._offsets()[:, self._measured]), 0.5)
        self.whitening = np.diag((deviations**2 + self._prior()) ** -0.5)

    def refit(self) -> None:
        """Without the rows that lay far out, by the shape so far."""
        distances, _ = self._distances()
        kept = distances <= max(self._edge(), _quantile(distances[self._measured], 0.95))
        counts = np.bincount(self.cluster, kept)
        sums = np.array([np.bincount(self.cluster, column * kept) for column in self._z])
        self.centres = np.where(counts > 0, sums / counts, self.centres)

        used = kept & self._measured & (counts[self.cluster] > 1)
        offsets = self._offsets()[:, used]
        covariance = offsets @ offsets.T / max(offsets.shape[1] - len(np.unique(self.cluster[used])), 1)
        variances = covariance.diagonal() + self._prior()
        share = SHRINKAGE_SHARE * shrinkage(offsets / np.sqrt(variances)[:, None])
        covariance *= 1 - share
        np.fill_diagonal(covariance, variances * (1 + 1e-9))
        self.whitening = np.linalg.inv(np.linalg.cholesky(covariance + self._slack))

    def split_clusters(self) -> None:
        u, count = self.whitening @ self._offsets(), self.centres.shape[1]
        for cluster in np.flatnonzero(np.bincount(self.cluster) >= FEWEST_TO_SPLIT):
            rows = np.flatnonzero(self.cluster == cluster)
            if len(apart := _far_side(u[:, rows])):
                self.cluster[rows[apart]] = self.cluster.max() + 1
        if self.cluster.max() >= count:
            self.centres = _medians(self._z, self.cluster)

    def radii(self) -> Floats:
        """(clusters, 1). Real tails are heavier than normal, so they reach nearly all but the wild rows."""
        distances, widths = self._distances()
        distances = distances[self._measured]
        tame = distances[distances <= 3 * _quantile(distances, 0.9) + self._edge() / 2]
        radii: Floats = widths[:, None] * max(self._edge(), 1.1 * _quantile(tame, 0.99))
        return radii

    def _offsets(self) -> Floats:
        return self._z - self.centres[:, self.cluster]

    def _distances(self) -> tuple[Floats, Floats]:
        """Each row's, in widths of its own cluster, and those widths."""
        distances = np.linalg.norm(self.whitening @ self._offsets(), axis=0)
        sizes = np.bincount(self.cluster)
        widths = _medians(distances[None], self.cluster)[0] / _normal_distance(len(self._z), deviations=0)
        # A cluster of few rows is taken to be about as wide as the rest.
        widths = np.maximum(widths, 0.7) ** ((sizes - 1) / (sizes + 4))
        return distances / widths[self.cluster], widths

    def _freedom(self) -> int:
        return max(int(self._measured.sum()) - self.centres.shape[1], 0)

    def _prior(self) -> float:
        return IMAGINED_OFFSET**2 / (self._freedom() + 1) + LEAST_ERROR**2

    def _edge(self) -> float:
        """The 99.95% point of a Gaussian, and further where few rows leave the shape itself in doubt."""
        features = len(self._z)
        doubt = 1 + (features + 3) / (self._freedom() + features)
        return float(_normal_distance(features, deviations=3.3) * doubt**0.5)


def _far_side(u: Floats) -> Ints:
    """The rows past the best cut across the longest axis of (features, rows), if it is a clear one."""
    u = u - u.mean(axis=1, keepdims=True)
    axis = u[:, np.square(u).sum(axis=0).argmax()]
    for _ in range(3):  # the power method
        axis = u @ (axis / (np.linalg.norm(axis) or 1) @ u)
    along = axis @ u
    order = np.argsort(along, kind="stable")
    count = len(along)
    before = np.arange(1, count)
    explained = np.square(np.cumsum(along[order])[:-1]) * count / (before * (count - before))
    cut = int(explained.argmax()) + 1
    is_clear = explained[cut - 1] > CLEAR_SPLIT * np.square(along).sum()
    is_large = min(cut, count - cut) >= max(SMALLEST_CLUSTER, SMALLEST_SHARE * count)
    return order[cut:] if is_clear and is_large else order[:0]


def _normal_distance(features: int, deviations: float) -> float:
    """A quantile of the distances in a standard Gaussian, by Wilson and Hilferty's approximation."""
    variance = 2 / (9 * features)
    return float((features * (1 - variance + deviations * variance**0.5) ** 3) ** 0.5)


def _ranges(z: Floats) -> Floats:
    """A positive measure of each column's range that wild values do not set."""
    inner, outer = _quantile(z, 0.9) - _quantile(z, 0.1), np.ptp(z, axis=1)
    return np.where(inner > 1e-300, inner, np.where(outer > 1e-300, outer, 1))


def _medians(z: Floats, cluster: Ints) -> Floats:
    """(features, rows) to (features, clusters)."""
    sizes = np.bincount(cluster)
    starts = sizes.cumsum() - sizes
    ordered = np.array([column[np.lexsort([column, cluster])] for column in z])
    medians: Floats = (ordered[:, starts + (sizes - 1) // 2] + ordered[:, starts + sizes // 2]) / 2
    return medians


def _quantile(values: Floats, share: float) -> Any:
    """Along the last axis. `np.quantile` costs more to set up than these small arrays do to sort."""
    ordered, rank = np.sort(values), share * (values.shape[-1] - 1)
    return (ordered[..., int(rank)] + ordered[..., int(np.ceil(rank))]) / 2
