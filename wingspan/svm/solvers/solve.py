"""Which solver fits a problem."""

import math
from collections.abc import Callable

from wingspan.schemas.limits import Limits
from wingspan.schemas.version import ResolvedOptions
from wingspan.svm.solvers import active_set
from wingspan.svm.solvers.augmented_lagrangian import solve_loosely
from wingspan.svm.solvers.problem import Problem, Solution
from wingspan.svm.solvers.subgradient import descend

TIGHT = 1e-3  # a gap below this takes the exact solver
TRACED_PAIRS = 100_000  # up to here, scoring every iterate for the history costs next to nothing


def solve(
    problem: Problem, options: ResolvedOptions, limits: Limits, progress: Callable[[float], None]
) -> Solution:
    if options.solver == "gradient_descent":
        return descend(problem, options, progress)
    if options.tolerance < TIGHT:
        return active_set.solve(problem, options.tolerance, problem.pairs <= TRACED_PAIRS, progress)
    solution = solve_loosely(problem, options.tolerance, lambda fraction: progress(0.9 * fraction))
    if solution.converged or math.prod(problem.shape) > limits.max_exact_coefficients:
        return solution
    # As where the classes lie apart and λ is tiny: 32 bits cannot then tell the multipliers.
    return active_set.solve(
        problem, options.tolerance, False, lambda fraction: progress(0.9 + 0.1 * fraction)
    )
