"""The same numbers by routes that share no code with the package."""

import cvxpy as cp
import numpy as np


def with_bias(values):
    return np.column_stack([values, np.ones(len(values))])


def loop_loss(x, labels, theta, regularization, delta=1.0):
    """The objective and its subgradient, a row and a rival at a time."""
    loss, gradient = 0.0, np.zeros_like(theta)
    for row, own in zip(x, labels, strict=True):
        scores = row @ theta
        for rival in range(theta.shape[1]):
            margin = scores[rival] - scores[own] + delta
            if rival != own and margin > 0:
                loss += margin / len(x)
                gradient[:, rival] += row / len(x)
                gradient[:, own] -= row / len(x)
    gradient[:-1] += regularization * theta[:-1]
    return loss + regularization / 2 * np.sum(theta[:-1] ** 2), gradient


def clarabel_optimum(values, labels, regularization=0.001, delta=1.0, weights=None):
    x, own = with_bias(values), np.eye(labels.max() + 1)[labels]
    weights = np.full(len(x), 1 / len(x)) if weights is None else weights
    theta = cp.Variable((x.shape[1], own.shape[1]))
    scores = x @ theta
    margins = scores - cp.sum(cp.multiply(scores, own), axis=1, keepdims=True) + delta
    data_loss = cp.sum(cp.multiply(weights[:, None] * (1 - own), cp.pos(margins)))
    problem = cp.Problem(cp.Minimize(data_loss + regularization / 2 * cp.sum_squares(theta[:-1])))
    tight = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-10, "tol_feas": 1e-10}
    return problem.solve(solver=cp.CLARABEL, canon_backend=cp.SCIPY_CANON_BACKEND, **tight)


def standardised(values):
    deviation = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(deviation > 1e-12, deviation, 1)
