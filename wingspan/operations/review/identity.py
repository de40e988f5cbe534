"""Findings on which specimens a table's rows are."""

from collections.abc import Iterator, Sequence

import numpy as np

from wingspan.arrays import Bools
from wingspan.dataset import NO_VALUE
from wingspan.errors import listing, quote
from wingspan.operations.review.findings import about
from wingspan.schemas.review import Finding
from wingspan.schemas.version import StoredVersion
from wingspan.tables.cleaning.ids import SEVERAL_LABELS, with_several_labels
from wingspan.tables.matching.keys import NONE, of_texts
from wingspan.tables.merging import Changes, fingerprints

FEW, MANY = 3, 5  # rows: fewer may be meant one by one


def on_addition(changes: Changes, superseded: Sequence[int]) -> Iterator[Finding]:
    rows, found = changes.rows, changes.matches
    if found.is_stranger.any():
        # A specimen or two may be measured anew. In a week of new ones, more are a slip of numbering.
        strangers = found.is_stranger.sum()
        stops = found.ids_start_again or (found.is_stranger & changes.relabelled).sum() >= 2
        stops = stops or (strangers >= FEW and changes.added.sum() > strangers)
        yield about(
            "ids_start_again",
            stops,
            rows.row_numbers[found.is_stranger],
            "Known ids come with the measurements of other specimens, which would take the place of the "
            "stored ones: {rows}. If the ids start again each year, put the year before each new one.",
        )
    if (unclear := changes.is_unclear & ~(found.is_stranger & found.ids_start_again)).any():
        yield about(
            "unclear_correction",
            True,
            rows.row_numbers[unclear],
            "It is not clear what is meant by {rows}. To withdraw a specimen, leave its measurements as they "
            "are or empty. To correct one, give its label or leave out that column. To correct one of "
            "several rows that share an id, send all of them.",
        )
    if (renamed := found.is_renamed & changes.added).any():
        yield about(
            "ids_changed",
            renamed.sum() >= MANY,
            rows.row_numbers[renamed],
            "New ids come with the very measurements of stored specimens, which would count twice: {rows}. "
            "If they are the same specimens, give them the ids that they had.",
        )
    yield from _on_unknown_ids(changes)
    yield from _on_rows_not_sent(changes)
    yield from _on_undoing(changes, superseded)
    if (
        changes.unchanged.any()
        and not (changes.added | changes.corrected).any()
        and not changes.withdrawn.any()
    ):
        yield Finding(
            kind="nothing_new",
            stops=not found.has_known_id.any(),  # by its id, a row is sent to be stored as it is
            detail="Every one of these rows is among the version's specimens already, so nothing was added.",
        )


def on_row_numbers(changes: Changes, parent: StoredVersion, sha256: str) -> Iterator[Finding]:
    """A withdrawal renumbers the rows below it, so the same file again would mean other specimens."""
    if changes.is_by_row_number and sha256 == parent.data.sha256 and changes.withdrawn.any():
        yield Finding(
            kind="nothing_new",
            stops=True,
            detail=f"Version {parent.version} was made by this very file, and its specimen_row numbers now "
            "name other specimens.",
        )


def on_shared_ids(changes: Changes) -> Iterator[Finding]:
    if not changes.rows.spec.id or not (is_used := changes.is_used & ~changes.withdrawing).any():
        return
    used = changes.rows.take(np.flatnonzero(is_used))
    if (shared := with_several_labels(used.texts[changes.rows.spec.id], of_texts(used.labels))).any():
        yield about("id_of_several_classes", False, used.row_numbers[shared], SEVERAL_LABELS)


def _unknown_ids(changes: Changes) -> Bools:
    """The rows that can only be a withdrawal or a correction, of a specimen that is not there."""
    is_idle = changes.rows.labels.gaps | ~changes.rows.is_measured
    return np.asarray(is_idle & (changes.matches.ids != NO_VALUE) & ~changes.matches.is_known)


def _on_unknown_ids(changes: Changes) -> Iterator[Finding]:
    if changes.keys and len(rows := np.flatnonzero(_unknown_ids(changes))):
        named = listing((quote(changes.keys.text_at(row), 30) for row in rows.tolist()), len(rows), 5)
        yield about(
            "unknown_ids",
            False,
            changes.rows.row_numbers[rows],
            "There is no specimen {named} to withdraw or correct, so {rows} changed nothing. Check the ids, "
            "unless these are yet to be labelled or measured.",
            named=named,
        )


def _on_rows_not_sent(changes: Changes) -> Iterator[Finding]:
    """With no id, a row that was mended too much looks like a new specimen."""
    found = changes.matches
    is_left = (found.earlier_ids == NO_VALUE) & ~changes.withdrawn
    is_left[found.partners[found.partners != NONE]] = False
    if changes.added.any() and is_left.any() and 2 * changes.unchanged.sum() >= len(changes.earlier):
        yield about(
            "not_sent_again",
            False,
            changes.earlier.row_numbers[is_left],
            "The table has most of the stored specimens, but not {rows} of their download. Those stay. If "
            "they were mended into some of the added rows, withdraw them by their specimen_row.",
        )


def _on_undoing(changes: Changes, superseded: Sequence[int]) -> Iterator[Finding]:
    # With no id, a new row may be like a superseded one by chance, unless the table repeats others too.
    may_return = changes.added & ((changes.matches.ids != NO_VALUE) | changes.unchanged.any())
    rows = np.flatnonzero((changes.corrected | may_return) & ~changes.is_partial)
    if not (superseded and len(rows)):
        return
    rows = rows[np.isin(fingerprints(changes.rows, rows), superseded)]
    if len(rows):
        yield about(
            "undoes_correction",
            changes.unchanged.any() or len(rows) >= MANY,
            changes.rows.row_numbers[rows],
            "A correction or a withdrawal would be undone by {rows}. Is this an older file? Make the same "
            "change in it, or send only what is new.",
        )
