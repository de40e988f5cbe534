"""L-BFGS for several convex problems side by side, from gradients alone. Their axis comes first."""

from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]

MEMORY = 8
MAX_CUTS = 5
REACH = 0.3  # of a step, as a share of the point's own size
OVERSHOOT = 0.7  # the most that a step may end up climbing, as a share of its first fall


class Search:
    def __init__(self, start: Singles) -> None:
        self.point = start
        self._moves: deque[tuple[Singles, Singles, Singles]] = deque(maxlen=MEMORY)

    def run(
        self,
        gradient_at: Callable[[Singles], Singles],
        guess: Singles,
        evaluations: int,
        same_curvature: bool,
    ) -> None:
        """`guess` is one at the inverse of the Hessian's diagonal. What earlier runs learnt may be kept."""
        if not same_curvature:
            self._moves.clear()
        gradient, used = gradient_at(self.point), 1
        while used < evaluations:
            direction = self._direction(gradient, guess)
            # Far from its corners a hinge is straight, and promises no end of gain. So steps are kept short.
            room = np.sqrt(_dot(self.point, self.point)) + np.float32(REACH * self.point.shape[1] ** 0.5)
            step = direction * np.minimum(1, REACH * room / (np.sqrt(_dot(direction, direction)) + 1e-30))
            for cuts_left in range(MAX_CUTS, -1, -1):
                ahead, used = gradient_at(self.point + step), used + 1
                slope, slope_ahead = _dot(gradient, step), _dot(ahead, step)
                overshot = (slope_ahead > -OVERSHOOT * slope) & (slope < 0)
                if not cuts_left or not overshot.any():
                    break
                step = step * np.where(overshot, np.maximum(slope / (slope - slope_ahead), 0.05), 1)
            bend = slope_ahead - slope
            informative = bend > np.maximum(-1e-4 * slope, 1e-20)
            self._moves.append((step, ahead - gradient, np.where(informative, 1 / bend, 0)))
            self.point, gradient = self.point + step, ahead

    def _direction(self, gradient: Singles, guess: Singles) -> Singles:
        direction, sizes = -gradient, []
        for step, change, inverse_bend in reversed(self._moves):
            sizes.append(inverse_bend * _dot(step, direction))
            direction -= sizes[-1] * change
        direction *= guess
        if self._moves:
            _, change, inverse_bend = self._moves[-1]
            stiffness = inverse_bend * _dot(change, guess * change)
            direction /= np.where(stiffness > 1e-6, stiffness, np.float32(0.1))
        for (step, change, inverse_bend), size in zip(self._moves, reversed(sizes), strict=True):
            direction += (size - inverse_bend * _dot(change, direction)) * step
        return direction


def _dot(a: Singles, b: Singles) -> Singles:
    product: Singles = np.vecdot(a.reshape(len(a), -1), b.reshape(len(b), -1))
    return product[:, None, None]
