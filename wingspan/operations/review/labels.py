"""Findings on whether the labels belong to their rows."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.errors import quote
from wingspan.operations.review.findings import about
from wingspan.operations.review.judged import NOT_KNOWN, Judged
from wingspan.schemas.review import Finding
from wingspan.schemas.version import Evaluation, StoredVersion

MISLABELLED = 0.03  # the share of labels that is taken to be wrong in any table
MOVED_ODDS = 1000
FEWEST_LABELS, DEVIATIONS = 15, 3.3
NOTABLE_SHARE = 0.1  # of the labels: in a long table a smaller excess of wrong ones is beyond chance too


class _Right(NamedTuple):
    """How many labels should agree with the version."""

    expected: float  # as of its held-out rows of these classes
    deviation: float
    by_chance: float


def on_labels(judged: Judged, version: StoredVersion) -> Finding | None:
    is_known = judged.labels != NOT_KNOWN
    labels, named = judged.labels[is_known], judged.prediction.label[is_known]
    if not len(labels):
        return None
    wrong = judged.rows.row_numbers[is_known][named != labels]
    if judged.probabilities is not None and (way := _moved(judged.probabilities, judged.labels)):
        return about(
            "labels_moved",
            True,
            wrong,
            "The labels fit the rows {way} them far better than their own: {rows}. Has a cell been inserted "
            "or deleted in the column {label}?{excuse}",
            excuse=judged.excuse,
            way=way,
            label=quote(version.label),
        )
    if not version.evaluation or len(labels) < FEWEST_LABELS:
        return None

    right, should = len(labels) - len(wrong), _should_be_right(judged, version.evaluation)
    above_chance = should.expected - should.by_chance
    is_like_chance = right < should.by_chance + above_chance / 3
    # Specimens from a new source may truly be named far less well.
    stops = is_like_chance or (not judged.excuse and right < should.by_chance + above_chance * 2 / 3)
    is_notable = stops or right < should.expected - NOTABLE_SHARE * len(labels)
    if not (is_notable and right < should.expected - DEVIATIONS * should.deviation):
        return None
    mix_ups = Counter(zip(labels[named != labels].tolist(), named[named != labels].tolist(), strict=True))
    (typed, likelier), commonest = mix_ups.most_common(1)[0]
    return about(
        "labels_disagree",
        stops,
        wrong,
        "Of {count:,} labels, {wrong:,} are not what version {version} would give, where about {usual:,.0f} "
        "would be usual: {rows}. In {commonest:,} of them, {typed} looks like {likelier}. {question}{excuse}",
        count=len(labels),
        wrong=len(wrong),
        version=version.version,
        usual=len(labels) - should.expected,
        commonest=commonest,
        typed=quote(version.classes[typed], 40),
        likelier=quote(version.classes[likelier], 40),
        question=f"Was the column {quote(version.label)} sorted by itself, or are two names exchanged?"
        if is_like_chance
        else "Were some of them mislabelled?",
        excuse=judged.excuse,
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


def _should_be_right(judged: Judged, evaluation: Evaluation) -> _Right:
    is_known = judged.labels != NOT_KNOWN
    labels, named = judged.labels[is_known], judged.prediction.label[is_known]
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
    shares = (held - 2) / evaluation.rows
    # In a table of one class, all that are right would count as chance.
    by_chance = min(
        sizes @ np.bincount(named, minlength=len(held)) / len(labels), len(labels) * shares @ shares
    )
    return _Right(odds.sum(), variance**0.5, float(by_chance))
