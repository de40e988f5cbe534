"""Where the classes lie: ellipsoids of one shape, and how far a row is from each.

    z = log(x) in columns of sizes, x in the others
    u = whitening · (z − origin)            so that rows scatter about their class alike in all directions
    distance = |u − centre|² / radius²      the squared Mahalanobis distance, in units of the ellipsoid

Logs make allometry a straight line, so a pair of values that is absurd together is far away even if each is
in range. No floor is put under them, so a size of zero or less is infinitely far.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.schemas.version import Region
from wingspan.svm.preprocessing import gaussian

FARTHEST = 1e30


@dataclass(frozen=True)
class Ellipsoids:
    logged: Bools  # (features, 1)
    origin: Floats  # (features, 1)
    whitening: Floats  # (features, features)
    centres: Floats  # (ellipsoids, features)
    radii: Floats  # (ellipsoids, 1)

    def distances(self, columns: Floats) -> Floats:
        """(features, rows) to (ellipsoids, rows). A row with gaps is judged by the values that it has."""
        z = self._centred_logs(columns)
        u = self.whitening.dot(z)
        squares: Floats = self._doubled_centres.dot(u)  # |u − centre|², multiplied out
        np.subtract(self._squared_centres, squares, out=squares)
        squares += np.einsum("fr,fr->r", u, u)
        if not np.isfinite(squares[0]).all():
            gappy = np.flatnonzero(np.isnan(columns).any(axis=0))
            squares[:, gappy] = self._squares_despite_gaps(z[:, gappy].T, np.isnan(columns[:, gappy].T)).T
            squares[~np.isfinite(squares)] = FARTHEST
            squares[:, np.isnan(columns).all(axis=0)] = FARTHEST  # as is a wing of too few landmarks
        squares *= self._per_squared_radius
        return squares

    def middles(self) -> Floats:
        """(features, ellipsoids): the centres, as measurements."""
        z = np.linalg.solve(self.whitening, self.centres.T) + self.origin
        return np.exp(z, out=z, where=self.logged)

    def only(self, chosen: Ints) -> Self:
        return type(self)(self.logged, self.origin, self.whitening, self.centres[chosen], self.radii[chosen])

    def stored(self) -> Region:
        return Region(**{name: getattr(self, name).tolist() for name in Region.model_fields})

    @classmethod
    def load(cls, stored: Region) -> Self:
        parts = {name: np.array(getattr(stored, name)) for name in Region.model_fields}
        if parts["whitening"].shape[1] == 1:  # store formats 1 and 2 keep only a wide table's diagonal
            parts["whitening"] = np.diagflat(parts["whitening"])
        return cls(**parts)

    def _centred_logs(self, columns: Floats) -> Floats:
        z = columns.copy()
        if self._logs is not False:
            np.log(z, out=z, where=self._logs)
        z -= self.origin
        return z

    def _squares_despite_gaps(self, z: Floats, gaps: Bools) -> Floats:
        """(rows, ellipsoids), for the values in each row's gaps that bring it nearest."""
        sizes = np.linalg.norm(self.whitening, axis=0)  # divided out, since columns may differ in size wildly
        root, z = self.whitening / sizes, np.where(gaps, 0, z) * sizes
        means, squares = np.linalg.solve(root, self.centres.T).T, np.empty((len(z), len(self.centres)))
        for group in gaussian.by_number_of_gaps(gaps, len(means)):
            squares[group.rows] = gaussian.distances(z[group.rows], group, means, root.T @ root)
        return squares

    @cached_property
    def _logs(self) -> Bools | bool:
        """`logged`, as one flag if all columns agree: numpy is much quicker without a mask."""
        return self.logged if self.logged.any() != self.logged.all() else bool(self.logged.all())

    @cached_property
    def _doubled_centres(self) -> Floats:
        return 2 * self.centres

    @cached_property
    def _squared_centres(self) -> Floats:
        squares: Floats = np.square(self.centres).sum(axis=1, keepdims=True)
        return squares

    @cached_property
    def _per_squared_radius(self) -> Floats:
        return 1 / np.square(self.radii)
