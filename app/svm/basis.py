"""The terms that a model is linear in. A basis is a list of steps, each fitted, applied and stored.

linear          u = x                      terms: u, 1
log             u = log(max(x, floor))     terms: u, 1
quadratic       u = x − centre             terms: u, every u_a × u_b with a ≤ b, 1
log_quadratic   u = log(max(x, floor)) − centre, and the same terms
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Protocol, Self

import numpy as np

from app.options import BasisName
from app.svm.rows import Floats, Rows
from app.version import Transform


class Step(Protocol):
    @classmethod
    def fit(cls, rows: Rows, weights: Floats) -> Self:
        """`rows` holds the terms of the steps before, and `weights` that of one row of each class."""

    @classmethod
    def load(cls, stored: Transform) -> Self: ...

    def stored(self) -> dict[str, list[float]]:
        """Its fields of a `Transform`."""

    @staticmethod
    def count(terms: int) -> int:
        """How many terms it makes of so many."""

    def apply(self, terms: Floats) -> None:
        """In place, since a table's terms can take gigabytes. `terms` has room for those that it adds."""

    def names(self, before: Sequence[str]) -> list[str]: ...


@dataclass(frozen=True)
class Logs:
    floor: Floats  # (features, 1)

    @classmethod
    def fit(cls, rows: Rows, weights: Floats) -> Self:
        smallest = rows.columns.min(axis=1, keepdims=True, where=rows.columns > 0, initial=np.inf)
        return cls(np.where(np.isfinite(smallest), np.maximum(smallest / 2, 5e-324), 1.0))

    @classmethod
    def load(cls, stored: Transform) -> Self:
        return cls(np.array(stored.floor)[:, None])

    def stored(self) -> dict[str, list[float]]:
        return {"floor": self.floor.ravel().tolist()}

    @staticmethod
    def count(terms: int) -> int:
        return terms

    def apply(self, terms: Floats) -> None:
        first = terms[: len(self.floor)]
        np.log(np.maximum(first, self.floor, out=first), out=first)

    def names(self, before: Sequence[str]) -> list[str]:
        return [f"log({name})" for name in before]


@dataclass(frozen=True)
class Products:
    """Centring before multiplying keeps the digits of a column that lies far from zero."""

    centre: Floats  # (features, 1)

    @classmethod
    def fit(cls, rows: Rows, weights: Floats) -> Self:
        return cls(np.add.reduceat(rows.columns, rows.starts, axis=1) @ weights[:, None])

    @classmethod
    def load(cls, stored: Transform) -> Self:
        return cls(np.array(stored.centre)[:, None])

    def stored(self) -> dict[str, list[float]]:
        return {"centre": self.centre.ravel().tolist()}

    @staticmethod
    def count(terms: int) -> int:
        return terms + terms * (terms + 1) // 2

    def apply(self, terms: Floats) -> None:
        end = features = len(self.centre)
        first = terms[:features]
        first -= self.centre
        for a in range(features):
            start, end = end, end + features - a
            np.multiply(first[a], first[a:], out=terms[start:end])

    def names(self, before: Sequence[str]) -> list[str]:
        first = [f"({name} - centre)" for name in before]
        pairs = combinations_with_replacement(first, 2)
        return [*first, *(f"{a}^2" if a == b else f"{a} * {b}" for a, b in pairs)]


@dataclass(frozen=True)
class Basis:
    name: BasisName
    steps: tuple[type[Step], ...]

    def count_terms(self, features: int) -> int:
        terms = features
        for step in self.steps:
            terms = step.count(terms)
        return terms + 1

    def fit(self, rows: Rows, weights: Floats) -> "FittedBasis":
        steps: list[Step] = []
        for step in self.steps:
            before = _terms(steps, rows.columns)[:-1] if steps else rows.columns
            steps.append(step.fit(Rows(before, rows.counts), weights))
        return FittedBasis(self.name, steps)


@dataclass(frozen=True)
class FittedBasis:
    name: BasisName
    steps: Sequence[Step]

    @classmethod
    def load(cls, stored: Transform) -> Self:
        return cls(stored.basis, [step.load(stored) for step in BASES[stored.basis].steps])

    def stored(self) -> Transform:
        parts = {field: value for step in self.steps for field, value in step.stored().items()}
        return Transform(basis=self.name, **parts)

    def terms(self, columns: Floats) -> Floats:
        """(features, rows) to (terms, rows)."""
        return _terms(self.steps, columns)

    def names(self, features: Sequence[str]) -> list[str]:
        for step in self.steps:
            features = step.names(features)
        return [*features, "1"]


def _terms(steps: Sequence[Step], columns: Floats) -> Floats:
    count, rows = columns.shape
    for step in steps:
        count = step.count(count)
    terms = np.empty((count + 1, rows))
    terms[: len(columns)] = columns
    for step in steps:
        step.apply(terms)
    terms[-1] = 1
    return terms


LINEAR = Basis("linear", ())
LOG = Basis("log", (Logs,))
LOG_QUADRATIC = Basis("log_quadratic", (Logs, Products))
QUADRATIC = Basis("quadratic", (Products,))
# Plainest first. Of the two quadratics, logs are the likelier fit to sizes and mind wild values less.
BASES = {basis.name: basis for basis in (LINEAR, LOG, LOG_QUADRATIC, QUADRATIC)}
