"""Logs and standardising. Sizes vary by ratios, so most of the package looks at their logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wingspan.arrays import Floats
from wingspan.schemas.version import Cloud, Transform
from wingspan.svm.preprocessing.step import Context, Step
from wingspan.svm.rows import Rows

POSITIVES_PER_OTHER = 49  # a column of sizes is at least 98% positive


@dataclass(frozen=True)
class LogScaler:
    """z = (log x − centre) / spread for sizes. Other columns, such as coordinates, are only standardised."""

    floor: Floats  # (features, 1); NaN for a column whose log is not taken
    centre: Floats  # (features, 1)
    spread: Floats  # (features, 1)

    @classmethod
    def fit(cls, columns: Floats) -> Self:
        """`columns` may have gaps."""
        floor = floors(columns)
        positives, others = np.count_nonzero(columns > 0, axis=1), np.count_nonzero(columns <= 0, axis=1)
        floor[POSITIVES_PER_OTHER * others > positives] = np.nan
        logs = logged(columns, floor)
        counts = np.maximum(np.count_nonzero(~np.isnan(logs), axis=1, keepdims=True), 1)
        centre = np.nansum(logs, axis=1, keepdims=True) / counts
        offsets = np.nan_to_num(logs - centre)
        reach = np.abs(offsets).max(axis=1, keepdims=True)  # divided by first, so that no square overflows
        spread = reach * np.sqrt(np.square(offsets / reach).sum(axis=1, keepdims=True) / counts)
        varies = reach > 1e-13 * np.abs(centre)  # or else all that is left is rounding
        return cls(floor, centre, np.where(varies, spread, np.where(centre, np.abs(centre), 1)))

    @classmethod
    def load(cls, stored: Transform | Cloud) -> Self:
        return cls(as_column(stored.floor), as_column(stored.centre), as_column(stored.spread))

    def stored(self) -> dict[str, Any]:
        return {"floor": as_list(self.floor), "centre": as_list(self.centre), "spread": as_list(self.spread)}

    def transform(self, columns: Floats) -> Floats:
        z = logged(columns, self.floor)
        z -= self.centre
        z /= self.spread
        return z

    def inverse(self, z: Floats) -> Floats:
        logs = z * self.spread + self.centre
        return np.where(np.isnan(self.floor), logs, np.exp(logs))


@dataclass(frozen=True)
class Logs(Step):
    """The log of every feature."""

    floor: Floats  # (features, 1)

    @classmethod
    def fit(cls, rows: Rows, context: Context) -> Self:
        return cls(floors(rows.columns[: context.features]))

    @classmethod
    def load(cls, stored: Transform) -> Self:
        return cls(as_column(stored.floor))

    def stored(self) -> dict[str, Any]:
        return {"floor": as_list(self.floor)}

    def transform(self, columns: Floats) -> Floats:
        result = columns.copy()
        features = result[: len(self.floor)]
        np.log(np.maximum(features, self.floor, out=features), out=features)
        return result

    def names(self, before: Sequence[str]) -> list[str]:
        features = len(self.floor)
        return [*(f"log({name})" for name in before[:features]), *before[features:]]


@dataclass(frozen=True)
class StandardLogs(Step):
    """Rounding to 32 bits leaves no trace of the caller's units, so a loose fit repeats in any."""

    scaler: LogScaler

    @classmethod
    def fit(cls, rows: Rows, context: Context) -> Self:
        return cls(LogScaler.fit(rows.columns[: context.features]))

    @classmethod
    def load(cls, stored: Transform) -> Self:
        return cls(LogScaler.load(stored))

    def stored(self) -> dict[str, Any]:
        return self.scaler.stored()

    def transform(self, columns: Floats) -> Floats:
        features, result = len(self.scaler.floor), columns.copy()
        result[:features] = self.scaler.transform(result[:features]).astype(np.float32)
        return result

    def names(self, before: Sequence[str]) -> list[str]:
        names = list(before)
        for at, floor in enumerate(self.scaler.floor.ravel()):
            inner = names[at] if np.isnan(floor) else f"log({names[at]})"
            names[at] = f"({inner} - centre) / spread"
        return names


def floors(columns: Floats) -> Floats:
    """(columns, 1): what values are raised to before their log is taken, half the least positive one."""
    smallest = columns.min(axis=1, keepdims=True, where=columns > 0, initial=np.inf)
    return np.where(np.isfinite(smallest), np.maximum(smallest / 2, 5e-324), 1.0)


def logged(columns: Floats, floor: Floats) -> Floats:
    """A new array. Columns whose floor is NaN stay as they are."""
    return np.where(np.isnan(floor), columns, np.log(np.maximum(columns, floor)))


def as_column(stored: Sequence[float | None] | None) -> Floats:
    return np.array(stored, float)[:, None]


def as_list(column: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in column.ravel().tolist()]
