"""A table's rows put among a version's specimens: added, corrected or withdrawn."""

from dataclasses import dataclass, replace

import numpy as np

from wingspan.arrays import Bools, Ints
from wingspan.dataset import NO_VALUE
from wingspan.tables.cleaning.coordinates import coordinate_positions, gaps_that_count
from wingspan.tables.cleaning.labels import Labels
from wingspan.tables.cleaning.names import header_key
from wingspan.tables.collection import FIRST_ROW, Collection
from wingspan.tables.matching import NONE, Matches, match, recognise
from wingspan.tables.matching.keys import combined, of_numbers, of_texts
from wingspan.tables.precision import precision

SPECIMEN_ROW = "specimen_row"
MOST_SUPERSEDED = 2_000
SAME_NUMBER = 1e-12  # relative: what a conversion of units, or a spreadsheet's fifteen digits, may change
FINGERPRINT_BITS = 48  # which JSON holds exactly


@dataclass(frozen=True)
class Changes:
    """What a table would do to a version's specimens. A row is of at most one of the five kinds."""

    rows: Collection  # the table's, with the cells that a correction leaves out filled in
    earlier: Collection
    matches: Matches
    keys: Labels | None  # the column by which its rows named their specimens
    added: Bools
    replaced: Bools
    relabelled: Bools  # whatever else of it changes
    unchanged: Bools
    withdrawing: Bools
    is_partial: Bools  # it gives only some cells of its specimen
    is_unclear: Bools  # it could mean several of its id's rows, or both corrects and withdraws one
    withdrawn: Bools  # of the earlier rows

    @property
    def corrected(self) -> Bools:
        return self.replaced | self.relabelled

    def applied(self) -> Collection:
        """The earlier rows, each corrected in its place, and then the added ones."""
        order = np.arange(len(self.earlier))
        order[self.matches.partners[self.corrected]] = len(self.earlier) + np.flatnonzero(self.corrected)
        order = np.concatenate([order[~self.withdrawn], len(self.earlier) + np.flatnonzero(self.added)])
        merged = _stacked(self.earlier, self.rows).take(order)
        return replace(merged, row_numbers=np.arange(len(order)) + FIRST_ROW)

    @property
    def is_by_row_number(self) -> bool:
        return self.keys is not None and header_key(self.keys.column) == header_key(SPECIMEN_ROW)

    @property
    def is_used(self) -> Bools:
        return self.added | self.corrected | self.unchanged | self.withdrawing

    def superseded_after(self, before: list[int]) -> list[int]:
        """The fingerprints of the latest rows that were corrected or withdrawn, and have not come back."""
        rows = np.concatenate([self.matches.partners[self.corrected], np.flatnonzero(self.withdrawn)])
        gone = np.array([*before, *fingerprints(self.earlier, rows[-MOST_SUPERSEDED:])], np.int64)
        if len(gone):
            gone = gone[~np.isin(gone, fingerprints(self.rows, np.flatnonzero(self.added | self.corrected)))]
        return list(gone[-MOST_SUPERSEDED:].tolist())


