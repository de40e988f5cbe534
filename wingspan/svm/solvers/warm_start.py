"""A cheap theta near the optimum, which tells the exact solver which pairs matter.

No result rests on it: a poor start only costs the exact solver more rounds.
"""

from collections.abc import Iterator
from itertools import islice

from wingspan.arrays import Floats
from wingspan.svm.solvers.augmented_lagrangian import rounds
from wingspan.svm.solvers.problem import Problem

ROUNDS_ON_ALL_ROWS = 5
ROUNDS_ON_A_SAMPLE = 3  # more would only fit its noise
MANY_COEFFICIENTS = 500
ROWS_WORTH_SAMPLING = 200  # for each coefficient


def sees_all_rows(problem: Problem) -> bool:
    """For a large theta, a sample would leave too many pairs in doubt."""
    terms, classes = problem.shape
    return terms * classes > max(MANY_COEFFICIENTS, len(problem.rows) / ROWS_WORTH_SAMPLING)


def warm_starts(problem: Problem) -> Iterator[Floats]:
    """The thetas of a few first-order rounds, each nearer than the last."""
    terms, classes = problem.shape
    count = ROUNDS_ON_ALL_ROWS
    if not sees_all_rows(problem):
        # A larger sample costs more here and leaves fewer pairs in doubt. This power balances the two.
        size = max(40 * terms * classes, int(5 * len(problem.rows) ** (2 / 3)))
        problem, count = problem.sampled(size, at_least=10 * terms), ROUNDS_ON_A_SAMPLE
    for theta, _ in islice(rounds(problem), count):
        yield theta
