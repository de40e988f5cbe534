"""Procrustes alignment, which takes out where a wing lay, how it was turned, its side and its magnification.

Landmarks are complex numbers, x + iy, in arrays of (landmarks, rows). One product then turns and scales a
wing, and its conjugate is its mirror image. With w a wing and r the reference, both centred:

    residuals = w |r|² / (r̄ · w) − r        the wing's tangent coordinates at the reference

Half of them are negative, so nothing that follows takes them for sizes and logs them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wingspan.arrays import Bools, Floats
from wingspan.schemas.landmarks import FEWEST_LANDMARKS, Landmarks
from wingspan.schemas.version import Transform
from wingspan.svm.preprocessing.polynomial import widened
from wingspan.svm.preprocessing.step import Context, Step
from wingspan.svm.rows import CACHED_CELLS, Rows

SIZE = "centroid size"
SAMPLED_ROWS = 4_000
ROUNDS = 3  # any reference near the middle serves as well
DECIMALS = 9  # of a wing's size. Further digits hold only how it lay, and which rows came with it.
GAP = complex(np.nan, np.nan)

Complexes = NDArray[np.complex128]


@dataclass(frozen=True)
class Procrustes(Step):
    """Coordinates become residuals in their own places, and other features stay as they are."""

    landmarks: Landmarks
    reference: Complexes  # (landmarks, 1): the consensus of the training wings, centred and of size 1

    @classmethod
    def fit(cls, rows: Rows, context: Context) -> Self | None:
        if not (landmarks := context.landmarks):
            return None
        wings = _points(rows.columns[:, rows.sample(SAMPLED_ROWS, seed=0)], landmarks)
        return cls(landmarks, _consensus(wings))

    @classmethod
    def load(cls, stored: Transform) -> Self | None:
        if not stored.shape:
            return None
        return cls(stored.shape, _as_points(np.array(stored.shape.reference)))

    def stored(self) -> dict[str, Any]:
        reference = np.hstack([self.reference.real, self.reference.imag]).tolist()
        return {"shape": dict(self.landmarks) | {"reference": reference}}

    def transform(self, columns: Floats) -> Floats:
        landmarks = self.landmarks
        result, step = widened(columns, landmarks.in_lengths), CACHED_CELLS // len(columns) + 1
        for start in range(0, columns.shape[1], step):
            block = result[:, start : start + step]
            residuals, size = _align(_points(block, landmarks), self.reference)
            _put(block, landmarks, residuals.round(DECIMALS))
            if landmarks.scale is not None:
                block[landmarks.scale] = _rounded(size * block[landmarks.scale])
            elif landmarks.in_lengths:
                block[-1] = _rounded(size)
        return result

    def inverse(self, columns: Floats) -> Floats:
        """Each wing as it would lie on the reference: in its own size if in lengths, and else in size 1."""
        wings = _points(columns, self.landmarks) + self.reference
        _, size = _align(wings, self.reference)
        wings /= np.where(size > 0, size, 1)
        if self.landmarks.in_lengths:
            columns, wings = columns[:-1], wings * columns[-1]
        result = columns.copy()
        _put(result, self.landmarks, wings)
        return result

    def names(self, before: Sequence[str]) -> list[str]:
        names = [*before, SIZE] if self.landmarks.in_lengths else list(before)
        for at in (*self.landmarks.x, *self.landmarks.y):
            names[at] = f"aligned {names[at]}"
        if self.landmarks.scale is not None:
            names[self.landmarks.scale] = SIZE
        return names

    def poses(self, measurements: int) -> Floats:
        """(measurements, 4): the orthonormal directions in which a wing is only moved, scaled or turned."""
        shift = np.full_like(self.reference, len(self.reference) ** -0.5)
        directions = np.zeros((measurements, 4))
        _put(directions, self.landmarks, np.hstack([shift, 1j * shift, self.reference, 1j * self.reference]))
        return directions


@dataclass(frozen=True)
class Realignment(Step):
    """A wing with gaps was aligned by its other landmarks. Once filled, it is aligned by all of them."""

    poses: Floats  # (measurements, 4)

    @classmethod
    def fit(cls, rows: Rows, context: Context) -> Self | None:
        return None if context.poses is None or context.options.missing == "skip" else cls(context.poses)

    @classmethod
    def load(cls, stored: Transform) -> Self | None:
        procrustes = Procrustes.load(stored)
        return cls(procrustes.poses(len(stored.cloud.centre))) if procrustes and stored.cloud else None

    def stored(self) -> dict[str, Any]:
        return {}

    def transform(self, columns: Floats) -> Floats:
        result = columns.copy()
        measured = result[: len(self.poses)]
        measured -= (self.poses @ (self.poses.T @ measured)).round(DECIMALS)
        return result


def without_pose(landmarks: Landmarks | None, columns: Floats) -> Floats:
    """For sorting rows before any is aligned: each landmark's share of the size, then the other columns."""
    if not landmarks:
        return columns
    wings = _points(columns, landmarks)
    centred = _centred(wings, ~np.isnan(wings))
    others = np.delete(columns, [*landmarks.x, *landmarks.y], axis=0)
    return np.vstack([np.abs(centred) / _size(centred), others])


