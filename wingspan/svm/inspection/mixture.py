"""How the training rows are spread: a mixture of Student's t distributions, with a few for each class.

The ellipsoids of `envelope` say how far a single row may lie. A whole catch is judged by where its rows
crowd, which takes this closer fit: the sexes or the species of one class get components of their own.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.schemas.version import Components
from wingspan.svm.inspection.ellipsoids import Ellipsoids
from wingspan.svm.pipeline import Prepared
from wingspan.svm.rows import Rows

FREEDOM = 6  # of Student's t: real measurements have heavy tails
SAMPLED_ROWS, LEAST_OF_A_CLASS = 3_000, 10
ROWS_PER_COMPONENT, MOST_COMPONENTS = 15, 6  # of one class
MOST_CELLS = 500_000  # a wide table gets fewer components
ROUNDS = 7
PRIOR_ROWS = 5  # which hold that a component is as wide as the others
LEAST_LOG = -25.0  # about its column's median. It stands for a size of zero or less.


@dataclass(frozen=True)
class Mixture:
    components: Ellipsoids  # whose radii are the components' scales
    classes: Ints  # (components,) ascending
    rows: Floats  # (components,) how many rows each was fitted to

    @classmethod
    def fit(cls, frame: Ellipsoids, filled: Rows, is_whole: Bools) -> Self:
        """`filled` holds the measurements with their gaps filled. `frame` gives the first coordinates."""
        z = centred_logs(frame, filled.columns)
        # Filled values scatter less than real ones.
        enough_are_whole = is_whole.sum() >= max(5 * len(z), len(is_whole) / 10)
        trust = np.where(is_whole, 1.0, float(not enough_are_whole))
        fit = _Fit(filled.with_columns(whitened(frame, z)), _first_shares(filled.with_columns(z)), trust)
        for _ in range(ROUNDS):
            fit.improve()
        classes, parts = np.nonzero(fit.exists.T)
        components = replace(
            frame,
            whitening=fit.root @ frame.whitening,
            centres=fit.centres[parts, :, classes] @ fit.root.T,
            radii=np.sqrt(fit.variances[parts, classes, None]),
        )
        return cls(components, classes, fit.by_class(fit.shares)[parts, classes] + 0.5)

    @classmethod
    def of(cls, frame: Ellipsoids, prepared: Prepared, among: Ints) -> Self:
        """Of a sample of the prepared rows at the ascending positions `among`."""
        features, inputs = prepared.context.features, prepared.inputs
        positions = among[inputs.take(among).sample(SAMPLED_ROWS, 0, LEAST_OF_A_CLASS)]
        gaps = np.logical_or.reduce(np.isnan(prepared.measurements.columns[:features, positions]))
        return cls.fit(frame, inputs.with_columns(inputs.columns[:features]).take(positions), ~gaps)

    @cached_property
    def size_axis(self) -> Floats:
        """(features,) how the logs grow together: an area's twice as fast as a length's."""
        frame, shares = self.components, self.rows / self.rows.sum()
        root = np.linalg.inv(frame.whitening) * frame.logged
        offsets = (frame.centres - shares @ frame.centres) @ root.T
        return np.asarray(
            np.linalg.eigh(root @ root.T + (offsets.T * shares) @ offsets)[1][:, -1] * frame.logged[:, 0]
        )

    def log_densities(self, measurements: Floats) -> Floats:
        """(features, rows) to (classes, rows). A row with gaps is judged by the values that it has."""
        measured = np.count_nonzero(~np.isnan(measurements), axis=0)
        logs = log_student(self.components.distances(measurements), measured, self.components.radii**2)
        highest = logs.max(axis=0)
        shares = self.rows / np.bincount(self.classes, self.rows)[self.classes]
        starts = np.flatnonzero(np.diff(self.classes, prepend=-1))
        densities = np.add.reduceat(np.exp(logs - highest) * shares[:, None], starts)
        return np.asarray(np.log(densities + 1e-300) + highest)

    def stored(self) -> Components:
        return Components(
            **dict(self.components.stored()), classes=self.classes.tolist(), rows=self.rows.tolist()
        )

    @classmethod
    def load(cls, stored: Components) -> Self:
        return cls(Ellipsoids.load(stored), np.array(stored.classes), np.array(stored.rows))


def centred_logs(frame: Ellipsoids, columns: Floats) -> Floats:
    """The z of `ellipsoids`, but finite for every size."""
    logs = np.maximum(np.log(np.maximum(columns, 5e-324)) - frame.origin, LEAST_LOG)
    return np.where(frame.logged, logs, columns - frame.origin)


def whitened(frame: Ellipsoids, z: Floats) -> Floats:
    return np.clip(np.nan_to_num(frame.whitening @ z), -1e6, 1e6)


def log_student(distances: Floats, measured: Ints | int, variances: Floats) -> Floats:
    """But for a constant. `distances` are squared, and in units of each component's own scale."""
    tail = (FREEDOM + measured) * np.log1p(np.maximum(distances, 0) / FREEDOM)
    return np.asarray(-0.5 * (tail + measured * np.log(variances)))


