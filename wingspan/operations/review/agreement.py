"""Findings on whether the earlier version finds a table's new rows plausible."""

from collections.abc import Iterator

import numpy as np

from wingspan import svm
from wingspan.arrays import Bools
from wingspan.operations.review.findings import about
from wingspan.operations.review.judged import FEW_ROWS, NOT_KNOWN, Judged, judge
from wingspan.operations.review.labels import on_labels
from wingspan.operations.review.spellings import on_new_classes, on_new_values
from wingspan.operations.shift import find_shift, largest_factor
from wingspan.schemas.catch import Shift
from wingspan.schemas.review import Finding
from wingspan.schemas.version import StoredVersion
from wingspan.tables.merging import Changes

PROVEN = ("unit", "swap")  # causes of a shift whose undoing leaves sound rows
SOURCE_FACTOR = 4.0  # by which the specimens of a new source may truly differ
UNFAMILIAR_SHARE, FEWEST_UNFAMILIAR = 0.4, 3
SLIPPED_SHARE = 0.05  # fewer are typing errors, which a model outweighs


@np.errstate(all="ignore")
def on_agreement(changes: Changes, version: StoredVersion) -> list[Finding]:
    model, findings = svm.Classifier.load(version), list[Finding]()
    is_remeasured = (changes.replaced | (changes.relabelled & ~changes.is_partial)) & ~changes.matches.is_same
    if measured := judge(changes.rows, changes.added | is_remeasured, version, model):
        added = judge(changes.rows, changes.added, version, model) if is_remeasured.any() else measured
        findings += _on_cause(measured, added and on_labels(added, version), version, model)
        findings += on_new_values(measured, version)
        if added:
            findings += on_new_classes(added, version)
    relabelled = judge(changes.rows, changes.relabelled, version, model)
    if relabelled and (finding := on_labels(relabelled, version)):
        findings.append(finding)
    return findings


def _on_cause(
    judged: Judged, of_labels: Finding | None, version: StoredVersion, model: svm.Classifier
) -> Iterator[Finding]:
    """Wrong measurements make the labels look wrong, and the reverse. Only the likelier cause is named."""
    is_judged, numbers = judged.labels != NOT_KNOWN, judged.rows.row_numbers  # a new species is strange
    unfamiliar, are_many = judged.prediction.unfamiliar & is_judged, _many_are_unfamiliar(judged, model)
    shift = _shift(judged, of_labels, version, model) if is_judged.sum() >= FEW_ROWS or are_many else None
    shifted = is_judged
    if not (shift and shift.cause in PROVEN) and (of_some := _slip_in(judged, unfamiliar, version, model)):
        shift, shifted = of_some, unfamiliar
    if shift:
        yield about(
            "shift",
            _is_slip(shift, bool(judged.excuse)) or are_many,
            numbers[shifted],
            "{shift}{excuse} It shows in {rows}. Mend the column, or state its unit in its name.",
            shift=shift.detail,
            excuse=judged.excuse,
        )
    if unfamiliar.any():
        yield about(
            "unfamiliar_rows",
            are_many,
            numbers[unfamiliar],
            "Unlike any stored specimen, though of a known class: {rows}. Check the units, and which value "
            "is in which column.{excuse}",
            excuse=judged.excuse,
        )
    is_explained = are_many or (shift and shift.cause in PROVEN)
    if of_labels and (of_labels.kind == "labels_moved" or not is_explained):
        yield of_labels


def _shift(
    judged: Judged, of_labels: Finding | None, version: StoredVersion, model: svm.Classifier
) -> Shift | None:
    """Labels make the test keener, but a shift that shows only through doubtful ones is their fault."""
    is_judged = judged.labels != NOT_KNOWN
    values = judged.values[is_judged]
    shift = find_shift(model, version.features, values, judged.labels[is_judged])
    if shift and of_labels and shift.cause not in PROVEN and (of_labels.stops or shift.cause == "bias"):
        return find_shift(model, version.features, values)
    return shift


def _slip_in(judged: Judged, some: Bools, version: StoredVersion, model: svm.Classifier) -> Shift | None:
    """A unit or a swap in only these rows, as where one sheet was pasted below another."""
    if some.sum() < max(FEWEST_UNFAMILIAR, SLIPPED_SHARE * len(some)):
        return None
    shift = find_shift(model, version.features, judged.values[some], judged.labels[some])
    return shift if shift and shift.cause in PROVEN else None


def _many_are_unfamiliar(judged: Judged, model: svm.Classifier) -> bool:
    tells = judged.labels != NOT_KNOWN
    if model.mixture:  # Of a class that has only a few specimens, the next may well be unlike them.
        tells &= np.bincount(model.mixture.classes, model.mixture.rows)[judged.labels] >= FEW_ROWS
    unfamiliar = judged.prediction.unfamiliar[tells].sum()
    return bool(unfamiliar >= max(FEWEST_UNFAMILIAR, UNFAMILIAR_SHARE * tells.sum()))


def _is_slip(shift: Shift, is_from_new_source: bool) -> bool:
    """A small shift may be true of the specimens."""
    if shift.cause == "other" and is_from_new_source:
        return largest_factor(shift) >= SOURCE_FACTOR
    return shift.cause != "bias"
