"""A gap in a measurement gets its expected value, given the row's other measurements."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from wingspan.arrays import Bools, Floats
from wingspan.schemas.version import Transform
from wingspan.svm.preprocessing import gaussian
from wingspan.svm.preprocessing.scaling import LogScaler
from wingspan.svm.preprocessing.step import Context, Step
from wingspan.svm.rows import Rows

SAMPLED_ROWS = 4_000
MAX_ROUNDS = 80
SETTLED = 1e-3  # the largest move of the mean in a round, in deviations


@dataclass(frozen=True)
class Imputer(Step):
    """One Gaussian over the standardised logs. A Gaussian for each class names no more rows right."""

    scaler: LogScaler  # whose centre is the Gaussian's mean
    precision: Floats  # (features, features)

    @classmethod
    def fit(cls, rows: Rows, context: Context) -> Self | None:
        if context.options.missing == "skip":
            return None
        return cls.of(rows.columns[: context.features, rows.sample(SAMPLED_ROWS, seed=0)], context.poses)

    @classmethod
    def of(cls, columns: Floats, poses: Floats | None = None) -> Self:
        scaler = LogScaler.fit(columns)
        z = scaler.transform(columns).T
        mean, precision = _expectation_maximisation(
            np.nan_to_num(z), np.isnan(z), gaussian.slack(poses, scaler.spread)
        )
        return cls(replace(scaler, centre=scaler.centre + mean[:, None] * scaler.spread), precision)

    @classmethod
    def load(cls, stored: Transform) -> Self | None:
        return cls(LogScaler.load(stored.cloud), np.array(stored.cloud.precision)) if stored.cloud else None

    def stored(self) -> dict[str, Any]:
        return {"cloud": self.scaler.stored() | {"precision": self.precision.tolist()}}

    def transform(self, columns: Floats) -> Floats:
        features = len(self.precision)
        gaps = np.isnan(columns[:features])
        if not gaps.any():
            return columns
        result = columns.copy()
        for group in gaussian.by_number_of_gaps(gaps.T, 1):
            values, missing = result[:features, group.rows], gaps[:, group.rows]
            z = np.where(missing, 0, self.scaler.transform(values)).T.copy()
            np.put_along_axis(z, group.missing, gaussian.conditional_means(z, group, self.precision), axis=1)
            result[:features, group.rows] = np.where(missing, self.scaler.inverse(z.T), values)
        return result


def _expectation_maximisation(z: Floats, gaps: Bools, slack: Floats | float) -> tuple[Floats, Floats]:
    """The mean and the precision of (rows, features) that hold 0 in their gaps."""
    (count, features), groups = z.shape, list(gaussian.by_number_of_gaps(gaps, 1))
    # The ridge keeps a wide table of few rows from seeing laws in chance.
    ridge = (0.02 * features / count + 1e-6) * np.eye(features) + slack
    mean, scatter_of_gaps = np.zeros(features), np.diag(gaps.sum(axis=0).astype(float))
    for done in range(MAX_ROUNDS):
        move = z.mean(axis=0)
        z, mean = z - move, mean + move
        precision = np.linalg.inv((z.T @ z + scatter_of_gaps) / count + ridge)
        if not groups or (done > 5 and np.abs(move).max() < SETTLED):
            break
        scatter_of_gaps = np.zeros((features, features))
        for group in groups:
            cells = group.rows[:, None], group.missing
            z[cells] = 0
            z[cells] = gaussian.conditional_means(z[group.rows], group, precision)
            each = group.covariances(precision) * np.bincount(group.which)[:, None, None]
            np.add.at(scatter_of_gaps, (group.patterns[:, :, None], group.patterns[:, None, :]), each)
    return mean, precision