def _first_shares(z: Rows) -> Floats:
    """(components of a class, rows). Each class is cut across its longest axis, which is mostly size."""
    most = int(np.clip(MOST_CELLS // z.columns.size, 1, MOST_COMPONENTS))
    counts = np.clip(z.counts // ROWS_PER_COMPONENT, 1, most)
    spread, part = z.columns.std(axis=1, keepdims=True) + 1e-300, np.zeros(len(z), np.intp)
    for label in np.flatnonzero(counts > 1):
        rows = slice(start := z.starts[label], start + z.counts[label])
        offsets = z.columns[:, rows] - z.columns[:, rows].mean(axis=1, keepdims=True)
        offsets = np.clip(np.nan_to_num(offsets / spread), -3, 3)
        axis = np.linalg.eigh(offsets @ offsets.T)[1][:, -1]
        part[rows] = (axis @ offsets).argsort().argsort() * counts[label] // z.counts[label]
    return np.asarray(np.arange(counts.max())[:, None] == part, float)


class _Fit:
    """Expectation-maximisation, in which a row belongs only to the components of its own class.

    An array's first axis is a component's place within its class, and its last is the row or the class.
    """

    def __init__(self, u: Rows, shares: Floats, trust: Floats) -> None:
        self._u, self._trust, self._starts = u, trust, u.starts
        self.shares = self._weights = shares
        self.exists = self.by_class(shares) > 0
        self.variances = np.ones(self.exists.shape)
        self._is_first = True

    def by_class(self, by_row: Floats) -> Floats:
        return np.add.reduceat(by_row, self._starts, axis=-1)

    def improve(self) -> None:
        u, counts, weights = self._u.columns, self._u.counts, self._weights
        features = len(u)
        self.centres = self.by_class(weights[:, None] * u) / (self.by_class(weights)[:, None] + 1e-9)
        offsets = u - self.centres.repeat(counts, axis=-1)
        # Wild rows have no small weights yet in the first round, and would set the shape.
        self.root = np.eye(features) if self._is_first else self._whitening(offsets)
        distances = np.square(self.root @ offsets).sum(axis=1)
        if not self._is_first:
            squares = self.by_class(weights * self._trust * distances) * self.variances / features
            freedom = np.maximum(self.by_class(self.shares * self._trust) - 1, 0)
            self.variances = (squares + PRIOR_ROWS) / (freedom + PRIOR_ROWS)

        variances = self.variances.repeat(counts, axis=-1)
        distances /= variances
        sizes = np.where(self.exists, np.log(self.by_class(self.shares) + 1), -np.inf)
        logs = log_student(distances, features, variances) + sizes.repeat(counts, axis=-1)
        odds = np.exp(logs - logs.max(axis=0))
        self.shares = odds / odds.sum(axis=0)
        self._weights = self.shares * (FREEDOM + features) / (FREEDOM + distances) / variances
        self._is_first = False

    def _whitening(self, offsets: Floats) -> Floats:
        """The first coordinates count for as many rows as there are features and components."""
        features, components = offsets.shape[1], int(self.exists.sum())
        weighted = offsets * (self._weights * self._trust)[:, None]
        scatter = (weighted @ offsets.transpose(0, 2, 1)).sum(axis=0)
        scatter += (features + components) * (FREEDOM - 2) / FREEDOM * np.eye(features)
        return np.asarray(np.linalg.inv(np.linalg.cholesky(scatter / (self._trust.sum() + features))))
