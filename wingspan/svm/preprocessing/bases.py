"""The terms that a model is linear in. A basis is a list of steps.

    linear          u = x                      terms: u, c, 1
    log             u = log(max(x, floor))     terms: u, c, 1
    quadratic       u = x − centre             terms: u, c, every u_a × u_b with a ≤ b, 1
    log_quadratic   u = log(max(x, floor)) − centre, and the same terms
    landmarks       u = standardised logs      terms: u, c, the nearness to each landmark, 1

`c` is the categories' columns of 0 and 1.
"""

from dataclasses import dataclass
from typing import NamedTuple

from wingspan.schemas.options import BasisName
from wingspan.svm.preprocessing.nystroem import Nystroem
from wingspan.svm.preprocessing.polynomial import Intercept, Products
from wingspan.svm.preprocessing.scaling import Logs, StandardLogs
from wingspan.svm.preprocessing.step import Step


@dataclass(frozen=True)
class Basis:
    name: BasisName
    steps: tuple[type[Step], ...]
    tolerance: float = 1e-6  # the gap that its fits are certified to

    def count_terms(self, features: int, indicators: int, rows: int, classes: int) -> int:
        """At most, before it is fitted."""
        terms = features + indicators
        if Products in self.steps:
            terms += Products.count(features)
        if Nystroem in self.steps:
            terms += Nystroem.count(terms, rows, classes)
        return terms + 1


class Design(NamedTuple):
    """What cross-validation chooses, apart from λ."""

    basis: Basis
    whiten: bool = False
    sharpness: float | None = None  # of the kernel, for `landmarks`


LINEAR = Basis("linear", (Intercept,))
LOG = Basis("log", (Logs, Intercept))
LOG_QUADRATIC = Basis("log_quadratic", (Logs, Products, Intercept))
QUADRATIC = Basis("quadratic", (Products, Intercept))
LANDMARKS = Basis("landmarks", (StandardLogs, Nystroem, Intercept), tolerance=1e-2)
# Plainest first. Of the two quadratics, logs are the likelier fit to sizes and mind wild values less.
BASES = {basis.name: basis for basis in (LINEAR, LOG, LOG_QUADRATIC, QUADRATIC, LANDMARKS)}
