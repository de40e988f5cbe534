"""The solver for a large theta: the augmented Lagrangian method, and the dual bound that certifies it.

    dual   maximise Δ Σ α − |pull[:-1]|² / 2λ,    0 ≤ α ≤ weight,    pull[-1] = 0

α[j, i] is row i's multiplier against rival j, and `pull` is the subgradient that they make. Its last row is
zero when as much of α flows into each class as out of it.
"""

from collections.abc import Callable, Iterator

import numpy as np

from wingspan.arrays import Floats
from wingspan.svm.solvers.lbfgs import Singles
from wingspan.svm.solvers.problem import Incumbent, Problem, Solution
from wingspan.svm.solvers.smoothed_hinge import SmoothedHinge

FIRST_EVALUATIONS, EVALUATIONS = 40, 25
MAX_ROUNDS = 120
MAX_REPAIRS = 30
INSIDE = 1e-4  # how far the multipliers are moved off their bounds, so that every one can give a little


def rounds(problem: Problem) -> Iterator[tuple[Floats, Singles]]:
    """Each round's theta, and its α as shares of the rows' weights."""
    classes = problem.shape[1]
    solver = SmoothedHinge([problem], [np.arange(classes)], classes)
    for done in range(MAX_ROUNDS):
        solver.descend(problem.regularization, EVALUATIONS if done else FIRST_EVALUATIONS)
        yield solver.thetas()[0], solver.shift()[0]


def solve_loosely(problem: Problem, gap: float, progress: Callable[[float], None]) -> Solution:
    best, bound = Incumbent(problem), 0.0
    for done, (theta, shares) in enumerate(rounds(problem), 1):
        best.consider(theta)
        enough = (1 - gap) * best.loss
        # The repair is dear, so it waits for a round that should pass.
        if bound < enough and (done == MAX_ROUNDS or _hoped(problem, shares, theta) >= enough):
            bound = max(bound, lower_bound(problem, shares.astype(float)))
        if bound >= enough:
            break
        progress(done / (done + 8))
    return best.solution(bound, gap)


def lower_bound(problem: Problem, shares: Floats) -> float:
    """The dual objective at a feasible point near α = `shares` × weight, or 0 if none is found."""
    alpha = _balanced(problem, shares)
    pull = _pull(problem, alpha)
    if not np.abs(pull[-1]).sum() <= 1e-11 * alpha.sum():
        return 0.0
    return max(0.0, _dual(problem, alpha, pull))


def _hoped(problem: Problem, shares: Singles, theta: Floats) -> float:
    """What the bound would be if theta's biases were the best. It proves nothing."""
    alpha = shares * problem.weights[problem.rows.labels]
    pull = _pull(problem, alpha)
    return _dual(problem, alpha, pull) + float(pull[-1] @ theta[-1])


def _dual(problem: Problem, alpha: Floats, pull: Floats) -> float:
    return float(problem.delta * alpha.sum() - np.vdot(pull[:-1], pull[:-1]) / (2 * problem.regularization))


def _pull(problem: Problem, alpha: Floats) -> Floats:
    rows = problem.rows
    return np.asarray(
        rows.columns @ alpha.T - np.add.reduceat(rows.columns * alpha.sum(axis=0), rows.starts, axis=1)
    )


def _balanced(problem: Problem, shares: Floats) -> Floats:
    """Multiplies the odds of each share by exp(p_own − p_rival), with p found by Newton's method."""
    rows, weights = problem.rows, problem.weights
    shares = shares.clip(INSIDE * shares.mean() + 1e-30, 1 - INSIDE)
    shares[rows.labels, np.arange(len(rows))] = 0
    for _ in range(MAX_REPAIRS):
        flows = np.add.reduceat(shares, rows.starts, axis=1) * weights  # (rival, own)
        excess = flows.sum(axis=1) - flows.sum(axis=0)
        if np.abs(excess).sum() <= 1e-12 * flows.sum():
            break
        give = flows - np.add.reduceat(np.square(shares), rows.starts, axis=1) * weights
        links = give + give.T
        laplacian = np.diag(links.sum(axis=1) * (1 + 1e-10)) - links
        potential = np.linalg.solve(laplacian, excess)
        potential -= np.median(potential)
        factors = np.exp(np.arcsinh(potential))  # a class with little give would overshoot
        raised = shares * (factors[rows.labels] / factors[:, None])
        shares = np.divide(raised, 1 - shares + raised, out=raised)
    return np.asarray(shares * weights[rows.labels])
