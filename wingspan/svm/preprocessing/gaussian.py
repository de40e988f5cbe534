"""Gaussians of one covariance, seen through rows that lack some coordinates.

With Λ the precision, m a row's missing coordinates and r = Λ (z − mean) for any stand-in values of z_m:

    the likeliest z_m           = stand-in − Λ_mm⁻¹ r_m,   with covariance Λ_mm⁻¹
    distance² on the rest alone = (z − mean) · r − r_m · Λ_mm⁻¹ r_m

Arrays are (rows, features). Products are einsums, whose result for a row does not depend on the others.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats, Ints

CHUNK_CELLS = 2_000_000
FREE_VARIANCE = 1e3  # where a coordinate's own is about 1


class GapGroup(NamedTuple):
    """Rows that lack equally many coordinates."""

    rows: Ints  # (rows,)
    patterns: Ints  # (patterns, k) the coordinates that are missing
    which: Ints  # (rows,) each row's pattern

    @property
    def missing(self) -> Ints:
        return self.patterns[self.which]

    def covariances(self, precision: Floats) -> Floats:
        """(patterns, k, k)."""
        return np.asarray(np.linalg.inv(precision[self.patterns[:, :, None], self.patterns[:, None, :]]))


def by_number_of_gaps(gaps: Bools, means: int) -> Iterator[GapGroup]:
    """The rows that have gaps, in groups small enough to be compared with so many `means` at once."""
    counts = gaps.sum(axis=1)
    for k in np.unique(counts[counts > 0]).tolist():
        alike = np.flatnonzero(counts == k)
        step = max(1, CHUNK_CELLS // (k * (k + means) + gaps.shape[1]))
        for rows in np.split(alike, range(step, len(alike), step)):
            packed = np.packbits(gaps[rows], axis=1)
            width = packed.shape[1]  # numpy sorts one or two bytes far quicker as a number
            keys = np.ascontiguousarray(packed).view(f">u{width}" if width <= 2 else f"V{width}").ravel()
            _, first, which = np.unique(keys, return_index=True, return_inverse=True)
            yield GapGroup(rows, np.nonzero(gaps[rows[first]])[1].reshape(-1, k), which)


def distances(z: Floats, group: GapGroup, means: Floats, precision: Floats) -> Floats:
    """(group's rows, means) squared distances. `z` holds the group's rows, with zeros in the gaps."""
    pulled, pulled_means = np.einsum("rf,fg->rg", z, precision), means @ precision
    whole = np.einsum("rf,rf->r", pulled, z)[:, None] - 2 * np.einsum("rf,fc->rc", z, pulled_means.T.copy())
    whole += np.einsum("cf,cf->c", pulled_means, means)
    missing = group.missing
    r = np.take_along_axis(pulled, missing, axis=1)[:, :, None] - pulled_means.T[missing]
    solved = group.covariances(precision)[group.which] @ r
    return np.asarray(whole - np.einsum("rkc,rkc->rc", r, solved))


def slack(poses: Floats | None, units: Floats) -> Floats | float:
    """What to add to the covariance of coordinates in these (features, 1) units, so that a pose is free.

    Aligned wings do not vary in pose at all. One with gaps was aligned by its other landmarks, so it does.
    """
    if poses is None:
        return 0.0
    directions = np.linalg.qr(poses / units).Q
    return np.asarray(FREE_VARIANCE * directions @ directions.T)


def conditional_means(z: Floats, group: GapGroup, precision: Floats) -> Floats:
    """(group's rows, k) values for the gaps, for a Gaussian whose mean is zero."""
    r = np.take_along_axis(np.einsum("rf,fg->rg", z, precision), group.missing, axis=1)
    return np.asarray(-np.einsum("rjk,rk->rj", group.covariances(precision)[group.which], r))