def as_addition(rows: Collection, is_usable: Bools, earlier: Collection, absent: set[str]) -> Changes:
    """A row that is not usable by itself may still correct or withdraw one that is.

    `absent` names the columns that the table lacked. The `id` of `rows` may be SPECIMEN_ROW.
    """
    known = _by_row_number(earlier) if rows.spec.id == SPECIMEN_ROW != earlier.spec.id else earlier
    found = match(rows, known)
    if len(spread := _for_every_row_of_its_id(rows, found)) > len(rows):
        rows, is_usable = rows.take(spread), is_usable[spread]
        found = match(rows, known)
    keys = rows.texts[rows.spec.id] if rows.spec.id else None
    partners = np.where(found.is_renamed, NONE, found.partners)  # the ids say that they are two
    is_sparse, is_remeasured = _compared(rows, earlier, partners)
    is_sparse &= found.has_known_id
    lacks_features = any(feature.name in absent for feature in earlier.spec.features)
    is_partial = is_sparse | ~rows.is_measured | lacks_features
    is_unclear = found.is_guess & is_partial & rows.is_measured
    rows = _completed(rows, earlier, found._replace(partners=partners), is_sparse, absent)

    has_partner, has_label = partners != NONE, ~rows.labels.gaps
    usable = is_usable | (has_partner & has_label & (is_partial | bool(absent)) & _is_complete(rows))
    withdrawing = ~has_label & (has_partner | found.has_known_id)
    is_unclear |= withdrawing & is_remeasured & ~found.is_same
    # The whole rows that an id is sent with are all that it has from now on.
    named = found.ids[(usable | withdrawing) & ~is_partial]
    withdrawn = (found.earlier_ids != NO_VALUE) & np.isin(found.earlier_ids, named)
    withdrawn[partners[has_partner]] = withdrawing[has_partner]

    relabelled, replaced = _differences(rows, earlier, partners)
    return Changes(
        rows=rows,
        earlier=earlier,
        matches=found,
        keys=keys,
        added=usable & ~has_partner,
        replaced=usable & replaced & ~relabelled,
        relabelled=usable & relabelled,
        unchanged=usable & has_partner & ~replaced & ~relabelled,
        withdrawing=withdrawing,
        is_partial=is_partial,
        is_unclear=is_unclear,
        withdrawn=withdrawn,
    )


def as_replacement(rows: Collection, earlier: Collection) -> Changes:
    """Only for its review: the rows themselves become the collection."""
    found, nothing = recognise(rows, earlier), np.zeros(len(rows), np.bool_)
    has_partner, withdrawn = found.partners != NONE, np.ones(len(earlier), np.bool_)
    withdrawn[found.partners[has_partner]] = False
    relabelled = has_partner.copy()
    relabelled[has_partner] = (
        of_texts(rows.labels)[has_partner] != of_texts(earlier.labels)[found.partners[has_partner]]
    )
    return Changes(
        rows=rows,
        earlier=earlier,
        matches=found,
        keys=None,
        added=~has_partner,
        replaced=has_partner & ~found.is_same & ~relabelled,
        relabelled=relabelled,
        unchanged=found.is_same & ~relabelled,
        withdrawing=nothing,
        is_partial=nothing,
        is_unclear=nothing,
        withdrawn=withdrawn,
    )


def fingerprints(collection: Collection, rows: Ints) -> list[int]:
    """Of each row's id, label, categories and measurements."""
    chosen, spec = collection.take(rows), collection.spec
    texts = [chosen.texts[name] for name in (spec.id, spec.label, *spec.category_names) if name]
    keys = combined([*map(of_texts, texts), *map(of_numbers, chosen.measurements.T)])
    return list((keys >> np.uint64(64 - FINGERPRINT_BITS)).tolist())


def _by_row_number(earlier: Collection) -> Collection:
    numbers = Labels(SPECIMEN_ROW, list(map(str, earlier.row_numbers.tolist())), np.arange(len(earlier)))
    return replace(
        earlier, spec=replace(earlier.spec, id=SPECIMEN_ROW), texts=earlier.texts | {SPECIMEN_ROW: numbers}
    )


def _is_complete(rows: Collection) -> Bools:
    """Enough to be trained on."""
    if rows.spec.fills:
        return rows.is_measured
    gaps = [
        *gaps_that_count(rows.measurements, rows.spec.features).T,
        *(rows.texts[name].gaps for name in rows.spec.category_names),
    ]
    return np.asarray(~np.logical_or.reduce(gaps))


def _for_every_row_of_its_id(rows: Collection, found: Matches) -> Ints:
    """A row with no measurement speaks for its whole specimen, so it is repeated for each further row."""
    size = max(found.ids.max(), found.earlier_ids.max()) + 2  # the last is for NO_VALUE
    before, now = (np.bincount(ids % size, minlength=size) for ids in (found.earlier_ids, found.ids))
    is_lone = found.is_guess & ~rows.is_measured & (now[found.ids] == 1)
    return np.arange(len(rows)).repeat(np.where(is_lone, before[found.ids], 1))


