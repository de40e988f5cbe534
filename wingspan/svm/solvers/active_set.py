"""The exact solver: solve for the few (row, rival) pairs that are in doubt, and prove that it was enough.

Near the optimum, most pairs are clearly on one side of the hinge, so a small problem can stand in for the
whole, and a lower bound on it is one on the whole. Pairs that turn out to be on the wrong side are kept apart
in the next round, until the true loss meets the bound.
"""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats
from wingspan.svm.solvers.constraints import Constraints
from wingspan.svm.solvers.interior_point import minimise
from wingspan.svm.solvers.problem import Incumbent, Problem, Solution
from wingspan.svm.solvers.warm_start import sees_all_rows, warm_starts
from wingspan.svm.solvers.working_set import WorkingSet

GAP = 1e-6
FEW_PAIRS = 500  # for each class: so few that picking among them costs more than it saves
MAX_ROUNDS = 40


class _Start(NamedTuple):
    thetas: list[Floats]  # the last is the one to start from
    blur: float  # how far its margins may be off
    working_set: WorkingSet


def solve(
    problem: Problem,
    gap: float = GAP,
    trace: bool = False,
    progress: Callable[[float], None] = lambda fraction: None,
) -> Solution:
    """Minimise to a relative duality `gap`. With `trace`, record every iterate that lowers the loss."""
    steps = count(1)

    def tick() -> None:
        """How many steps it will take is not known, so each covers a share of what is left."""
        progress(1 - 0.98 ** next(steps))

    best = Incumbent(problem)
    thetas, blur, working_set = _start(problem, tick)
    for theta in thetas if trace else ():
        best.consider(theta)

    previous = theta = thetas[-1]
    bound = 0.0
    for done in range(1, MAX_ROUNDS + 1):
        constraints = working_set.around(theta, previous)
        iterates, lower = minimise(problem, constraints, theta, blur, gap / 8, tick)
        previous, theta, bound = theta, iterates[-1], max(bound, lower)
        for candidate in iterates if trace else [theta]:
            loss = best.consider(candidate)
        # With no pair on the wrong side, what stopped the round was rounding error, and would again.
        if best.gap_to(bound) <= gap or not loss > (1 + gap / 4) * _loss_on(constraints, problem, theta):
            break
        if done == 1 and loss > 1.01 * bound:
            working_set.regroup()
        theta = _pull_back(problem, previous, theta)
    return best.solution(bound, gap)


def _start(problem: Problem, tick: Callable[[], None]) -> _Start:
    terms, classes = problem.shape
    # A warm start's error shrinks as a square root, and the optimum rests on about a pair per coefficient.
    in_doubt = 3 * (problem.pairs * terms * classes) ** 0.5 + 3 * terms * classes
    if sees_all_rows(problem):  # it then lies closer
        in_doubt /= 3
    least_blur, most_blur = 0.1 * problem.delta, 3 * problem.delta
    if problem.pairs <= max(FEW_PAIRS * classes, 2 * in_doubt):
        return _Start([np.zeros(problem.shape)], most_blur, WorkingSet(problem, np.inf, room=problem.pairs))

    thetas = []
    for theta in warm_starts(problem):
        thetas.append(theta)
        tick()
    band = _band(problem, thetas[-1], share=in_doubt / problem.pairs)
    blur = least_blur if sees_all_rows(problem) else float(np.clip(band / 2, least_blur, most_blur))
    return _Start(thetas, blur, WorkingSet(problem, band, room=int(2 * in_doubt)))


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


def _loss_on(pairs: Constraints, problem: Problem, theta: Floats) -> float:
    return problem.penalty(theta) + float(pairs.costs @ np.maximum(pairs.times(theta) + problem.delta, 0))


def _band(problem: Problem, theta: Floats, share: float) -> float:
    """The distance from the hinge within which about this share of the pairs lie."""
    sample = problem.sampled(int(100 / share), at_least=1)
    distances = np.abs(np.concatenate([margins.ravel() for _, _, margins in sample.margins(theta)]))
    rank = int(share * len(distances))
    # A little beyond that pair, so that rounding does not decide whether it is in.
    return max(1e-3 * problem.delta, 1.001 * float(np.partition(distances, rank)[rank]))
