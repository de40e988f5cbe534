"""Matching by id, and else by measurements. A label decides nothing, so a mended one is a correction."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.dataset import NO_VALUE
from wingspan.tables.cleaning.ids import common_numbers
from wingspan.tables.collection import Collection
from wingspan.tables.matching.keys import NONE
from wingspan.tables.matching.pairing import Both, Pairing, together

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
    is_guess: Bools  # its id has further rows, and it could as well be one of those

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
    ids, earlier_ids = np.full(len(rows), NO_VALUE), np.full(len(earlier), NO_VALUE)
    has_known_id, is_named = np.zeros(len(rows), np.bool_), np.zeros(len(earlier), np.bool_)
    if rows.spec.id and earlier.spec.id:
        ids, earlier_ids = common_numbers(rows.texts[rows.spec.id], earlier.texts[earlier.spec.id])
        has_known_id = (ids != NO_VALUE) & np.isin(ids, earlier_ids)
        is_named = (earlier_ids != NO_VALUE) & np.isin(earlier_ids, ids)
    if not len(earlier):
        is_same, is_stranger, is_guess = np.zeros((3, len(rows)), np.bool_)
        return Matches(
            np.full(len(rows), NONE), ids, earlier_ids, has_known_id, is_same, is_stranger, is_guess
        )

    pairing = Pairing(rows, earlier)
    by_id = Both(ids.astype(np.uint64), earlier_ids.astype(np.uint64))
    by_categories = together([by_id, *pairing.categories])
    if has_known_id.any():
        cells = together([by_id, pairing.cells])
        for key in (together([cells, pairing.labels]), cells, by_categories, by_id):
            pairing.pair(key, has_known_id, is_named)
    pairing.pair_by_measurements(~has_known_id & rows.is_measured, ~is_named)

    partners = pairing.partners
    is_same = partners != NONE
    is_same[is_same] = pairing.cells.own[is_same] == pairing.cells.earlier[partners[is_same]]
    changed = np.flatnonzero(has_known_id & (partners != NONE) & ~is_same)
    is_stranger, is_guess = np.zeros((2, len(rows)), np.bool_)
    if len(changed):
        is_stranger[changed] = _are_strangers(rows.measurements[changed], earlier, partners[changed])
        _, left = pairing.free(has_known_id, is_named)
        own = by_categories.own[changed]
        is_singled_out = (own == by_categories.earlier[partners[changed]]) & ~np.isin(
            own, by_categories.earlier[left]
        )
        is_guess[changed] = np.isin(ids[changed], earlier_ids[left]) & ~is_singled_out
    return Matches(partners, ids, earlier_ids, has_known_id, is_same, is_stranger, is_guess)


@np.errstate(all="ignore")
def _are_strangers(values: Floats, earlier: Collection, partners: Ints) -> Bools:
    """Whether each row of `values` is too unlike its partner to be a correction, or a second measuring."""
    some = slice(None, None, len(earlier) // SAMPLED_ROWS + 1)
    is_size = ~(earlier.measurements[some] <= 0).any(axis=0)

    def scaled(measurements: Floats) -> Floats:
        return np.where(is_size, np.log(measurements), measurements)

    # From rows of one class that follow each other, whose differences have twice the class's variance.
    classes = earlier.labels.codes[some]
    order = np.argsort(classes + np.random.default_rng(0).random(len(classes)))
    steps = np.diff(scaled(earlier.measurements[some][order]), axis=0)[np.diff(classes[order]) == 0]
    variances = np.ma.masked_invalid(steps).var(axis=0) / 2

    before = earlier.measurements[partners]
    changes = np.ma.masked_invalid(scaled(values) - scaled(before))
    is_kept = np.ma.filled(np.abs(changes) >= 1e-9, False).sum(axis=1) < 2 / 3 * (~np.isnan(before)).sum(
        axis=1
    )
    if len(values) >= FEWEST_STRANGERS:  # a unit that was put right moves all alike
        changes = changes - np.ma.median(changes, axis=0)  # type: ignore[no-untyped-call]
    is_far = (np.square(changes) / variances).mean(axis=1) > REMEASURED
    return np.asarray(np.ma.filled(is_far & ~is_kept, False))
