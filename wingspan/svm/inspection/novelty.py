"""The region of measurements that a model has seen: a union of ellipsoids of one shape.

    z = log(x) in columns of sizes, x in the others
    u = whitening · (z − origin)            so that rows scatter about their class alike in all directions
    familiar if |u − centre_g| ≤ radius_g   for some group g

A group is a class, or several like classes where there are many. Logs make allometry a straight line, so a
pair of values that is absurd together is far away even if each is in range. Medians and trimming keep
mistyped rows from stretching the region.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.schemas.version import Region
from wingspan.svm.preprocessing import gaussian
from wingspan.svm.rows import Rows

MAX_GROUPS = 16
MAX_CORRELATED = 32  # with more features, each is only scaled: the full matrix would bloat every version
STRAY = 1.4  # this many radii from its own group, a training row is worth a second look


@dataclass(frozen=True)
class Ellipsoids:
    logged: Bools  # (features, 1)
    origin: Floats  # (features, 1)
    whitening: Floats  # (features, features), or (features, 1) if it only scales
    centres: Floats  # (groups, features)
    radii: Floats  # (groups, 1)

    def whiten(self, columns: Floats) -> Floats:
        z = columns.copy()
        if self._logs is not False:
            np.log(z, out=z, where=self._logs)
        z -= self.origin
        return _apply(self.whitening, z)

    def excludes(self, columns: Floats) -> Bools:
        """Which of (features, rows) lie outside. A size of zero or less has no finite log, so it does."""
        u = self.whiten(columns)
        room = self._doubled_centres.dot(u)  # radius² − |u − centre|², multiplied out
        room += self._room_at_origin
        u *= u
        outside: Bools = ~(np.maximum.reduce(room) > np.add.reduce(u))
        if outside.any():  # as every row with a gap is, so far
            gappy = np.flatnonzero(np.isnan(columns).any(axis=0))
            if len(gappy):
                outside[gappy] = ~(self.squares_despite_gaps(columns[:, gappy]) < self.radii.T**2).any(axis=1)
        return outside

    def squares_despite_gaps(self, columns: Floats) -> Floats:
        """(rows, groups) squared distances, for the values in each row's gaps that bring it nearest."""
        gaps = np.isnan(columns.T)
        z = np.where(gaps, 0, (np.where(self.logged, np.log(columns), columns) - self.origin).T)
        root = self.whitening if self.whitening.shape[1] > 1 else np.diag(self.whitening[:, 0])
        sizes = np.linalg.norm(
            root, axis=0
        )  # divided out, since columns may differ in size beyond all reason
        root, z = root / sizes, z * sizes
        means, squares = np.linalg.solve(root, self.centres.T).T, np.empty((len(z), len(self.centres)))
        for group in gaussian.by_number_of_gaps(gaps, len(means)):
            squares[group.rows] = gaussian.distances(z[group.rows], group, means, root.T @ root)
        return squares

    @cached_property
    def _logs(self) -> Bools | bool:
        """`logged`, as one flag if all columns agree: numpy is much quicker without a mask."""
        return self.logged if self.logged.any() != self.logged.all() else bool(self.logged.all())

    @cached_property
    def _doubled_centres(self) -> Floats:
        return 2 * self.centres

    @cached_property
    def _room_at_origin(self) -> Floats:
        room: Floats = self.radii**2 - np.square(self.centres).sum(axis=1, keepdims=True)
        return room

    def stored(self) -> Region:
        return Region(**{name: getattr(self, name).tolist() for name in Region.model_fields})

    @classmethod
    def load(cls, stored: Region) -> Self:
        return cls(**{name: np.array(part) for name, part in stored})


class Survey(NamedTuple):
    novelty: Ellipsoids
    outliers: Ints  # positions of the rows that are far from their group, the furthest first


def survey(rows: Rows, filled: Rows, seed: int) -> Survey:
    """Fit the region on a sample, and look for strays among all rows. `filled` is `rows` with no gaps."""
    chosen = rows.sample(3000, seed, at_least=30)
    sample, gaps = filled.take(chosen), np.isnan(rows.columns[:, chosen])
    # A row with no size in a logged column is unfamiliar, so only a few may be like that.
    allowed = max(0.01 * len(sample) / len(sample.columns), len(sample) >= 50)
    logged = np.count_nonzero(sample.columns <= 0, axis=1, keepdims=True) <= allowed
    z = np.where(logged, np.log(np.maximum(sample.columns, 5e-324)), sample.columns)
    origin = _quantile(z, 0.5)[:, None]
    unit = np.where(logged, 1, _spread(z)[:, None])
    z = np.clip((z - origin) / unit, -1e6, 1e6)

    medians = _medians(z, sample.labels)
    group_of_class = _group(medians, sample.counts)
    group = group_of_class[sample.labels]
    centres = _medians(z, group)
    whitening, radii = _shape(z - centres[:, group], group, ~np.logical_or.reduce(gaps))
    per_unit = whitening / (unit if whitening.shape[1] == 1 else unit.T)
    familiar = Ellipsoids(logged, origin, per_unit, _apply(whitening, centres).T, radii[:, None])

    positions, distances = [], []
    for label, block in rows.blocks(width=2 * len(z)):
        own = group_of_class[label]
        u = familiar.whiten(rows.columns[:, block])
        u -= familiar.centres[own, :, None]
        squares = np.einsum("fr,fr->r", u, u)
        if len(gappy := np.flatnonzero(np.isnan(squares))):
            gappy = gappy[np.isnan(rows.columns[:, block][:, gappy]).any(axis=0)]
            squares[gappy] = familiar.squares_despite_gaps(rows.columns[:, block][:, gappy])[:, own]
        far = np.flatnonzero(~(squares <= (STRAY * radii[own]) ** 2))
        positions.append(block.start + far)
        distances.append(np.nan_to_num(squares[far] / radii[own] ** 2, nan=np.inf))
    return Survey(familiar, np.concatenate(positions)[np.argsort(-np.concatenate(distances), kind="stable")])


