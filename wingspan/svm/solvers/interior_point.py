"""Mehrotra's interior point method on a list of pairs, and the dual bound that certifies it.

    primal   minimise λ/2 |theta[:-1]|² + Σ cost × hinge,   hinge ≥ 0,  room = hinge − margin ≥ 0
    dual     maximise Δ Σ α − |(Aᵀα)[:-1]|² / 2λ,           0 ≤ α ≤ cost,  (Aᵀα)[-1] = 0

`slack` stacks (room, hinge) and `dual` stacks (α, cost − α), both (2, pairs). At the optimum their
product is zero. Each Newton step is one positive definite system of size terms × classes.
"""

from collections.abc import Callable

import numpy as np

from wingspan.arrays import Floats
from wingspan.svm.solvers.class_pairs import factorise
from wingspan.svm.solvers.constraints import Constraints
from wingspan.svm.solvers.problem import Problem

MAX_ITERATIONS = 300
SIGNS = np.array([[1.0], [-1.0]])


def minimise(
    problem: Problem, pairs: Constraints, theta: Floats, blur: float, gap: float, tick: Callable[[], None]
) -> tuple[list[Floats], float]:
    """Iterates that end within `gap` of the optimum over `pairs`, and a lower bound on that optimum.

    The search starts at `theta`, whose margins are trusted to within about `blur`.
    """
    slack, dual = _centred_start(pairs.times(theta) + problem.delta, pairs.costs, blur)
    iterates, bound = [theta], 0.0
    for _ in range(MAX_ITERATIONS):
        # What all classes share changes no margin and only adds penalty. Newton steps leave it alone.
        theta = theta - theta.sum(axis=1, keepdims=True) / theta.shape[1]
        loss = problem.penalty(theta) + pairs.costs @ np.maximum(slack[1] - slack[0], 0)
        product = np.vdot(slack, dual)  # the duality gap, if the iterate were feasible
        if product < 2 * gap * loss:
            bound = max(bound, lower_bound(problem, pairs, dual))
            if loss - bound <= gap * loss or product < 1e-6 * gap * loss:
                return iterates, bound
        try:
            d_theta, d_slack, d_dual = _direction(pairs, problem.ridge, theta, slack, dual)
        except np.linalg.LinAlgError:
            break
        if not np.isfinite(d_theta).all():
            break
        longest = _longest_step(slack, d_slack, dual, d_dual)
        step = min(1.0, longest * min(max(longest, 0.9), 0.999))  # stop further from a wall that is close
        theta, slack, dual = theta + step * d_theta, slack + step * d_slack, dual + step * d_dual
        iterates.append(theta)
        tick()
    return iterates, max(bound, lower_bound(problem, pairs, dual))


def lower_bound(problem: Problem, pairs: Constraints, dual: Floats) -> float:
    """The dual objective at a feasible point near `dual`, or 0, its value at α = 0, if none is found.

    The biases are free, so α must flow into each class as much as it flows out. Iterates meet that only in
    the limit; the rest is moved along the pairs that have room on both sides.
    """
    alpha = dual[0]
    freedom = alpha * dual[1] / pairs.costs
    laplacian = pairs.class_pairs.hessian(np.add.reduceat(freedom, pairs.starts)[None, None])[0, :, 0]
    laplacian += np.diag(1e-13 * laplacian.diagonal() + 1e-300)
    potential = np.linalg.solve(laplacian, pairs.transposed_times(alpha)[-1])
    shift = pairs.class_pairs.differences(potential[None])[0].repeat(pairs.sizes)
    alpha = np.clip(alpha - freedom * shift, 0, pairs.costs)
    pull = pairs.transposed_times(alpha)
    if not np.abs(pull[-1]).sum() <= 1e-12 * alpha.sum():
        return 0.0
    return float(problem.delta * alpha.sum() - np.vdot(pull[:-1], pull[:-1]) / (2 * problem.regularization))


def _centred_start(margins: Floats, costs: Floats, blur: float) -> tuple[Floats, Floats]:
    """The slacks and multipliers that fit these margins and lie on the central path.

    On that path a pair's product goes as the root of its cost. Were all alike, a mean of many rows would
    press so close to its hinge that crossing it took dozens of steps.
    """
    product = blur * np.sqrt(costs.min() * costs)
    width = product / costs
    smaller = width + 2 * width**2 / (np.hypot(margins, 2 * width) + np.abs(margins))
    slack = smaller + np.maximum(-SIGNS * margins, 0)
    return slack, product / slack


def _direction(
    pairs: Constraints, ridge: Floats, theta: Floats, slack: Floats, dual: Floats
) -> tuple[Floats, Floats, Floats]:
    ratio = slack / dual
    curvature = 1 / (ratio[0] + ratio[1])
    solve = factorise(pairs.gram(curvature), ridge)

    def newton(wanted: Floats) -> tuple[Floats, Floats, Floats]:
        """The step along which slack × dual changes by wanted × dual."""
        push = curvature * (wanted[0] - wanted[1])
        d_theta = solve(-ridge * theta - pairs.transposed_times(dual[0] + push))
        d_dual = SIGNS * (curvature * pairs.times(d_theta) + push)
        return d_theta, wanted - ratio * d_dual, d_dual

    # Aim at zero first. How far that gets sets the target of the real step.
    _, d_slack, d_dual = newton(-slack)
    step = min(1.0, _longest_step(slack, d_slack, dual, d_dual))
    product = np.vdot(slack, dual)
    reached = (1 - step) * product + step**2 * np.vdot(d_slack, d_dual)
    shares = np.sqrt(pairs.costs)
    target = (reached / product) ** 3 * product * shares / (2 * shares.sum())
    # After a short first step its second-order term misleads, so trust it less.
    return newton((target - min(1.0, 3 * step) * d_slack * d_dual) / dual - slack)


def _longest_step(slack: Floats, d_slack: Floats, dual: Floats, d_dual: Floats) -> float:
    return -1 / float(min((d_slack / slack).min(), (d_dual / dual).min(), -1e-9))
