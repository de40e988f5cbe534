"""Pairing a table's rows with earlier ones, each at most once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.tables.collection import Collection
from wingspan.tables.matching import chance
from wingspan.tables.matching.keys import (
    NONE,
    Keys,
    combined,
    count_shared,
    of_numbers,
    of_texts,
    pair,
)
from wingspan.tables.precision import at_common_precision

MOSTLY = 0.8  # of either table: with so many paired, it is being sent again
# Rows that differ in one column are looked into if there are so many, and such a share of those left.
FEWEST_MENDED, MENDED_SHARE = 3, 0.3


class Both(NamedTuple):
    """The keys of one column, or of several, in each table."""

    own: Keys
    earlier: Keys


def together(columns: Sequence[Both]) -> Both:
    return Both(*map(combined, zip(*columns, strict=True)))


def _salted(column: Both, number: int) -> Both:
    """So that the same value in two columns has two keys."""
    return Both(*(combined([np.array([number + 1], np.uint64), keys]) for keys in column))


class Pairing:
    def __init__(self, rows: Collection, earlier: Collection) -> None:
        def texts(name: str) -> Both:
            return Both(of_texts(rows.texts[name]), of_texts(earlier.texts[name]))

        measured = zip(
            rows.measurements.T, earlier.measurements.T, rows.precisions, earlier.precisions, strict=True
        )
        self._features = [Both(*map(of_numbers, at_common_precision(*both))) for both in measured]
        self._has_value = ~np.isnan(rows.measurements.T)
        self.categories = list(map(texts, rows.spec.category_names))
        self.cells = together([*self._features, *self.categories])
        self.labels = Both(of_texts(rows.labels), of_texts(earlier.labels))
        self.partners = np.full(len(rows), NONE)

    def pair(self, key: Both, among: Bools, earlier_among: Bools) -> Ints:
        """Pairs those that are still free and have one key. Gives the rows that found a partner."""
        rows, earlier = self.free(among, earlier_among)
        if not (len(rows) and len(earlier)):
            return rows[:0]
        found = pair(key.own[rows], key.earlier[earlier])
        self.partners[rows[found != NONE]] = earlier[found[found != NONE]]
        return np.asarray(rows[found != NONE])

    def free(self, among: Bools, earlier_among: Bools) -> tuple[Ints, Ints]:
        earlier_free = earlier_among.copy()
        earlier_free[self.partners[self.partners != NONE]] = False
        return np.flatnonzero(among & (self.partners == NONE)), np.flatnonzero(earlier_free)

    def pair_by_measurements(self, among: Bools, earlier_among: Bools) -> None:
        if not (among.any() and earlier_among.any()):
            return
        if count_shared(self.cells.own, self.cells.earlier):
            self._pair_the_same(among, earlier_among, is_sure=self._pair_in_order(among, earlier_among))
        is_sent_again = np.mean(self.partners[among] != NONE) >= MOSTLY * min(
            1, earlier_among.sum() / among.sum()
        )
        if (self.partners[among] != NONE).any():
            self._pair_by_place(among, earlier_among)
        self._pair_but_for_one_column(among, earlier_among, 1 if is_sent_again else FEWEST_MENDED)

    def _pair_in_order(self, among: Bools, earlier_among: Bools) -> bool:
        """A sheet that starts or ends as the earlier rows do is those rows, however coarse they are."""
        rows, earlier = self.free(among, earlier_among)
        count = min(len(rows), len(earlier))
        for part in (slice(count), slice(-count, None)):
            own, others = rows[part], earlier[part]
            is_same = self.cells.own[own] == self.cells.earlier[others]
            if is_same.mean() >= MOSTLY and chance.are_in_step(self.cells.earlier[others], is_same):
                self.partners[own[is_same]] = others[is_same]
                return True
        return False

    def _pair_the_same(self, among: Bools, earlier_among: Bools, is_sure: bool) -> None:
        same = self.pair(together([self.cells, self.labels]), among, earlier_among)
        relabelled = self.pair(self.cells, among, earlier_among)
        if is_sure or not (found := len(same) + len(relabelled)):
            return
        keys, earlier_keys = self.cells.own[among], self.cells.earlier[earlier_among]
        rates = np.maximum(
            self._rates(range(len(self._features))), chance.rate_among_own(keys, len(earlier_keys))
        )
        others = among.copy()
        others[same] = False
        if not (
            chance.is_beyond_chance(found, rates[among]) or chance.are_one_table(found, keys, earlier_keys)
        ):
            self.partners[among] = NONE
        elif found < MOSTLY * min(len(keys), len(earlier_keys)) and not chance.is_beyond_chance(
            len(relabelled), rates[others]
        ):
            self.partners[relabelled] = NONE

    def _pair_by_place(self, among: Bools, earlier_among: Bools) -> None:
        """A row that stands where an earlier one stood, and has at least half of its measurements."""
        paired, (rows, earlier) = np.flatnonzero(self.partners != NONE), self.free(among, earlier_among)
        after = paired.searchsorted(rows)
        by_last, by_next = (
            self.partners[neighbours] + rows - neighbours
            for neighbours in (paired[np.maximum(after - 1, 0)], paired[np.minimum(after, len(paired) - 1)])
        )
        is_open = (by_last == by_next) & np.isin(by_last, earlier)
        rows, others, after = rows[is_open], by_last[is_open], after[is_open]
        agree = np.array([each.own[rows] == each.earlier[others] for each in self._features])
        is_mended = (agree & self._has_value[:, rows]).any(axis=0) & (2 * agree.sum(axis=0) >= len(agree))
        # Past the last paired row, new specimens may stand in the place of some that were not sent.
        for is_at_an_end in (after == 0, after == len(paired)):
            is_mended[is_at_an_end] &= (
                self.labels.own[rows[is_at_an_end]] == self.labels.earlier[others[is_at_an_end]]
            )
            is_mended[is_at_an_end] &= 2 * is_mended[is_at_an_end].sum() > is_at_an_end.sum()
        taken, first = np.unique(others[is_mended], return_index=True)
        self.partners[rows[is_mended][first]] = taken

    def _pair_but_for_one_column(self, among: Bools, earlier_among: Bools, fewest: int) -> None:
        """Wherever they stand, if far more of the rows that are left agree so than chance would have it."""
        if min(map(len, self.free(among, earlier_among))) < fewest:
            return
        # A sum, so that a column is left out by one subtraction.
        salted = [_salted(each, at) for at, each in enumerate(self._features)]
        summed = [*salted, together([*self.categories, self.labels])]
        whole = Both(*(np.sum(keys, axis=0) for keys in zip(*summed, strict=True)))
        values = self._has_value.sum(axis=0)
        for at, column in enumerate(salted if len(salted) > 1 else ()):
            has_another = among & (values > self._has_value[at])
            rows, earlier = self.free(has_another, earlier_among)
            key = Both(whole.own - column.own, whole.earlier - column.earlier)
            needed = max(fewest, MENDED_SHARE * min(len(rows), len(earlier)))
            if not len(earlier) or count_shared(key.own[rows], key.earlier[earlier]) < needed:
                continue
            found = self.pair(key, has_another, earlier_among)
            is_mended = len(found) >= needed
            if is_mended:
                rates = self._rates([other for other in range(len(salted)) if other != at])[rows]
                # Few of the earlier rows may be left to coincide with, and each column is another try.
                rates = 1 - (1 - rates) ** (len(salted) * len(earlier) / len(earlier_among))
                is_mended = chance.is_beyond_chance(len(found), rates)
            if not is_mended:
                self.partners[found] = NONE

    def _rates(self, features: Sequence[int]) -> Floats:
        """For each row, the chance that a new specimen has an earlier one's categories and these features."""
        columns = [each.earlier for each in (*(self._features[at] for at in features), *self.categories)]
        has_value = np.vstack(
            [self._has_value[features], np.ones((len(self.categories), len(self.partners)))]
        )
        return chance.coincidence_rates(columns, self.labels.earlier, self.labels.own, has_value > 0)
