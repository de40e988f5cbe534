"""How large each basis would be for a table, and so which are allowed and which are worth trying."""

from collections.abc import Sequence
from dataclasses import dataclass

from wingspan.schemas.limits import Limits
from wingspan.schemas.options import DEFAULT_BASIS, FitOptions
from wingspan.svm.preprocessing.bases import BASES, LANDMARKS, LINEAR, Basis, Design
from wingspan.svm.solvers.solve import TIGHT

QUICK_COEFFICIENTS = 1_000  # up to here the exact solver takes a second or two
QUICK_PASS = 4e8  # and up to here the first-order solver takes ten or so


@dataclass(frozen=True)
class Budget:
    rows: int
    classes: int
    features: int
    categories: Sequence[int]  # how many values each has
    tolerance: float | None
    limits: Limits

    def terms(self, basis: Basis) -> int:
        return basis.count_terms(self.features, sum(self.categories), self.rows, self.classes)

    def pass_work(self, basis: Basis) -> float:
        """Of one gradient. The constants stand for the work around the matrix products."""
        return self.rows * (self.classes + 10) * (self.terms(basis) + 17)

    def is_exact(self, basis: Basis) -> bool:
        """Whether its tolerance takes the exact solver."""
        return (self.tolerance or basis.tolerance) < TIGHT

    def refusal(self, basis: Basis, solver: str = "exact") -> str | None:
        """Why this basis is too large, if it is."""
        terms, limits = self.terms(basis), self.limits
        count = terms * self.classes
        needs = (
            f"The {basis.name} basis needs {terms:,} terms × {self.classes:,} classes = "
            f"{count:,} coefficients"
        )
        if count > limits.max_coefficients:
            return f"{needs}, past {limits.naming('max_coefficients')}. Use fewer features or classes."
        if count > limits.max_exact_coefficients and self.is_exact(basis) and solver == "exact":
            return (
                f"{needs}, past {limits.naming('max_exact_coefficients')} for a tight fit. "
                "Use tolerance=0.01, or fewer features or classes or a simpler basis."
            )
        if (terms - self.features - 1) * self.rows > limits.max_basis_cells:
            return (
                f"The {basis.name} basis needs {terms:,} terms for each of {self.rows:,} rows, too many to "
                f"hold under {limits.naming('max_basis_cells')}. Use fewer features, categories or rows, or "
                "a simpler basis."
            )
        return None

    def suits(self, basis: Basis) -> bool:
        """Whether to try it unasked."""
        terms = self.terms(basis)
        if self.refusal(basis):
            return False
        if terms == self.terms(LINEAR):
            return True
        if self.is_exact(basis):
            return terms * self.classes <= QUICK_COEFFICIENTS and self.rows >= 3 * terms
        return self.pass_work(basis) <= QUICK_PASS


def default_design(budget: Budget, options: FitOptions) -> Design:
    """For when nothing is chosen."""
    basis = BASES[options.basis or DEFAULT_BASIS]
    if not options.basis and budget.refusal(basis, options.solver) and not budget.refusal(LANDMARKS):
        basis = LANDMARKS  # too large for a tight fit, but not for a loose one
    if basis == LANDMARKS:
        return Design(basis, options.whiten is not False, sharpness=2.0)
    return Design(basis, bool(options.whiten))
