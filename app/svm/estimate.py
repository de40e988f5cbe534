"""A cheap theta near the optimum, which tells the exact solver which pairs matter.

Round the corner of the hinge, and Newton's method applies:

    rounded(m) = (m + r) / 2,   r = √(m² + width²),   slope (m + r) / 2r,   curvature width² / 2r³

Each stage starts from the last with a narrower width and more rows. A large theta takes a few rounds of the
first-order solver instead. No result rests on this module: a poor estimate only costs the exact solver more
rounds.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from app.svm.duels import factorise
from app.svm.loss import Problem
from app.svm.multipliers import rounds
from app.svm.rows import Floats

WIDTHS = (1.5, 0.5, 0.15, 0.05)  # in units of Δ
GROWTH = 6  # of the sample, from one stage to the next
MAX_STEPS = 20
NEWTON_COEFFICIENTS = 500
ROWS_WORTH_SAMPLING = 200  # for each coefficient
FIRST_ORDER_ROUNDS = 5


def is_large(problem: Problem) -> bool:
    """Whether the first-order solver, on all rows, gets near sooner than Newton's method on samples."""
    terms, classes = problem.shape
    return terms * classes > max(NEWTON_COEFFICIENTS, len(problem.rows) / ROWS_WORTH_SAMPLING)


def estimates(problem: Problem, tick: Callable[[], None]) -> Iterator[Floats]:
    """The theta of each stage."""
    if is_large(problem):
        for theta, _ in islice(rounds(problem), FIRST_ORDER_ROUNDS):
            tick()
            yield theta
        return
    theta = np.zeros(problem.shape)
    # A larger last sample costs more here and leaves fewer pairs in doubt. This power balances the two.
    last_size = min(len(problem.rows), int(20 * len(problem.rows) ** (2 / 3)))
    for stage, width in enumerate(WIDTHS, start=1):
        size = max(40 * theta.size, last_size // GROWTH ** (len(WIDTHS) - stage))
        with suppress(np.linalg.LinAlgError):
            theta = _newton(
                problem.sampled(size, at_least=10 * len(theta)), theta, width * problem.delta, tick
            )
        yield theta


def _newton(problem: Problem, theta: Floats, width: float, tick: Callable[[], None]) -> Floats:
    loss, gradient, grams = _expand(problem, theta, width)
    for _ in range(MAX_STEPS):
        direction = factorise(problem.duels.hessian(grams), problem.ridge)(-gradient)
        tick()
        promised = -np.vdot(gradient, direction)
        if promised < 0.3 * loss * (width / problem.delta) ** 2:  # less than the rounding itself costs
            return theta + direction
        step, before = 1.0, loss
        for _ in range(MAX_STEPS):
            loss, gradient, grams = _expand(problem, theta + step * direction, width)
            if loss < before - 0.1 * step * promised:
                break
            # Back to the low point of the parabola that fits what is known along this line.
            step *= max(0.1, 0.45 * step * promised / (loss - before + step * promised))
        else:
            break
        theta = theta + step * direction
    return theta


def _expand(problem: Problem, theta: Floats, width: float) -> tuple[float, Floats, Floats]:
    """The rounded objective, its gradient, and each duel's share of its Hessian."""
    terms, classes = problem.shape
    losses = np.zeros(classes)
    sums = np.zeros((classes, classes - 1, terms))
    grams = np.zeros((classes, (classes - 1) * terms, terms))
    for label, x, margins in problem.margins(theta):
        square = margins * margins
        square += width * width
        root = np.sqrt(square)
        margins += root
        losses[label] += margins.sum()
        inverse = np.reciprocal(root, out=root)
        margins *= inverse
        sums[label] += margins @ x.T
        inverse /= square
        grams[label] += (x * inverse[:, None]).reshape(-1, x.shape[1]) @ x.T
    halves = problem.weights[:, None, None] / 2
    return (
        float(problem.weights @ losses) / 2 + problem.penalty(theta),
        problem.duels.gradient((halves * sums).reshape(-1, terms).T) + problem.ridge * theta,
        (halves * width * width * grams).reshape(-1, terms, terms).T,
    )
