"""Findings on whether the earlier version finds a table's new rows plausible."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wingspan import svm
from wingspan.errors import quote
from wingspan.operations.review.findings import about
from wingspan.operations.review.judged import NOT_KNOWN, Judged, judge
from wingspan.operations.review.labels import on_labels
from wingspan.operations.shift import find_shift, largest_factor
from wingspan.schemas.catch import Shift
from wingspan.schemas.review import Finding
from wingspan.schemas.version import StoredVersion
from wingspan.tables.cleaning.classes import slips_among
from wingspan.tables.cleaning.labels import spelling_key
from wingspan.tables.merging import Changes

FEW_ROWS = 5
SOURCE_FACTOR = 4.0  # by which the specimens of a new source may truly differ
UNFAMILIAR_SHARE, FEWEST_UNFAMILIAR = 0.4, 3


@np.errstate(all="ignore")
def on_agreement(changes: Changes, version: StoredVersion) -> Iterator[Finding]:
    model = svm.Classifier.load(version)
    is_remeasured = (changes.replaced | (changes.relabelled & ~changes.is_partial)) & ~changes.matches.is_same
    if measured := judge(changes.rows, changes.added | is_remeasured, version, model):
        added = judge(changes.rows, changes.added, version, model) if is_remeasured.any() else measured
        yield from _on_cause(measured, added and on_labels(added, version), version, model)
        yield from _on_values(measured, version)
        if added:
            yield from _on_spellings(added, version)
    relabelled = judge(changes.rows, changes.relabelled, version, model)
    if relabelled and (finding := on_labels(relabelled, version)):
        yield finding


def _on_cause(
    judged: Judged, of_labels: Finding | None, version: StoredVersion, model: svm.Classifier
) -> Iterator[Finding]:
    """Wrong measurements make the labels look wrong, and the reverse. Only the likelier cause is named."""
    is_judged = judged.labels != NOT_KNOWN  # a new species is strange
    values, numbers = judged.values[is_judged], judged.rows.row_numbers
    shift = None
    if len(values) >= FEWEST_UNFAMILIAR:
        shift = find_shift(model, version.features, values, judged.labels[is_judged])
    is_mendable = shift is not None and shift.cause in ("unit", "swap")
    if shift and of_labels and not is_mendable and (of_labels.stops or shift.cause == "bias"):
        shift = find_shift(model, version.features, values)  # what is left if the labels are not trusted

    unfamiliar, are_many = judged.prediction.unfamiliar & is_judged, _many_are_unfamiliar(judged, model)
    if len(values) < FEW_ROWS and not are_many:
        shift = None
    if shift:
        yield about(
            "shift",
            _is_slip(shift, bool(judged.excuse)) or are_many,
            numbers[is_judged],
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
    is_explained = are_many or (shift and is_mendable)
    if of_labels and (of_labels.kind == "labels_moved" or not is_explained):
        yield of_labels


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


def _on_spellings(judged: Judged, version: StoredVersion) -> Iterator[Finding]:
    column = judged.rows.labels
    unknown = replace(column, codes=column.codes[judged.labels == NOT_KNOWN]).values(column.literal)
    for typed, meant in slips_among(version.classes, unknown).items() if unknown else ():
        keys = map(spelling_key, column.spellings)
        rows = column.rows_with([code for code, key in enumerate(keys) if key == spelling_key(typed)])
        yield about(
            "misspelt_class",
            judged.prediction.unfamiliar[rows].mean() <= 0.5,  # else they do look like another species
            judged.rows.row_numbers[rows],
            "{typed} would be a new class, but is nearly {meant}: {rows}. If they are one, spell them alike.",
            typed=quote(typed),
            meant=quote(meant),
        )


def _on_values(judged: Judged, version: StoredVersion) -> Iterator[Finding]:
    for at, category in enumerate(version.categories, len(version.features)):
        column = judged.rows.texts[category.name]
        has_value = ~column.gaps & ~judged.is_from_new_source  # a new site may well have values of its own
        is_new = has_value & np.isnan(judged.values[:, at])
        if is_new.any():
            yield about(
                "new_values",
                len(category.values) > 1 and is_new.sum() == has_value.sum() >= FEW_ROWS,
                judged.rows.row_numbers[is_new],
                "In {name}, values such as {typed} are new, beside {known}: {rows}. If they mean the same, "
                "spell them alike. A spreadsheet may have read F as FALSE.",
                name=quote(category.name),
                typed=quote(column.text_at(int(is_new.argmax())), 30),
                known=", ".join(quote(value, 30) for value in category.values[:5]),
            )
