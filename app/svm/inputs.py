"""From a table's columns, with their gaps and categories, to the numbers that a basis starts from.

A gap in a measurement gets its expected value, given the row's other measurements. A category becomes a
column of 0 or 1 for each of its values, and a gap in it gets each value's share of the training rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from app.svm import normal
from app.svm.rows import Bools, Floats, Rows, floors
from app.version import Cloud, Transform

SAMPLED_ROWS = 4_000
MAX_ROUNDS = 80
SETTLED = 1e-3  # the largest move of the mean in a round, in deviations


@dataclass(frozen=True)
class Filler:
    """One normal cloud over z = (log x or x − centre) / spread. A cloud for each class names no more rows."""

    floor: Floats  # (features,) NaN for a column whose log is not taken
    centre: Floats  # (features,)
    spread: Floats  # (features,)
    precision: Floats  # (features, features)

    @classmethod
    def fit(cls, rows: Rows) -> Self:
        """By expectation and maximisation."""
        sample = rows.columns[:, rows.sample(SAMPLED_ROWS, seed=0)]
        floor = floors(sample, only_sizes=True).ravel()
        z = logged(sample.T, floor)
        gaps = np.isnan(z)
        seen = np.maximum(np.count_nonzero(~gaps, axis=0), 1)
        centre = np.nansum(z, axis=0) / seen
        z = np.nan_to_num(z - centre)
        reach = np.abs(z).max(axis=0)  # divided by first, so that no square overflows
        spread = reach * np.sqrt(np.square(z / reach).sum(axis=0) / seen)
        spread = np.where(reach > 1e-13 * np.abs(centre), spread, np.where(centre, np.abs(centre), 1))
        z /= spread

        (count, features), groups = z.shape, list(normal.lacking(gaps, 1))
        doubt = np.diag(gaps.sum(axis=0).astype(float))
        for done in range(MAX_ROUNDS):
            mean = z.mean(axis=0)
            z, centre = z - mean, centre + mean * spread
            # The ridge keeps a wide table of few rows from seeing laws in chance.
            ridge = (0.02 * features / count + 1e-6) * np.eye(features)
            precision, doubt = np.linalg.inv((z.T @ z + doubt) / count + ridge), np.zeros_like(doubt)
            if not groups or (done > 5 and np.abs(mean).max() < SETTLED):
                break
            for group in groups:
                cells = group.rows[:, None], group.missing
                z[cells] = 0
                z[cells] = normal.likeliest(z[group.rows], group, precision)
                each = group.covariances(precision) * np.bincount(group.which)[:, None, None]
                np.add.at(doubt, (group.patterns[:, :, None], group.patterns[:, None, :]), each)
        return cls(floor, centre, spread, precision)

    def fill(self, values: Floats, gaps: Bools) -> None:
        """In place, on (rows, features)."""
        for group in normal.lacking(gaps, 1):
            z = (logged(values[group.rows], self.floor) - self.centre) / self.spread
            z[gaps[group.rows]] = 0
            missing = group.missing
            found = normal.likeliest(z, group, self.precision) * self.spread[missing] + self.centre[missing]
            values[group.rows[:, None], missing] = np.where(
                np.isnan(self.floor)[missing], found, np.exp(found)
            )

    def stored(self) -> Cloud:
        parts = {name: getattr(self, name).tolist() for name in Cloud.model_fields}
        return Cloud(**parts | {"floor": [None if np.isnan(low) else low for low in parts["floor"]]})

    @classmethod
    def load(cls, stored: Cloud) -> Self:
        return cls(**{name: np.array(part, float) for name, part in stored})


@dataclass(frozen=True)
class Inputs:
    """A table's columns are its features, then a column of value numbers for each category. A gap is NaN."""

    features: int
    filler: Filler | None  # None where rows with gaps get no answer
    shares: Sequence[Floats]  # of each category's values

    @classmethod
    def fit(cls, rows: Rows, sizes: Sequence[int], fills: bool) -> Self:
        """`sizes` is how many values each category has."""
        features = len(rows.columns) - len(sizes)
        shares = []
        for codes, size in zip(rows.columns[features:], sizes, strict=True):
            counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=size)
            shares.append(counts / max(counts.sum(), 1))
        filler = Filler.fit(Rows(rows.columns[:features], rows.counts)) if fills else None
        return cls(features, filler, shares)

    @classmethod
    def load(cls, stored: Transform, features: int) -> Self:
        filler = Filler.load(stored.cloud) if stored.cloud else None
        return cls(features, filler, [np.array(shares) for shares in stored.shares or ()])

    def stored(self) -> dict[str, Any]:
        """Its fields of a `Transform`."""
        shares = [each.tolist() for each in self.shares]
        return {"cloud": self.filler and self.filler.stored(), "shares": shares or None}

    def complete(self, columns: Floats) -> Floats:
        """(columns, rows) to (features and every category's values, rows), with no gaps."""
        measured = columns[: self.features]
        if self.filler and (gaps := np.isnan(measured)).any():
            measured = measured.copy()
            self.filler.fill(measured.T, gaps.T)
        if not self.shares:
            return measured
        indicators = [
            np.where(np.isnan(codes), shares[:, None], codes == np.arange(len(shares))[:, None])
            for codes, shares in zip(columns[self.features :], self.shares, strict=True)
        ]
        return np.vstack([measured, *indicators])


def logged(values: Floats, floor: Floats) -> Floats:
    return np.where(np.isnan(floor), values, np.log(np.maximum(values, floor)))
