"""The textbook trainer: full-batch subgradient descent with a fixed step, from 0.01 × N(0, 1)."""

import math
import time
from collections.abc import Callable

import numpy as np

from wingspan.errors import InvalidInput
from wingspan.schemas.options import FitOptions
from wingspan.svm.solvers.problem import Problem, Solution

SETTLED = 1e-6  # the relative change of loss, over the last ten steps, that counts as converged


def seconds_for(problem: Problem, steps: int) -> float:
    """Going by the quicker of two steps, with a margin for the rest of a training."""
    theta, times = np.zeros(problem.shape), []
    for _ in range(2):
        started = time.process_time()
        problem.subgradient(theta), problem.loss(theta)
        times.append(time.process_time() - started)
    return 1.3 * steps * min(times)


def descend(
    problem: Problem, options: FitOptions, progress: Callable[[float], None] = lambda fraction: None
) -> Solution:
    theta = 0.01 * np.random.default_rng(options.seed).standard_normal(problem.shape)
    history = [problem.loss(theta)]
    for step in range(1, options.iterations + 1):
        theta = theta - options.step_size * problem.subgradient(theta)
        history.append(problem.loss(theta))
        if not math.isfinite(history[-1].total):
            raise InvalidInput(
                f"Gradient descent diverged at step {step}. Lower step_size, or use solver=exact.",
                code="overflow",
            )
        progress(step / options.iterations)
    recent = [loss.total for loss in history[-11:]]
    settled = len(recent) > 10 and max(recent) - min(recent) <= SETTLED * recent[-1]
    return Solution(theta, history, settled, gap=None)
