"""The products of the features, and the constant term."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np

from wingspan.arrays import Floats
from wingspan.schemas.version import Transform
from wingspan.svm.preprocessing.scaling import as_column, as_list
from wingspan.svm.preprocessing.step import Context, Step
from wingspan.svm.rows import Rows


@dataclass(frozen=True)
class Products(Step):
    """Centring before multiplying keeps the digits of a column that lies far from zero."""

    centre: Floats  # (features, 1)

    @staticmethod
    def count(features: int) -> int:
        return features * (features + 1) // 2

    @classmethod
    def fit(cls, rows: Rows, context: Context) -> Self:
        sums = np.add.reduceat(rows.columns[: context.features], rows.starts, axis=1)
        return cls(sums @ rows.weights(context.options.class_weight)[:, None])

    @classmethod
    def load(cls, stored: Transform) -> Self:
        return cls(as_column(stored.centre))

    def stored(self) -> dict[str, Any]:
        return {"centre": as_list(self.centre)}

    def transform(self, columns: Floats) -> Floats:
        features, end = len(self.centre), len(columns)
        result = widened(columns, self.count(features))
        centred = result[:features]
        centred -= self.centre
        for first in range(features):
            start, end = end, end + features - first
            np.multiply(centred[first], centred[first:], out=result[start:end])
        return result

    def names(self, before: Sequence[str]) -> list[str]:
        centred = [f"({name} - centre)" for name in before[: len(self.centre)]]
        pairs = combinations_with_replacement(centred, 2)
        products = [f"{a}^2" if a == b else f"{a} * {b}" for a, b in pairs]
        return [*centred, *before[len(centred) :], *products]


class Intercept(Step):
    """A last term of 1, whose row of theta is the bias."""

    @classmethod
    def fit(cls, rows: Rows, context: Context) -> Self:
        return cls()

    @classmethod
    def load(cls, stored: Transform) -> Self:
        return cls()

    def stored(self) -> dict[str, Any]:
        return {}

    def transform(self, columns: Floats) -> Floats:
        result = widened(columns, 1)
        result[-1] = 1
        return result

    def names(self, before: Sequence[str]) -> list[str]:
        return [*before, "1"]


def widened(columns: Floats, added: int) -> Floats:
    """A copy, followed by so many columns that are yet to be set."""
    result = np.empty((len(columns) + added, columns.shape[1]))
    result[: len(columns)] = columns
    return result
