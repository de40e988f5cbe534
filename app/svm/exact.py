"""The exact solver: solve for the few (row, rival) pairs that are in doubt, and prove that it was enough.

Near the optimum, most pairs are clearly on one side of the hinge, so a small problem can stand in for the
whole, and a lower bound on it is one on the whole. Pairs that turn out to be on the wrong side are kept apart
in the next round, until the true loss meets the bound.
"""

from collections.abc import Callable
from itertools import count

import numpy as np

from app.svm.estimate import estimates, is_large
from app.svm.interior import minimise
from app.svm.loss import Loss, Problem, Solution
from app.svm.pairs import Pairs
from app.svm.reduction import Reduction
from app.svm.rows import Floats

GAP = 1e-6
FEW_PAIRS = 500  # for each class: so few that picking among them costs more than it saves
MAX_ROUNDS = 40


def solve(
    problem: Problem,
    gap: float = GAP,
    trace: bool = False,
    progress: Callable[[float], None] = lambda fraction: None,
) -> Solution:
    """Minimise to a relative duality `gap`. With `trace`, record every iterate that lowers the loss."""
    best = theta = np.zeros(problem.shape)
    history = [Loss(problem.delta * (problem.shape[1] - 1), 0.0)]  # at zero, every margin is Δ

    def consider(candidate: Floats) -> float:
        nonlocal best
        if (loss := problem.loss(candidate)).total < history[-1].total:
            best = candidate
            history.append(loss)
        return loss.total

    steps = count(1)

    def tick() -> None:
        """How many steps it will take is not known, so each covers a share of what is left."""
        progress(1 - 0.98 ** next(steps))

    band, blur = np.inf, 3 * problem.delta  # keeps every pair
    # An estimate's error shrinks as a square root, and the optimum rests on about a pair per coefficient.
    in_doubt = 3 * (problem.pairs * theta.size) ** 0.5 + 3 * theta.size
    if is_large(problem):  # its estimate has seen every row, and so lies closer
        in_doubt /= 3
    if problem.pairs > max(FEW_PAIRS * problem.shape[1], 2 * in_doubt):
        for theta in estimates(problem, tick):
            if trace:
                consider(theta)
        band = _band(problem, theta, share=in_doubt / problem.pairs)
        least = 0.1 * problem.delta
        blur = least if is_large(problem) else float(np.clip(band / 2, least, blur))

    previous, bound = theta, 0.0
    reduction = Reduction(problem, band, room=int(2 * in_doubt) if band < np.inf else problem.pairs)
    for done in range(1, MAX_ROUNDS + 1):
        pairs = reduction.around(theta, previous)
        iterates, lower = minimise(problem, pairs, theta, blur, gap / 8, tick)
        previous, theta, bound = theta, iterates[-1], max(bound, lower)
        for candidate in iterates if trace else [theta]:
            latest = consider(candidate)
        reached = 1 - bound / history[-1].total if bound < history[-1].total else 0.0
        # With no pair on the wrong side, what stopped the round was rounding error, and would again.
        if reached <= gap or not latest > (1 + gap / 4) * _loss_on(pairs, problem, theta):
            break
        if done == 1 and latest > 1.01 * bound:
            reduction.regroup()
        theta = _pull_back(problem, previous, theta)
    return Solution(best, history, reached <= gap, reached)


def _pull_back(problem: Problem, start: Floats, end: Floats) -> Floats:
    """A point on the way to `end`, not far past where the loss climbs above that at `start`.

    Without the pairs that would have held it, a round can overshoot and carry a great many across the hinge.
    Only the first to cross are needed.
    """
    level = problem.loss(start).total
    for _ in range(20):
        halfway = (start + end) / 2
        if not problem.loss(halfway).total > level:
            break
        end = halfway
    return end


def _loss_on(pairs: Pairs, problem: Problem, theta: Floats) -> float:
    return problem.penalty(theta) + float(pairs.costs @ np.maximum(pairs.times(theta) + problem.delta, 0))


def _band(problem: Problem, theta: Floats, share: float) -> float:
    """The distance from the hinge within which about this share of the pairs lie."""
    sample = problem.sampled(int(100 / share), at_least=1)
    distances = np.abs(np.concatenate([margins.ravel() for _, _, margins in sample.margins(theta)]))
    rank = int(share * len(distances))
    # A little beyond that pair, so that rounding does not decide whether it is in.
    return max(1e-3 * problem.delta, 1.001 * float(np.partition(distances, rank)[rank]))
