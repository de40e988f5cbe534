"""The small problem that stands in for the whole one near some theta.

Pairs clearly below the hinge are dropped, and others are merged into mean rows. Neither can raise the loss of
any theta, and merging loses nothing at a theta for which the merged pairs all lie on one side. Pairs clearly
above the hinge make one mean row for each duel. Those in doubt stay themselves or, where they crowd, make
groups that are split along the hinge each round. They crowd where rows repeat, and where a rare class is
given up, which puts all of a common class right on the hinge.
"""

import numpy as np

from app.svm.loss import Problem
from app.svm.pairs import Pairs
from app.svm.rows import Floats, Ints

GROUPS_SHARE = 0.15  # of the room, which groups start with, since splitting adds to them
MOST_PARTS = 32  # that a group is split into, on each side of the hinge


class Reduction:
    def __init__(self, problem: Problem, band: float, room: int) -> None:
        """A pair within `band` of the hinge is in doubt. There is `room` for so many to stay themselves."""
        self._problem, self._band, self._room = problem, band, room
        self._doubtful: list[Ints] = []  # for each block of rows, positions among its margins
        self._groups: list[Ints] = []  # and the group of each

    def around(self, theta: Floats, previous: Floats) -> Pairs:
        """A pair that has changed sides since `previous` is in doubt too, and once in doubt it stays so."""
        problem = self._problem
        terms, classes = problem.shape
        sums = np.zeros((classes, classes - 1, terms))
        found, doubtful, earlier, first_row = [], [], problem.margins(previous), 0
        for block, (label, x, margins) in enumerate(problem.margins(theta)):
            above = margins >= self._band
            unsure = (margins > -self._band) ^ above
            if self._doubtful:
                unsure |= (margins > 0) != (next(earlier)[2] > 0)
                unsure.ravel()[self._doubtful[block]] = True
            # A pair against each neighbouring class ties all biases together, so that none can drift away.
            unsure[max(label - 1, 0) : label + 1, 0] = True
            doubtful.append(np.flatnonzero(unsure))
            group = np.full(len(doubtful[-1]), -1)
            if self._doubtful:
                group[doubtful[-1].searchsorted(self._doubtful[block])] = self._groups[block]
            rival, row = np.divmod(doubtful[-1], x.shape[1])
            found.append(
                (first_row + row, label * (classes - 1) + rival, margins.ravel()[doubtful[-1]], group)
            )
            sums[label] += (above & ~unsure).astype(float) @ x.T
            first_row += x.shape[1]

        row, duel, margin, group = map(np.concatenate, zip(*found, strict=True))
        if len(row) <= self._room:
            group, totals = np.arange(len(row)), problem.rows.columns.take(row, axis=1)
        else:
            group = self._split(np.where(group < 0, duel, group + classes * classes), margin)
            totals = np.array([np.bincount(group, term.take(row)) for term in problem.rows.columns])
            duel, of_pairs = np.empty(totals.shape[1], np.intp), duel
            duel[group] = of_pairs
        self._doubtful = doubtful
        self._groups = np.split(group, np.cumsum([len(each) for each in doubtful[:-1]]))

        merged = np.flatnonzero(sums[..., -1])
        totals, duel = np.hstack([totals, sums.reshape(-1, terms)[merged].T]), np.concatenate([duel, merged])
        counts = totals[-1]  # the last term is 1
        return Pairs(totals / counts, counts * problem.weights[problem.duels.own[duel]], duel, problem.duels)

    def regroup(self) -> None:
        """Lets the next round merge pairs that this one kept apart, because it was far off."""
        self._groups = [np.full_like(group, -1) for group in self._groups]

    def _split(self, group: Ints, margin: Floats) -> Ints:
        """By the side of the hinge and the distance from it. A group that lies on one side stays whole."""
        classes = self._problem.shape[1]
        sides, group = _renumbered(2 * group + (margin > 0))
        is_new = sides // 2 < classes * classes
        straddles = np.r_[False, np.diff(sides // 2) == 0]
        to_split = is_new | straddles | np.r_[straddles[1:], False]
        parts = int(
            np.clip((GROUPS_SHARE * self._room - len(sides)) // (4 * to_split.sum() + 1), 1, MOST_PARTS)
        )
        distance = np.abs(margin)
        mean = np.bincount(group, distance) / np.bincount(group)
        per_distance = np.where(to_split & (mean > 0), parts / (2 * mean), 0)
        part = np.minimum(distance * per_distance[group], parts - 1).astype(np.intp)
        return _renumbered(group * parts + part)[1]


def _renumbered(keys: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with the inverse, with no sorting."""
    used = np.bincount(keys) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[keys]
