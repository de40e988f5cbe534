"""Matching by id, and else by measurements. A label decides nothing, so a mended one is a correction."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.dataset import NO_VALUE
from wingspan.tables.cleaning.ids import common_numbers
from wingspan.tables.collection import Collection
from wingspan.tables.matching import chance
from wingspan.tables.matching.keys import (
    NONE,
    Keys,
    at_common_precision,
    combined,
    of_numbers,
    of_texts,
    pair,
)

MOSTLY = 0.8  # of either table: with so many matched, the rest may be mended rows
FEW_LEFT = 3
# A specimen that is measured again moves by less than this many variances of its class. Two differ by 2.
REMEASURED = 0.3
FEWEST_STRANGERS = 5
SAMPLED_ROWS = 5_000


class Matches(NamedTuple):
    partners: Ints  # for each row, the earlier one that it is, or NONE
    ids: Ints  # for each row a number, shared with `earlier_ids`. NO_VALUE where it has no id.
    earlier_ids: Ints
    has_known_id: Bools  # such a row has no partner if its specimen now has more rows than before
    is_same: Bools  # it has its partner's measurements and categories, within rounding
    is_stranger: Bools  # it has its partner's id, and is measured like another specimen

    @property
    def is_known(self) -> Bools:
        return np.asarray((self.partners != NONE) | self.has_known_id)

    @property
    def is_renamed(self) -> Bools:
        """It has its partner's measurements, but each has an id of its own."""
        both_have_one = (self.ids != NO_VALUE) & (
            np.append(self.earlier_ids, NO_VALUE)[self.partners] != NO_VALUE
        )
        return np.asarray((self.partners != NONE) & ~self.has_known_id & both_have_one)

    @property
    def ids_start_again(self) -> bool:
        strangers = np.count_nonzero(self.is_stranger)
        return bool(strangers >= max(FEWEST_STRANGERS, np.count_nonzero(self.has_known_id) / 2))


def recognise(rows: Collection, earlier: Collection) -> Matches:
    """As `match`, but ids that have started again name no earlier specimen."""
    found = match(rows, earlier)
    return match(replace(rows, spec=replace(rows.spec, id=None)), earlier) if found.ids_start_again else found


def match(rows: Collection, earlier: Collection) -> Matches:
    """Both have one version's features and categories, and are `spelt_as` it."""
    pairing = _Pairing(rows, earlier)
    ids, earlier_ids = np.full(len(rows), NO_VALUE), np.full(len(earlier), NO_VALUE)
    if rows.spec.id and earlier.spec.id:
        ids, earlier_ids = common_numbers(rows.texts[rows.spec.id], earlier.texts[earlier.spec.id])
    has_known_id = (ids != NO_VALUE) & np.isin(ids, earlier_ids)
    is_named = (earlier_ids != NO_VALUE) & np.isin(earlier_ids, ids)

    by_id = _Both(ids.astype(np.uint64), earlier_ids.astype(np.uint64))
    for columns in ([by_id, pairing.cells, pairing.labels], [by_id, pairing.cells], [by_id]):
        pairing.pair(columns, has_known_id, is_named)
    pairing.pair_by_measurements(~has_known_id & rows.is_measured, ~is_named)

    partners = pairing.partners
    is_same = partners != NONE
    is_same[is_same] = pairing.cells.own[is_same] == pairing.cells.earlier[partners[is_same]]
    changed = np.flatnonzero(has_known_id & (partners != NONE) & ~is_same & rows.is_measured)
    is_stranger = np.zeros(len(rows), np.bool_)
    is_stranger[changed] = _are_strangers(rows.measurements[changed], earlier, partners[changed])
    return Matches(partners, ids, earlier_ids, has_known_id, is_same, is_stranger)


class _Both(NamedTuple):
    """The keys of one column, or of several, in each table."""

    own: Keys
    earlier: Keys


