"""The small problem that stands in for the whole one near some theta.

Pairs clearly below the hinge are dropped, and others are merged into mean rows. Neither can raise the loss of
any theta, and merging loses nothing at a theta for which the merged pairs all lie on one side. Pairs clearly
above the hinge make one mean row for each class pair. Those in doubt stay themselves or, where they crowd,
make groups that are split along the hinge each round. They crowd where rows repeat, and where a rare class is
given up, which puts all of a common class right on the hinge.
"""

from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.svm.solvers.constraints import Constraints
from wingspan.svm.solvers.problem import Problem

GROUPS_SHARE = 0.15  # of the room, which groups start with, since splitting adds to them
MOST_PARTS = 32  # that a group is split into, on each side of the hinge
UNGROUPED = -1


class _Doubtful(NamedTuple):
    """The pairs that are in doubt. Each array has an entry for each of them."""

    row: Ints
    class_pair: Ints
    margin: Floats
    group: Ints  # as of the round before, or UNGROUPED


class WorkingSet:
    def __init__(self, problem: Problem, band: float, room: int) -> None:
        """A pair within `band` of the hinge is in doubt. There is `room` for so many to stay themselves."""
        self._problem, self._band, self._room = problem, band, room
        # For each block of rows: the positions among its margins that were in doubt, and the group of each.
        self._positions: list[Ints] = []
        self._groups: list[Ints] = []

    def around(self, theta: Floats, previous: Floats) -> Constraints:
        """A pair that has changed sides since `previous` is in doubt too, and once in doubt it stays so."""
        problem = self._problem
        doubtful, sums_above = self._scan(theta, previous)
        group, sums, class_pair = self._merge(doubtful)
        self._groups = np.split(group, np.cumsum([len(each) for each in self._positions[:-1]]))

        has_rows_above = np.flatnonzero(sums_above[-1])
        sums = np.hstack([sums, sums_above[:, has_rows_above]])
        class_pair = np.concatenate([class_pair, has_rows_above])
        counts = sums[-1]  # the last term is 1
        costs = counts * problem.weights[problem.class_pairs.own[class_pair]]
        return Constraints(sums / counts, costs, class_pair, problem.class_pairs)

    def regroup(self) -> None:
        """Lets the next round merge pairs that this one kept apart, because it was far off."""
        self._groups = [np.full_like(group, UNGROUPED) for group in self._groups]

    def _scan(self, theta: Floats, previous: Floats) -> tuple[_Doubtful, Floats]:
        """The pairs in doubt, and the (terms, class pairs) sums of the rows clearly above the hinge."""
        terms, classes = self._problem.shape
        sums_above = np.zeros((classes, classes - 1, terms))
        previous_margins = self._problem.margins(previous)
        is_first_round = not self._positions
        all_positions: list[Ints] = []
        found, first_row = [], 0
        for block, (label, x, margins) in enumerate(self._problem.margins(theta)):
            in_doubt = self._near_the_hinge(margins, label)
            if not is_first_round:
                _, _, before = next(previous_margins)
                in_doubt |= (margins > 0) != (before > 0)
                in_doubt.ravel()[self._positions[block]] = True
            positions = np.flatnonzero(in_doubt)
            group = np.full(len(positions), UNGROUPED)
            if not is_first_round:
                group[positions.searchsorted(self._positions[block])] = self._groups[block]

            rival, row = np.divmod(positions, x.shape[1])
            class_pair = label * (classes - 1) + rival
            found.append(_Doubtful(first_row + row, class_pair, margins.ravel()[positions], group))
            sums_above[label] += ((margins > 0) & ~in_doubt).astype(float) @ x.T
            all_positions.append(positions)
            first_row += x.shape[1]
        self._positions = all_positions
        doubtful = _Doubtful(*(np.concatenate(arrays) for arrays in zip(*found, strict=True)))
        return doubtful, sums_above.reshape(-1, terms).T

    def _near_the_hinge(self, margins: Floats, label: int) -> Bools:
        near: Bools = (margins > -self._band) & (margins < self._band)
        # A pair against each neighbouring class ties all biases together, so that none can drift away.
        near[max(label - 1, 0) : label + 1, 0] = True
        return near

    def _merge(self, doubtful: _Doubtful) -> tuple[Ints, Floats, Ints]:
        """Each pair's group, the (terms, groups) sums of the groups' rows, and each group's class pair."""
        columns, classes = self._problem.rows.columns, self._problem.shape[1]
        if len(doubtful.row) <= self._room:
            return np.arange(len(doubtful.row)), columns.take(doubtful.row, axis=1), doubtful.class_pair
        # Pairs that are new to doubt start in one group for each class pair. Older groups are numbered after.
        keys = np.where(doubtful.group == UNGROUPED, doubtful.class_pair, doubtful.group + classes * classes)
        group = self._split(keys, doubtful.margin)
        sums = np.array([np.bincount(group, term.take(doubtful.row)) for term in columns], float)
        class_pair = np.empty(sums.shape[1], np.intp)
        class_pair[group] = doubtful.class_pair
        return group, sums, class_pair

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
