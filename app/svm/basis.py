"""The terms that a model is linear in.

    linear          u = x                      terms: u, 1
    log             u = log(max(x, floor))     terms: u, 1
    quadratic       u = x − centre             terms: u, every u_a × u_b with a ≤ b, 1
    log_quadratic   u = log(max(x, floor)) − centre, and the same terms

Centring before multiplying keeps the digits of a column that lies far from zero.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np

from app.svm.rows import Floats, Rows

# Plainest first. Of the two quadratics, logs are the likelier fit to sizes and mind wild values less.
BASES = ("linear", "log", "log_quadratic", "quadratic")


def count_terms(basis: str, features: int) -> int:
    products = features * (features + 1) // 2 if basis.endswith("quadratic") else 0
    return features + products + 1


@dataclass(frozen=True)
class Transform:
    basis: str
    floor: Floats | None = None  # (features, 1)
    centre: Floats | None = None  # (features, 1)

    @classmethod
    def fit(cls, basis: str, rows: Rows, weights: Floats) -> Self:
        columns, floor, centre = rows.columns, None, None
        if basis.startswith("log"):
            smallest = columns.min(axis=1, keepdims=True, where=columns > 0, initial=np.inf)
            floor = np.where(np.isfinite(smallest), np.maximum(smallest / 2, 5e-324), 1.0)
        if basis.endswith("quadratic"):
            if floor is not None:
                columns = np.log(np.maximum(columns, floor))
            centre = np.add.reduceat(columns, rows.starts, axis=1) @ weights[:, None]
        return cls(basis, floor, centre)

    def terms(self, columns: Floats) -> Floats:
        """(features, rows) to (terms, rows)."""
        features, rows = columns.shape
        terms = np.empty((count_terms(self.basis, features), rows))
        first = terms[:features]
        first[:] = columns
        if self.floor is not None:
            np.log(np.maximum(first, self.floor, out=first), out=first)
        if self.centre is not None:
            first -= self.centre
            end = features
            for a in range(features):
                start, end = end, end + features - a
                np.multiply(first[a], first[a:], out=terms[start:end])
        terms[-1] = 1
        return terms

    def names(self, features: Sequence[str]) -> list[str]:
        first = [name if self.floor is None else f"log({name})" for name in features]
        if self.centre is None:
            return [*first, "1"]
        first = [f"({name} - centre)" for name in first]
        products = [f"{a}^2" if a == b else f"{a} * {b}" for a, b in combinations_with_replacement(first, 2)]
        return [*first, *products, "1"]

    def to_dict(self) -> dict[str, Any]:
        arrays = {"floor": self.floor, "centre": self.centre}
        return {"basis": self.basis} | {k: v.ravel().tolist() for k, v in arrays.items() if v is not None}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        arrays = {k: np.array(stored[k], dtype=float)[:, None] for k in ("floor", "centre") if stored.get(k)}
        return cls(stored["basis"], **arrays)
