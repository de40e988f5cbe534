"""The steps that bases are made of. Each is fitted, applied and stored.

Terms are (terms, rows): the features, then the categories' columns of 0 and 1, then what steps have added.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from app.svm.rows import Floats, Rows, floors
from app.version import Transform


class Setting(NamedTuple):
    """What a step may need to know as it is fitted."""

    features: int
    weights: Floats  # of one row of each class
    whiten: bool
    sharpness: float
    seed: int


class Step(Protocol):
    @classmethod
    def fit(cls, rows: Rows, setting: Setting) -> Self:
        """`rows` holds the terms of the steps before."""

    @classmethod
    def load(cls, stored: Transform) -> Self: ...

    def stored(self) -> dict[str, Any]:
        """Its fields of a `Transform`."""

    @staticmethod
    def would_add(features: int, rows: int, classes: int) -> int:
        """How many terms, at most, it would add for such a table."""

    @property
    def adds(self) -> int: ...

    def apply(self, terms: Floats, added: Floats) -> None:
        """Changes `terms` and writes `added` in place, since a table's terms can take gigabytes."""

    def names(self, before: Sequence[str]) -> list[str]: ...


class _AddsNothing:
    adds = 0

    @staticmethod
    def would_add(features: int, rows: int, classes: int) -> int:
        return 0


@dataclass(frozen=True)
class Logs(_AddsNothing):
    floor: Floats  # (features, 1); NaN for a column that stays as it is

    @classmethod
    def fit(cls, rows: Rows, setting: Setting) -> Self:
        return cls(floors(rows.columns[: setting.features], only_sizes=False))

    @classmethod
    def load(cls, stored: Transform) -> Self:
        return cls(np.array(stored.floor, float)[:, None])

    def stored(self) -> dict[str, Any]:
        return {"floor": [None if np.isnan(low) else low for low in self.floor.ravel().tolist()]}

    def apply(self, terms: Floats, added: Floats) -> None:
        first = terms[: len(self.floor)]
        np.log(np.maximum(first, self.floor, out=first), out=first)

    def names(self, before: Sequence[str]) -> list[str]:
        logged = [*~np.isnan(self.floor.ravel()), *[False] * (len(before) - len(self.floor))]
        return [f"log({name})" if is_logged else name for name, is_logged in zip(before, logged, strict=True)]


class LogsOfSizes(Logs):
    """Leaves alone the columns that are not sizes, such as coordinates and counts."""

    @classmethod
    def fit(cls, rows: Rows, setting: Setting) -> Self:
        return cls(floors(rows.columns[: setting.features], only_sizes=True))

    def apply(self, terms: Floats, added: Floats) -> None:
        first = terms[: len(self.floor)]
        np.log(np.fmax(first, self.floor), out=first, where=~np.isnan(self.floor))


@dataclass(frozen=True)
class Standard(_AddsNothing):
    """Rounding to 32 bits leaves no trace of the caller's units, so a loose fit repeats in any."""

    centre: Floats  # (features, 1)
    spread: Floats  # (features, 1)

    @classmethod
    def fit(cls, rows: Rows, setting: Setting) -> Self:
        first = rows.columns[: setting.features]
        centre = first.mean(axis=1, keepdims=True)
        reach = np.abs(first - centre).max(axis=1, keepdims=True)
        spread = reach * ((first - centre) / reach).std(axis=1, keepdims=True)  # no square overflows
        return cls(centre, np.where(reach > 1e-13 * np.abs(centre), spread, 1))

    @classmethod
    def load(cls, stored: Transform) -> Self:
        return cls(np.array(stored.centre)[:, None], np.array(stored.spread)[:, None])

    def stored(self) -> dict[str, Any]:
        return {"centre": self.centre.ravel().tolist(), "spread": self.spread.ravel().tolist()}

    def apply(self, terms: Floats, added: Floats) -> None:
        first = terms[: len(self.centre)]
        first[:] = ((first - self.centre) / self.spread).astype(np.float32)

    def names(self, before: Sequence[str]) -> list[str]:
        features = len(self.centre)
        return [*(f"({name} - centre) / spread" for name in before[:features]), *before[features:]]


@dataclass(frozen=True)
class Products:
    """Centring before multiplying keeps the digits of a column that lies far from zero."""

    centre: Floats  # (features, 1)

    @classmethod
    def fit(cls, rows: Rows, setting: Setting) -> Self:
        sums = np.add.reduceat(rows.columns[: setting.features], rows.starts, axis=1)
        return cls(sums @ setting.weights[:, None])

    @classmethod
    def load(cls, stored: Transform) -> Self:
        return cls(np.array(stored.centre)[:, None])

    def stored(self) -> dict[str, Any]:
        return {"centre": self.centre.ravel().tolist()}

    @staticmethod
    def would_add(features: int, rows: int, classes: int) -> int:
        return features * (features + 1) // 2

    @property
    def adds(self) -> int:
        return self.would_add(len(self.centre), 0, 0)

    def apply(self, terms: Floats, added: Floats) -> None:
        features, end = len(self.centre), 0
        first = terms[:features]
        first -= self.centre
        for a in range(features):
            start, end = end, end + features - a
            np.multiply(first[a], first[a:], out=added[start:end])

    def names(self, before: Sequence[str]) -> list[str]:
        first = [f"({name} - centre)" for name in before[: len(self.centre)]]
        products = [f"{a}^2" if a == b else f"{a} * {b}" for a, b in combinations_with_replacement(first, 2)]
        return [*first, *before[len(first) :], *products]
