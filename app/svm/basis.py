"""The terms that a model is linear in. A basis is a list of steps.

    linear          u = x                      terms: u, c, 1
    log             u = log(max(x, floor))     terms: u, c, 1
    quadratic       u = x − centre             terms: u, c, every u_a × u_b with a ≤ b, 1
    log_quadratic   u = log(max(x, floor)) − centre, and the same terms
    landmarks       u = standardised logs      terms: u, c, the nearness to each landmark, 1

`c` is the categories' columns of 0 and 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from app.options import BasisName
from app.svm.landmarks import Landmarks
from app.svm.rows import Floats, Rows
from app.svm.steps import Logs, LogsOfSizes, Products, Setting, Standard, Step
from app.version import Transform


@dataclass(frozen=True)
class Basis:
    name: BasisName
    steps: tuple[type[Step], ...]
    tolerance: float = 1e-6  # the gap that its fits are certified to

    def count_terms(self, features: int, indicators: int, rows: int, classes: int) -> int:
        width = features + indicators
        given = {Products: features, Landmarks: width}
        return width + sum(step.would_add(given.get(step, 0), rows, classes) for step in self.steps) + 1

    def fit(self, rows: Rows, setting: Setting) -> "FittedBasis":
        steps: list[Step] = []
        for step in self.steps:
            before = FittedBasis(self.name, steps).terms(rows.columns)[:-1] if steps else rows.columns
            steps.append(step.fit(Rows(before, rows.counts), setting))
        return FittedBasis(self.name, steps)


@dataclass(frozen=True)
class FittedBasis:
    name: BasisName
    steps: Sequence[Step]

    @classmethod
    def load(cls, stored: Transform) -> Self:
        return cls(stored.basis, [step.load(stored) for step in BASES[stored.basis].steps])

    def stored(self) -> dict[str, Any]:
        """Its fields of a `Transform`."""
        return {"basis": self.name} | {
            name: part for step in self.steps for name, part in step.stored().items()
        }

    def terms(self, columns: Floats) -> Floats:
        """(columns, rows) to (terms, rows)."""
        end, rows = columns.shape
        terms = np.empty((end + sum(step.adds for step in self.steps) + 1, rows))
        terms[:end] = columns
        for step in self.steps:
            start, end = end, end + step.adds
            step.apply(terms[:start], terms[start:end])
        terms[-1] = 1
        return terms

    def names(self, columns: Sequence[str]) -> list[str]:
        for step in self.steps:
            columns = step.names(columns)
        return [*columns, "1"]


LINEAR = Basis("linear", ())
LOG = Basis("log", (Logs,))
LOG_QUADRATIC = Basis("log_quadratic", (Logs, Products))
QUADRATIC = Basis("quadratic", (Products,))
LANDMARKS = Basis("landmarks", (LogsOfSizes, Standard, Landmarks), tolerance=1e-2)
# Plainest first. Of the two quadratics, logs are the likelier fit to sizes and mind wild values less.
BASES = {basis.name: basis for basis in (LINEAR, LOG, LOG_QUADRATIC, QUADRATIC, LANDMARKS)}