def _compared(rows: Collection, earlier: Collection, partners: Ints) -> tuple[Bools, Bools]:
    """Which rows give only what changes: they repeat no stored measurement, and leave some out. And which
    give any measurement anew."""
    paired, (is_sparse, is_remeasured) = partners != NONE, np.zeros((2, len(rows)), np.bool_)
    own, before = rows.measurements[paired], earlier.measurements[partners[paired]]
    repeats = np.isclose(own, before, SAME_NUMBER, 0)
    is_sparse[paired] = ~repeats.any(axis=1) & (np.isnan(own) & ~np.isnan(before)).any(axis=1)
    # A wing that is digitised again lies elsewhere, so the earlier landmarks cannot fill its gaps.
    if coordinates := coordinate_positions(earlier.spec.features):
        is_sparse &= np.isnan(rows.measurements[:, coordinates]).mean(axis=1) > 0.5
    is_remeasured[paired] = (~np.isnan(own) & ~repeats).any(axis=1)
    return is_sparse, is_remeasured


def _completed(
    rows: Collection, earlier: Collection, found: Matches, is_sparse: Bools, absent: set[str]
) -> Collection:
    """What a correction does not say stays as it was. Only in a whole row is an empty cell a gap."""
    spec, partners, is_paired = earlier.spec, found.partners, found.partners != NONE
    # A further row of a known specimen is from where its first one was.
    numbers, firsts = np.unique(found.earlier_ids, return_index=True)
    origins = np.where(is_paired, partners, firsts[numbers.searchsorted(found.ids).clip(max=len(firsts) - 1)])
    has_origin = is_paired | found.has_known_id

    values, is_rounded = rows.values.copy(), found.is_same & ~found.has_known_id
    for feature, own, before in zip(spec.features, values.T, earlier.values.T, strict=False):
        kept = (is_sparse & np.isnan(own)) | (is_paired & (feature.name in absent))
        if is_rounded.any() and precision(own) <= precision(before):  # the stored values are the finer
            kept |= is_rounded & is_paired
        own[kept] = before[partners[kept]]

    def completed(name: str, is_kept: Bools) -> Labels:
        own = rows.texts.get(name) or Labels(name, [""], np.zeros(len(rows), np.intp), [0])
        if name in absent or name not in rows.texts or name == spec.id:
            is_kept = found.has_known_id | own.gaps
        else:
            is_kept = is_kept & own.gaps
        both = earlier.texts[name].followed_by(own)
        codes = np.where(has_origin & is_kept, both.codes[origins], both.codes[len(earlier) :])
        return replace(both, codes=codes, literal=own.literal)

    texts = {name: completed(name, is_sparse) for name in earlier.texts}
    # With no label and nothing else to say, a row withdraws its specimen.
    says_more = _differences(replace(rows, spec=spec, values=values, texts=texts), earlier, partners)[1]
    is_undetermined = rows.labels.rows_with(rows.labels.undetermined)
    texts[str(spec.label)] = completed(str(spec.label), is_sparse & says_more & ~is_undetermined)
    return replace(rows, spec=spec, values=values, texts=texts)


def _differences(rows: Collection, earlier: Collection, partners: Ints) -> tuple[Bools, Bools]:
    """Which rows differ from their partners in the label, and which in anything else."""
    paired = np.flatnonzero(partners != NONE)
    own, before = rows.take(paired), earlier.take(partners[paired])
    differs = {name: of_texts(own.texts[name]) != of_texts(each) for name, each in before.texts.items()}
    same_numbers = np.isclose(own.measurements, before.measurements, SAME_NUMBER, 0, equal_nan=True)
    relabelled, replaced = np.zeros((2, len(rows)), np.bool_)
    relabelled[paired] = differs.pop(str(earlier.spec.label))
    replaced[paired] = np.logical_or.reduce([~same_numbers.all(axis=1), *differs.values()])
    return relabelled, replaced


def _stacked(earlier: Collection, rows: Collection) -> Collection:
    return Collection(
        earlier.spec,
        np.vstack([earlier.values, rows.values]),
        {name: each.followed_by(rows.texts[name]) for name, each in earlier.texts.items()},
        np.concatenate([earlier.row_numbers, rows.row_numbers]),
    )
