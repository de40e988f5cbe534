"""The exact solver: solve for the few (row, rival) pairs that are in doubt, and prove that it was enough.

Near the optimum, most pairs are clearly on one side of the hinge. Those clearly below it are dropped, and
those clearly above it are merged into one mean row for each duel. Neither can raise the loss of any theta,
so a lower bound on this small problem is one on the whole. Pairs that turn out to be on the wrong side are
kept as themselves in the next round, until the true loss meets the bound.
"""

from collections.abc import Callable

import numpy as np

from app.svm.estimate import WIDTHS, estimates
from app.svm.interior import minimise
from app.svm.loss import Loss, Problem, Solution
from app.svm.pairs import Pairs
from app.svm.rows import Floats, Ints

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

    def consider(candidate: Floats) -> None:
        nonlocal best
        if (loss := problem.loss(candidate)).total < history[-1].total:
            best = candidate
            history.append(loss)

    band = np.inf  # keeps every pair
    # An estimate's error shrinks as a square root, and the optimum rests on about a pair per coefficient.
    in_doubt = 3 * (problem.pairs * theta.size) ** 0.5 + 3 * theta.size
    if problem.pairs > max(FEW_PAIRS * problem.shape[1], 2 * in_doubt):
        for stage, theta in enumerate(estimates(problem), start=1):
            progress(0.5 * stage / len(WIDTHS))
            if trace:
                consider(theta)
        band = _band(problem, theta, share=in_doubt / problem.pairs)

    previous, bound, kept = theta, 0.0, dict[int, Ints]()
    for done in range(1, MAX_ROUNDS + 1):
        pairs = _reduce(problem, theta, previous, band, kept)
        iterates, lower = minimise(problem, pairs, theta, min(band / 2, 3 * problem.delta), gap / 2)
        previous, theta, bound = theta, iterates[-1], max(bound, lower)
        for candidate in iterates if trace else [theta]:
            consider(candidate)
        reached = 1 - bound / history[-1].total if bound < history[-1].total else 0.0
        # With no pair on the wrong side, what stopped the round was rounding error, and would again.
        if reached <= gap or not problem.loss(theta).total > (1 + gap / 4) * _loss_on(pairs, problem, theta):
            break
        theta = _pull_back(problem, previous, theta)
        progress(1 - 0.5 / (done + 1))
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


def _reduce(problem: Problem, theta: Floats, previous: Floats, band: float, kept: dict[int, Ints]) -> Pairs:
    """The small problem around `theta`.

    A pair stays itself if it is within `band` of the hinge, has changed sides since `previous`, or is in
    `kept`, which lists such pairs for each block of rows and is brought up to date.
    """
    terms, classes = problem.shape
    sums = np.zeros((classes, classes - 1, terms))
    singles, duels = [], []
    earlier = problem.margins(previous)
    for block, (label, x, margins) in enumerate(problem.margins(theta)):
        above = margins >= band
        single = (margins > -band) ^ above
        if block in kept:
            single |= (margins > 0) != (next(earlier)[2] > 0)
            single.ravel()[kept[block]] = True
        # A pair against each neighbouring class ties all biases together, so that none can drift away.
        single[max(label - 1, 0) : label + 1, 0] = True
        kept[block] = np.flatnonzero(single)
        rival, row = np.divmod(kept[block], x.shape[1])
        singles.append(x.take(row, axis=1))
        duels.append(label * (classes - 1) + rival)
        sums[label] += (above & ~single).astype(float) @ x.T
    merged = np.flatnonzero(sums[..., -1])
    totals = sums.reshape(-1, terms)[merged].T  # the last term is 1, so its total counts the rows
    duel = np.concatenate([*duels, merged])
    costs = problem.weights[problem.duels.own[duel]]
    costs[len(costs) - len(merged) :] *= totals[-1]
    return Pairs(np.hstack([*singles, totals / totals[-1]]), costs, duel, problem.duels)