def _shape(offsets: Floats, group: Ints, whole: Bools) -> tuple[Floats, Floats]:
    """The whitening, and each group's radius, from each row's offset (features, rows) from its centre."""
    features, groups = len(offsets), group.max() + 1
    if whole.sum() >= max(5 * features, len(whole) / 10):  # filled values scatter less than real ones
        offsets, group = offsets[:, whole], group[whole]
    sizes = np.bincount(group, minlength=groups)
    freedom = max(len(group) - len(sizes), 0)
    # The median and the 99.95% point of a normal cloud's distances (Wilson and Hilferty).
    variance = 2 / (9 * features)
    middle, edge = (features * (1 - variance + np.array([0, 3.3]) * variance**0.5) ** 3) ** 0.5
    edge *= (1 + (features + 3) / (freedom + features)) ** 0.5  # few rows leave the shape itself in doubt
    prior = 0.15**2 / (freedom + 1) + 0.005**2  # one imagined row 15% off, and the error of measuring

    whitening = ((1.5 * _quantile(np.abs(offsets), 0.5)) ** 2 + prior)[:, None] ** -0.5
    for _ in range(4):
        distances = np.linalg.norm(_apply(whitening, offsets), axis=0)
        # A group of few rows is taken to be about as wide as the rest.
        typical = np.array(
            [_quantile(distances[group == at], 0.5) if sizes[at] else 1 for at in range(groups)]
        )
        widths = np.maximum(typical / middle, 0.7) ** (np.maximum(sizes - 1, 0) / (sizes + 4))
        distances /= widths[group]
        fitted = whitening
        kept = offsets[:, distances <= max(edge, _quantile(distances, 0.9))]
        covariance = kept @ kept.T / max(kept.shape[1] - len(sizes), 1) + prior * np.eye(features)
        if features > MAX_CORRELATED:
            whitening = covariance.diagonal()[:, None] ** -0.5
        else:
            whitening = np.linalg.inv(np.linalg.cholesky(covariance + np.diag(1e-9 * covariance.diagonal())))
    # Real tails are heavier than normal, so reach out to nearly all rows that are not wild.
    tame = distances[distances <= 3 * _quantile(distances, 0.9) + edge / 2]
    return fitted, widths * max(edge, 1.1 * _quantile(tame, 0.99))


def _group(medians: Floats, counts: Ints) -> Ints:
    """A group for each class. Many classes gather round the few that lie furthest apart."""
    if len(counts) <= MAX_GROUPS:
        return np.arange(len(counts))
    credit = np.minimum(counts, 3) ** 4  # a class of one or two rows may be far only by a slip
    group, nearest = np.zeros_like(counts), np.full(len(counts), np.inf)
    leader = counts.argmax()
    for number in range(MAX_GROUPS):
        squares = np.square(medians - medians[:, [leader]]).sum(axis=0)
        group[squares < nearest] = number
        nearest = np.minimum(nearest, squares)
        leader = np.argmax(nearest * credit)
    return group


def _apply(whitening: Floats, z: Floats) -> Floats:
    return whitening * z if whitening.shape[1] == 1 else whitening.dot(z)


def _spread(z: Floats) -> Floats:
    """A positive measure of each column's range that wild values do not set."""
    inner, outer = _quantile(z, 0.9) - _quantile(z, 0.1), np.ptp(z, axis=1)
    return np.where(inner > 1e-300, inner, np.where(outer > 1e-300, outer, 1))


def _medians(z: Floats, group: Ints) -> Floats:
    """(features, rows) to (features, groups)."""
    return np.array([_quantile(z[:, group == number], 0.5) for number in range(group.max() + 1)]).T


def _quantile(values: Floats, share: float) -> Any:
    """Along the last axis. `np.quantile` costs more to set up than these small arrays do to sort."""
    ordered, rank = np.sort(values), share * (values.shape[-1] - 1)
    return (ordered[..., int(rank)] + ordered[..., int(np.ceil(rank))]) / 2