class _Pairing:
    def __init__(self, rows: Collection, earlier: Collection) -> None:
        def texts(name: str) -> _Both:
            return _Both(of_texts(rows.texts[name]), of_texts(earlier.texts[name]))

        measured = zip(rows.measurements.T, earlier.measurements.T, strict=True)
        self._features = [_Both(*map(of_numbers, at_common_precision(*both))) for both in measured]
        self._columns = [*self._features, *map(texts, rows.spec.category_names)]
        self._has_value = ~np.isnan(rows.measurements.T)
        self.cells = _Both(*map(combined, zip(*self._columns, strict=True)))
        self.labels = _Both(of_texts(rows.labels), of_texts(earlier.labels))
        self.partners = np.full(len(rows), NONE)

    def pair(self, columns: list[_Both], among: Bools, earlier_among: Bools) -> Ints:
        """Pairs those that are still free and agree in `columns`. Gives the rows that found a partner."""
        rows, earlier = self._free(among, earlier_among)
        if not (len(rows) and len(earlier)):
            return rows[:0]
        keys = combined(column.own[rows] for column in columns)
        found = pair(keys, combined(column.earlier[earlier] for column in columns))
        self.partners[rows[found != NONE]] = earlier[found[found != NONE]]
        return np.asarray(rows[found != NONE])

    def pair_by_measurements(self, among: Bools, earlier_among: Bools) -> None:
        same = self.pair([self.cells, self.labels], among, earlier_among)
        relabelled = self.pair([self.cells], among, earlier_among)
        if not (found := len(same) + len(relabelled)):
            return
        has_value = np.vstack(
            [self._has_value, np.ones((len(self._columns) - len(self._features), len(among)))]
        )
        columns = [column.earlier for column in self._columns]
        rates = chance.coincidence_rates(columns, self.labels.earlier, self.labels.own, has_value > 0)
        keys, earlier_keys = self.cells.own[among], self.cells.earlier[earlier_among]
        rates = np.maximum(rates, chance.rate_among_own(keys, len(earlier_keys)))
        if not (
            chance.is_beyond_chance(found, rates[among]) or chance.are_one_table(found, keys, earlier_keys)
        ):
            self.partners[among] = NONE
        elif found >= MOSTLY * min(len(keys), len(earlier_keys)):
            self._pair_mended(among, earlier_among)
        elif not chance.is_beyond_chance(
            len(relabelled), np.delete(rates * among, same)[np.delete(among, same)]
        ):
            self.partners[relabelled] = NONE

    def _pair_mended(self, among: Bools, earlier_among: Bools) -> None:
        """A row that stands where an earlier one stood, and has at least half of its cells."""
        paired = np.flatnonzero(self.partners != NONE)
        rows, earlier = self._free(among, earlier_among)
        after = paired.searchsorted(rows)
        by_last, by_next = (
            self.partners[neighbours] + rows - neighbours
            for neighbours in (paired[np.maximum(after - 1, 0)], paired[np.minimum(after, len(paired) - 1)])
        )
        is_between = (after > 0) & (after < len(paired))
        is_at_an_end = (by_last < FEW_LEFT) | (by_last >= len(earlier_among) - FEW_LEFT)
        guesses = [np.where((by_last == by_next) & (is_between | is_at_an_end), by_last, NONE)]
        if len(earlier) <= FEW_LEFT:  # then a sheet that was sorted anew will do
            guesses += [np.full(len(rows), each) for each in earlier]
        for guess in guesses:
            is_open = (self.partners[rows] == NONE) & np.isin(guess, self._free(among, earlier_among)[1])
            own, others = rows[is_open], guess[is_open]
            agree = np.array(
                [each.own[own] == each.earlier[others] for each in (*self._columns, self.labels)]
            )
            shares_a_value = (agree[: len(self._features)] & self._has_value[:, own]).any(axis=0)
            is_mended = shares_a_value & (2 * agree.sum(axis=0) >= len(agree))
            taken, first = np.unique(others[is_mended], return_index=True)
            self.partners[own[is_mended][first]] = taken

    def _free(self, among: Bools, earlier_among: Bools) -> tuple[Ints, Ints]:
        earlier_free = earlier_among.copy()
        earlier_free[self.partners[self.partners != NONE]] = False
        return np.flatnonzero(among & (self.partners == NONE)), np.flatnonzero(earlier_free)


@np.errstate(all="ignore")
def _are_strangers(values: Floats, earlier: Collection, partners: Ints) -> Bools:
    """Whether each row of `values` is too unlike its partner to be a correction, or a second measuring."""
    if not len(values):
        return np.zeros(0, np.bool_)
    some = slice(None, None, len(earlier) // SAMPLED_ROWS + 1)
    is_size = ~(earlier.measurements[some] <= 0).any(axis=0)

    def scaled(measurements: Floats) -> Floats:
        return np.where(is_size, np.log(measurements), measurements)

    # From rows of one class that follow each other, whose differences have twice the class's variance.
    classes = earlier.labels.codes[some]
    order = np.argsort(classes + np.random.default_rng(0).random(len(classes)))
    steps = np.diff(scaled(earlier.measurements[some][order]), axis=0)[np.diff(classes[order]) == 0]
    variances = np.ma.masked_invalid(steps).var(axis=0) / 2

    changes = np.ma.masked_invalid(scaled(values) - scaled(earlier.measurements[partners]))
    is_kept = (np.abs(changes) < 1e-9).mean(axis=1) > 1 / 3
    if len(values) >= FEWEST_STRANGERS:  # a unit that was put right moves all alike
        changes = changes - np.ma.median(changes, axis=0)  # type: ignore[no-untyped-call]
    is_far = (np.square(changes) / variances).mean(axis=1) > REMEASURED
    return np.asarray(np.ma.filled(is_far & ~is_kept, False))
