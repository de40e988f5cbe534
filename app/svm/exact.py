"""The exact solver: few (row, rival) pairs matter, so solve for those and prove that it was enough."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from app.svm.interior import minimise
from app.svm.loss import Problem, Solution
from app.svm.pairs import Pairs
from app.svm.rows import Floats, Ints

GAP = 1e-6
MAX_ROUNDS = 30


def solve(
    problem: Problem,
    gap: float = GAP,
    start: Floats | None = None,
    progress: Callable[[float], None] = lambda fraction: None,
) -> Solution:
    terms, classes = problem.shape
    pairs_count = len(problem.rows) * (classes - 1)
    keep = int(6 * (len(problem.rows) * terms * classes) ** 0.5) + 3 * terms * classes
    if start is None and pairs_count > 3 * keep and len(problem.rows) > 12 * classes:
        rows = problem.rows.take(problem.rows.sample(len(problem.rows) // 6, 0, at_least=3))
        smaller = replace(problem, rows=rows, weights=problem.weights * problem.rows.counts / rows.counts)
        start = solve(smaller, 1e-3).theta
    if start is None:
        theta, band = np.zeros(problem.shape), np.inf
    else:
        theta, band = start, _band(problem, start, keep / pairs_count)
    best, history, bound = theta, [problem.loss(theta)], 0.0
    previous = theta
    kept: dict[int, Ints] = {}
    for _ in range(MAX_ROUNDS):
        pairs = _reduce(problem, theta, previous, band, kept)
        previous = theta
        theta, lower = minimise(problem, pairs, theta, min(band, problem.delta), gap / 2)
        bound, loss = max(bound, lower), problem.loss(theta)
        if loss.total < history[-1].total:
            best = theta
            history.append(loss)
        reached = max(0.0, 1 - bound / history[-1].total)
        if reached <= gap or band == np.inf:
            break
    return Solution(best, history, reached <= gap, reached)


def _band(problem: Problem, theta: Floats, share: float) -> float:
    if share > 0.5:
        return np.inf
    rows = problem.rows.take(problem.rows.sample(int(300 / share), 0))
    distances = np.concatenate([np.abs(m).ravel() for _, _, m in replace(problem, rows=rows).margins(theta)])
    rank = int(share * len(rows) * (problem.shape[1] - 1))
    return max(float(np.partition(distances, rank)[rank]), 1e-3 * problem.delta)


def _reduce(problem: Problem, theta: Floats, previous: Floats, band: float, kept: dict[int, Ints]) -> Pairs:
    terms, classes = problem.shape
    sums = np.zeros((2, classes, classes, terms))
    singles, keys = [], []
    earlier = problem.margins(previous)
    for block, (label, x, margins) in enumerate(problem.margins(theta)):
        above = margins > 0
        near = np.abs(margins) < band
        if block in kept:
            near |= above != (next(earlier)[2] > 0)
            near.ravel()[kept[block]] = True
        kept[block] = np.flatnonzero(near)
        rival, row = np.divmod(kept[block], x.shape[1])
        singles.append(x.take(row, axis=1))
        keys.append(label * classes + rival)
        below = ~(above | near)
        below[label] = False
        sums[0, label] += (above & ~near).astype(float) @ x.T
        sums[1, label] += below.astype(float) @ x.T
    flat = sums.reshape(-1, terms)
    merged = np.flatnonzero(flat[:, -1])
    all_keys = np.concatenate([*keys, merged % classes**2])
    costs = problem.weights[all_keys // classes]
    costs[len(costs) - len(merged) :] *= flat[merged, -1]
    return Pairs(np.hstack([*singles, flat[merged].T / flat[merged, -1]]), costs, all_keys, classes)