def _points(columns: Floats, landmarks: Landmarks) -> Complexes:
    """A landmark that lacks either coordinate is a gap in both."""
    points: Complexes = columns[landmarks.x] + 1j * columns[landmarks.y]
    points[np.isnan(points)] = GAP
    return points


def _as_points(pairs: Floats) -> Complexes:
    """(landmarks, 2) to (landmarks, 1)."""
    points: Complexes = pairs[:, :1] + 1j * pairs[:, 1:]
    return points


def _put(columns: Floats, landmarks: Landmarks, points: Complexes) -> None:
    columns[landmarks.x], columns[landmarks.y] = points.real, points.imag


@np.errstate(all="ignore")
def _align(wings: Complexes, reference: Complexes) -> tuple[Complexes, Floats]:
    """The residuals and centroid sizes. A wing with gaps is fitted to the same part of the reference."""
    known = ~np.isnan(wings)
    known &= known.sum(axis=0) >= FEWEST_LANDMARKS
    wings, target = _centred(wings, known), _centred(reference, known)
    size, target_size = _size(wings), _size(target)
    wings /= size
    direct, mirrored = (target.conj() * wings).sum(axis=0), (target * wings).sum(axis=0).conj()
    is_mirrored = np.abs(mirrored) > np.abs(direct)
    fitted = np.where(is_mirrored, wings.conj() / mirrored, wings / direct) * target_size**2
    fitted[~np.isfinite(fitted)] = 0  # all in one spot, which is then far from every real wing
    return np.where(known, fitted - target, GAP), size / target_size


def _centred(points: Complexes, known: Bools) -> Complexes:
    """With 0 in the gaps."""
    centroid = np.where(known, points, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return np.where(known, points - centroid, 0)


def _size(centred: Complexes) -> Floats:
    size: Floats = np.linalg.norm(centred, axis=0)
    return size


@np.errstate(all="ignore")
def _rounded(size: Floats) -> Floats:
    return np.where(size > 0, np.exp(np.log(size).round(DECIMALS)), size)


def _consensus(wings: Complexes) -> Complexes:
    """By generalised Procrustes analysis, with medians, which a wrongly digitised wing does not move."""
    reference = _from_distances(wings)
    for _ in range(ROUNDS):
        residuals, _ = _align(wings, reference)
        residuals[np.isnan(residuals).all(axis=1)] = 0  # a landmark that no wing has
        reference = reference + _as_points(np.nanmedian([residuals.real, residuals.imag], axis=2).T)
        reference -= reference.mean()
        reference /= _size(reference)
    return reference


def _from_distances(wings: Complexes) -> Complexes:
    """A first reference, by classical scaling of the mean distances, on which no wing's pose has a say."""
    known = ~np.isnan(wings)
    centred = _centred(wings, known)
    size = _size(centred)
    known &= size > 0
    # Each in units of its landmarks' mean distance from their centroid, which gaps hardly change.
    scaled = np.where(known, centred * np.sqrt(known.sum(axis=0)) / np.where(size > 0, size, 1), 0)
    present = known.astype(float)
    squares = np.square(np.abs(scaled)) @ present.T
    squares = (squares + squares.T - 2 * (scaled @ scaled.conj().T).real) / np.maximum(present @ present.T, 1)
    centring = np.eye(len(wings)) - 1 / len(wings)
    variances, axes = np.linalg.eigh(-centring @ squares @ centring)
    axes = axes[:, [-1, -2]] * np.sqrt(np.maximum(variances[[-1, -2]], 1e-12))
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # which LAPACK leaves to chance
    return _as_points(axes)
