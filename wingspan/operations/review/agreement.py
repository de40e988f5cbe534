"""Findings on whether the earlier version finds a table's new rows plausible."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wingspan import svm
from wingspan.arrays import Bools, Floats, Ints
from wingspan.errors import quote
from wingspan.operations.review.findings import about
from wingspan.operations.shift import find_shift, largest_factor
from wingspan.schemas.catch import Shift
from wingspan.schemas.review import Finding
from wingspan.schemas.version import Evaluation, StoredVersion
from wingspan.tables import Collection
from wingspan.tables.cleaning.categories import value_numbers
from wingspan.tables.cleaning.classes import slips_among
from wingspan.tables.cleaning.labels import spelling_key
from wingspan.tables.merging import Changes

RUNS, RUN_ROWS = 20, 100  # of a long table, only so many runs of rows are judged
MOST_SCORES = 500_000
FEW_ROWS = 5
SOURCE_FACTOR = 4.0  # by which the specimens of a new source may truly differ
UNFAMILIAR_SHARE, FEWEST_UNFAMILIAR = 0.4, 3
MISLABELLED = 0.03  # the share of labels that is taken to be wrong in any table
MOVED_ODDS = 1000
FEWEST_LABELS, DEVIATIONS = 15, 3.3
NEW_SOURCE = " Or the cause may be that these are from a new source."
NOT_KNOWN = -1


class _Judged(NamedTuple):
    """Some rows, and what the version makes of them."""

    rows: Collection
    values: Floats
    labels: Ints  # among the version's classes, or NOT_KNOWN
    prediction: svm.Prediction
    probabilities: Floats | None  # by the mixture, where the version has none of its own
    is_from_new_source: Bools


@np.errstate(all="ignore")
def on_agreement(changes: Changes, version: StoredVersion) -> Iterator[Finding]:
    model = svm.Classifier.load(version)
    is_remeasured = (changes.replaced | (changes.relabelled & ~changes.is_partial)) & ~changes.matches.is_same
    if measured := _judge(changes.rows, changes.added | is_remeasured, version, model):
        yield from _on_measurements(measured, version, model)
        yield from _on_values(measured, version)
    added = _judge(changes.rows, changes.added, version, model) if is_remeasured.any() else measured
    if added:
        yield from _on_labels(added, version)
        yield from _on_spellings(added, version)
    if relabelled := _judge(changes.rows, changes.relabelled, version, model):
        yield from _on_labels(relabelled, version)


def _judge(rows: Collection, chosen: Bools, version: StoredVersion, model: svm.Classifier) -> _Judged | None:
    if not len(positions := np.flatnonzero(chosen)):
        return None
    length = int(np.clip(MOST_SCORES // (RUNS * len(version.classes)), 1, RUN_ROWS))
    if len(positions) > RUNS * length:
        positions = np.concatenate([run[:length] for run in np.array_split(positions, RUNS)])
    rows = rows.take(positions)
    values = rows.values.copy()
    for at, category in enumerate(version.categories, len(version.features)):
        values[:, at] = value_numbers(category.values, rows.texts[category.name])

    is_new = np.zeros(len(rows), np.bool_)
    if version.source and (sources := rows.texts.get(version.source.name)):
        is_new = sources.outside(set(map(spelling_key, version.source.values)))
    numbers = {label: at for at, label in enumerate(version.classes)}
    labels = np.array([numbers.get(text, NOT_KNOWN) for text in rows.labels.spellings])[rows.labels.codes]
    # A row that the version cannot answer is judged as far as it can be: it comes out unfamiliar.
    prediction = model.predict(values, is_new, svm.Asked(coverage=None))
    if (probabilities := prediction.probabilities) is None and model.likelihoods:
        probabilities = model.class_likelihoods(values, prediction.scores).T * model.likelihoods.means
    return _Judged(rows, values, labels, prediction, probabilities, is_new)


def _on_measurements(judged: _Judged, version: StoredVersion, model: svm.Classifier) -> Iterator[Finding]:
    """Only on the rows of known classes, since a new species is strange."""
    is_judged, numbers, excuse = judged.labels != NOT_KNOWN, judged.rows.row_numbers, _excuse(judged)
    unfamiliar, shift = judged.prediction.unfamiliar & is_judged, None
    if is_judged.sum() >= FEWEST_UNFAMILIAR:
        shift = find_shift(model, version.features, judged.values[is_judged], judged.labels[is_judged])

    # Of a class that has only a few specimens, the next may well be unlike them.
    tells = is_judged.copy()
    if model.mixture:
        tells &= np.bincount(model.mixture.classes, model.mixture.rows)[judged.labels] >= FEW_ROWS
    are_many = unfamiliar[tells].sum() >= max(FEWEST_UNFAMILIAR, UNFAMILIAR_SHARE * tells.sum())
    if shift and (is_judged.sum() >= FEW_ROWS or are_many):
        yield about(
            "shift",
            _is_slip(shift, bool(excuse)) or are_many,
            numbers[is_judged],
            "{shift}{excuse} It shows in {rows}. Mend the column, or state its unit in its name.",
            shift=shift.detail,
            excuse=excuse,
        )
    if unfamiliar.any():
        yield about(
            "unfamiliar_rows",
            are_many,
            numbers[unfamiliar],
            "Unlike any stored specimen, though of a known class: {rows}. Check the units, and which value "
            "is in which column.{excuse}",
            excuse=excuse,
        )


def _is_slip(shift: Shift, is_from_new_source: bool) -> bool:
    """A small shift may be true of the specimens."""
    if shift.cause == "other" and is_from_new_source:
        return largest_factor(shift) >= SOURCE_FACTOR
    return shift.cause != "bias"


def _on_labels(judged: _Judged, version: StoredVersion) -> Iterator[Finding]:
    labels, named, is_known = judged.labels, judged.prediction.label, judged.labels != NOT_KNOWN
    if not is_known.any():
        return
    wrong = judged.rows.row_numbers[is_known & (named != labels)]
    if judged.probabilities is not None and (way := _moved(judged.probabilities, labels)):
        yield about(
            "labels_moved",
            True,
            wrong,
            "The labels fit the rows {way} them far better than their own: {rows}. Has a cell been inserted "
            "or deleted in the column {label}?{excuse}",
            excuse=_excuse(judged),
            way=way,
            label=quote(version.label),
        )
    elif version.evaluation and _disagree(judged, version.evaluation):
        yield about(
            "labels_disagree",
            True,
            wrong,
            "Of {count:,} labels, {wrong:,} are not what version {version} would give, which is little "
            "better than chance: {rows}. Was the column {label} sorted by itself, or are two names "
            "exchanged?{excuse}",
            count=is_known.sum(),
            wrong=len(wrong),
            version=version.version,
            label=quote(version.label),
            excuse=_excuse(judged),
        )


def _moved(probabilities: Floats, labels: Ints) -> str | None:
    """By the ratio of likelihoods, in which the mix of classes cancels out."""
    classes, named = probabilities.shape[1], probabilities.argmax(axis=1)
    logs = np.log((1 - MISLABELLED) * np.nan_to_num(probabilities) + MISLABELLED / classes)
    for way, step in {"above": 1, "below": -1}.items():
        rows = np.arange(max(-step, 0), len(labels) - max(step, 0))
        rows = rows[(labels[rows] != NOT_KNOWN) & (labels[rows + step] != NOT_KNOWN)]
        own, moved = labels[rows], labels[rows + step]
        # Labels in no order at all fit one way or the other a little better, but still badly.
        wrong, still_wrong = (np.count_nonzero(each != named[rows]) for each in (own, moved))
        mends = 2 * still_wrong <= wrong + (1 - probabilities[rows].max(axis=1, initial=0)).sum()
        if mends and (logs[rows, moved] - logs[rows, own]).sum() > np.log(MOVED_ODDS):
            return way
    return None


def _disagree(judged: _Judged, evaluation: Evaluation) -> bool:
    """Whether far fewer are right than of held-out rows of these classes, and about as few as by chance."""
    is_known = judged.labels != NOT_KNOWN
    labels, named = judged.labels[is_known], judged.prediction.label[is_known]
    if len(labels) < FEWEST_LABELS:
        return False
    confusion = np.array(evaluation.confusion)
    held = confusion.sum(axis=1) + 2
    odds = ((confusion.diagonal() + 1) / held)[labels]
    if evaluation.elsewhere and evaluation.accuracy:
        odds[judged.is_from_new_source[is_known]] *= min(
            evaluation.elsewhere.accuracy / evaluation.accuracy, 1
        )
    sizes = np.bincount(labels, minlength=len(held))
    variance = (odds * (1 - odds)) @ (1 + (sizes / held)[labels])  # a class's recall is uncertain too
    variance *= 1 + judged.is_from_new_source.mean()  # and a source's rows fare alike
    right, expected = np.count_nonzero(named == labels), odds.sum()
    shares = (held - 2) / evaluation.rows
    # In a table of one class, all that are right would count as chance.
    by_chance = min(
        sizes @ np.bincount(named, minlength=len(held)) / len(labels), len(labels) * shares @ shares
    )
    return bool(right < min(expected - DEVIATIONS * variance**0.5, by_chance + (expected - by_chance) / 3))


def _on_spellings(judged: _Judged, version: StoredVersion) -> Iterator[Finding]:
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


def _on_values(judged: _Judged, version: StoredVersion) -> Iterator[Finding]:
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


def _excuse(judged: _Judged) -> str:
    return NEW_SOURCE if judged.is_from_new_source.any() else ""
