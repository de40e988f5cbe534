"""The Nyström approximation of an RBF kernel, so that a class of several clusters needs no straight border.

Its landmarks are training rows, and have nothing to do with the landmarks of a wing.

    v = (metric · features, category_weight × the categories' columns)
    a term for each landmark:  exp(−|v − landmark|²)

Far from every landmark these terms vanish, and the linear ones decide.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from wingspan.arrays import Floats
from wingspan.schemas.version import Transform
from wingspan.svm.preprocessing.polynomial import widened
from wingspan.svm.preprocessing.step import Context, Step
from wingspan.svm.preprocessing.whitening import whitening_for
from wingspan.svm.rows import Rows

MOST, MOST_PER_COLUMN = 400, 50
CHEAP_CELLS = 200_000  # rows × landmarks: a small table can afford more landmarks
SAMPLED_ROWS = 5_000
CATEGORY_WEIGHT = 0.5
JITTER = 1e-6  # keeps the penalty's matrix invertible where landmarks lie close
FAR = 2.0  # a squared distance past which a landmark says little of a row


@dataclass(frozen=True)
class Nystroem(Step):
    metric: Floats  # (features, features)
    category_weight: float
    points: Floats  # (features and categories' columns, landmarks)

    @classmethod
    def fit(cls, rows: Rows, context: Context) -> Self:
        features = context.features
        measured = rows.with_columns(rows.columns[:features])
        metric = whitening_for(measured, context) if context.whiten else np.eye(features)
        sample = rows.columns[:, rows.sample(SAMPLED_ROWS, context.options.seed)]
        variance = (metric @ sample[:features]).var(axis=1).mean() or 1.0
        gamma = context.sharpness / (features * variance**0.5)
        metric, weight = metric * gamma**0.5, (CATEGORY_WEIGHT * gamma) ** 0.5
        count = cls.count(len(rows.columns), len(rows), len(rows.counts))
        return cls(
            metric, weight, _k_means_plus_plus(_placed(sample, metric, weight), count, context.options.seed)
        )

    @classmethod
    def load(cls, stored: Transform) -> Self:
        assert stored.category_weight is not None
        return cls(np.array(stored.metric), stored.category_weight, np.array(stored.landmarks).T.copy())

    def stored(self) -> dict[str, Any]:
        return {
            "metric": self.metric.tolist(),
            "category_weight": self.category_weight,
            "landmarks": self.points.T.tolist(),
        }

    @staticmethod
    def count(columns: int, rows: int, classes: int) -> int:
        """How many landmarks, at most, such a table gets."""
        cheap = min(300, CHEAP_CELLS // rows)
        wanted = max(60, 5 * classes, rows // 25, cheap)
        return max(1, min(wanted, MOST, MOST_PER_COLUMN * columns, rows // 2))

    @property
    def size(self) -> int:
        return int(self.points.shape[1])

    def transform(self, columns: Floats) -> Floats:
        result = widened(columns, self.size)
        placed = _placed(result[: len(columns)], self.metric, self.category_weight)
        self._nearness(placed, out=result[len(columns) :])
        return result

    def names(self, before: Sequence[str]) -> list[str]:
        return [*before, *(f"landmark {number}" for number in range(1, self.size + 1))]

    def penalty_root(self) -> Floats:
        """R, for which the plain penalty on R · terms is the kernel's: thetaᵀ (K + jitter) theta."""
        among = np.empty((self.size, self.size))
        self._nearness(self.points, among)
        root: Floats = np.linalg.inv(np.linalg.cholesky(among + JITTER * np.eye(self.size)))
        return root

    def _nearness(self, placed: Floats, out: Floats) -> None:
        # Einsums, like the scores: a row's terms must not depend on the rows that come with it.
        np.einsum("fm,fr->mr", self._doubled, placed, out=out)
        out -= self._squares
        out -= np.add.accumulate(np.square(placed))[-1]
        # Stopping short of the smallest numbers, which processors are very slow at.
        np.exp(np.fmax(out, -60, out=out), out=out)

    @cached_property
    def _doubled(self) -> Floats:
        return 2 * self.points

    @cached_property
    def _squares(self) -> Floats:
        squares: Floats = np.square(self.points).sum(axis=0)[:, None]
        return squares


def _placed(terms: Floats, metric: Floats, category_weight: float) -> Floats:
    placed = terms * category_weight
    np.einsum("fg,fr->gr", metric, terms[: len(metric)], out=placed[: len(metric)])
    return placed


def _k_means_plus_plus(placed: Floats, count: int, seed: int) -> Floats:
    """Each next row is picked with odds of its squared distance from those picked so far."""
    random, squares = np.random.default_rng(seed), np.square(placed).sum(axis=0)
    nearest, picked = np.full(len(squares), np.inf), [int(random.integers(len(squares)))]
    for chance in random.random(count - 1):
        last = picked[-1]
        np.minimum(nearest, squares - 2 * (placed[:, last] @ placed) + squares[last], out=nearest)
        # Capped, or mistyped rows would take the first landmarks.
        odds = np.cumsum(np.clip(nearest - 1e-9, 0, FAR))
        if not odds[-1] > 0:
            break
        picked.append(int(odds.searchsorted(chance * odds[-1])))
    return placed[:, picked].copy()
