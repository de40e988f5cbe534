"""A catch, counted: the whole of it, and each of its groups."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wingspan import svm
from wingspan.arrays import Bools, Floats, Ints
from wingspan.errors import Conflict, InvalidInput, NoSuchColumn, listing, quote
from wingspan.operations.prediction import Predictor
from wingspan.schemas.catch import ClassCount, Count, Counted, Group
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import CountOptions
from wingspan.svm.grouping.groups import MAX_SEARCHED_ROWS, first_copies
from wingspan.svm.inspection.counts import Counts, estimate
from wingspan.svm.inspection.likelihoods import Likelihoods
from wingspan.svm.selection.metrics import Z_95
from wingspan.tables import Queries, Upload, check_scores, to_queries
from wingspan.tables.cleaning.labels import read_spellings, spelling_key, tidy
from wingspan.tables.cleaning.left_out import naming_rows
from wingspan.tables.cleaning.names import find_optional
from wingspan.tables.readers import read_table
from wingspan.tables.table import Table

MOST_GROUPS, MOST_GROUP_COUNTS = 2_000, 50_000  # groups, and groups × classes
NAMES_AND_NOVELTY = svm.Asked(probabilities=False, coverage=None)


class _Rows(NamedTuple):
    """What the model makes of each row, which is the last axis."""

    labels: Ints
    unfamiliar: Bools
    likelihoods: Floats  # (classes, rows)
    originals: Ints  # the first row of which each is a copy

    def take(self, rows: Ints) -> "_Rows":
        return _Rows(
            self.labels[rows], self.unfamiliar[rows], self.likelihoods[:, rows], self.originals[rows]
        )


def count(upload: Upload, options: CountOptions, predictor: Predictor, limits: Limits) -> Count:
    if (scale := predictor.classifier.likelihoods) is None:
        raise Conflict(
            f"Version {predictor.version} of '{predictor.name}' was stored by an earlier Wingspan, without "
            "the rows that counting needs. Train it again.",
            code="no_specimens",
        )
    options = predictor.spec.inherit(options)
    table = read_table(upload._replace(options=options), predictor.spec, limits)
    queries = to_queries(table, predictor.spec, options, known_source=options.known_source)
    check_scores(len(queries.values), len(predictor.classes), "Count the rows in several parts.", limits)
    answered = np.delete(np.arange(len(queries.values)), list(queries.errors))
    groups = _groups(table, options, answered, len(predictor.classes)) if options.by else {}

    rows, doubt = _judge(predictor, queries, answered), _doubt_of_source(predictor, scale, queries, answered)
    whole = _estimate(rows, scale.rows / scale.rows.sum(), scale, doubt)
    return Count(
        **dict(_counted(rows, whole, predictor.classes)),
        model=predictor.name,
        version=predictor.version,
        by=options.by,
        groups=list(_by_group(rows, groups, whole, scale, doubt, predictor.classes)) if options.by else None,
        shift=predictor.shift(queries) if options.check else None,
        notes=[*_notes(predictor, queries, whole, scale, doubt), *queries.notes],
    )


def _groups(table: Table, options: CountOptions, answered: Ints, classes: int) -> dict[str | None, Ints]:
    """For each value of `by`, its positions among the answered rows."""
    if (index := find_optional(table.header, options.by)) is None:
        names = listing((quote(name, 40) for name in table.header), len(table.header))
        raise NoSuchColumn(f"There is no column {quote(options.by)} to group by. Give by= one of {names}.")
    column = read_spellings(table, index, options, np.ones(len(table.row_numbers), np.bool_))
    numbers = column.numbered_but_gaps(tidy if options.literal_labels else spelling_key)
    _, first, which = np.unique(numbers[answered], return_index=True, return_inverse=True)
    if len(first) > (most := min(MOST_GROUPS, MOST_GROUP_COUNTS // classes)):
        raise InvalidInput(
            f"Column {quote(column.column)} has {len(first):,} different values, and this model counts at "
            f"most {most:,} groups at once. Name a coarser column with by=, or send the rows in parts.",
            code="looks_like_id",
        )
    members = np.split(np.argsort(which, kind="stable"), np.bincount(which).cumsum()[:-1])
    groups = {column.text_at(answered[first[at]]): members[at] for at in np.argsort(first)}
    is_in_runs = np.count_nonzero(np.diff(which)) < len(groups)  # as weeks 51, 52 and 1 may be
    return groups if is_in_runs else {value: groups[value] for value in sorted(groups, key=_natural_order)}


def _natural_order(value: str | None) -> tuple[bool, str]:
    """So that 9 comes before 10, and the rows with no value last."""
    return value is None, re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), (value or "").casefold())


def _judge(predictor: Predictor, queries: Queries, answered: Ints) -> _Rows:
    model, size = predictor.classifier, len(answered)
    labels, unfamiliar = np.empty(size, np.intp), np.empty(size, np.bool_)
    likelihoods = np.empty((len(predictor.classes), size))
    for start in range(0, size, predictor.block_rows):
        block = slice(start, start + predictor.block_rows)
        prediction = predictor.predict(queries, NAMES_AND_NOVELTY, answered[block])
        labels[block], unfamiliar[block] = prediction.label, prediction.unfamiliar
        likelihoods[:, block] = model.class_likelihoods(queries.values[answered[block]], prediction.scores)
    # In a longer table the model's own error outweighs what copies could add.
    originals = first_copies(queries.values[answered].T, labels) if size <= MAX_SEARCHED_ROWS else None
    return _Rows(labels, unfamiliar, likelihoods, np.arange(size) if originals is None else originals)


def _doubt_of_source(predictor: Predictor, scale: Likelihoods, queries: Queries, answered: Ints) -> float:
    """By how much the model's own error grows: a new source is foretold by few sources, not by many rows."""
    if not (elsewhere := predictor.elsewhere) or queries.new_source is None:
        return 1.0
    (low, high), accuracy = elsewhere.interval, elsewhere.accuracy
    worth = max(accuracy * (1 - accuracy), 0.01) * (2 * Z_95 / (high - low)) ** 2
    return float(1 + queries.new_source[answered].mean() * max(scale.rows.sum() / worth - 1, 0))


def _estimate(rows: _Rows, usual: Floats, scale: Likelihoods, doubt: float) -> Counts:
    familiar = np.flatnonzero(~rows.unfamiliar)
    _, first, copies = np.unique(rows.originals[familiar], return_index=True, return_counts=True)
    return estimate(rows.likelihoods[:, familiar[first]], copies.astype(float), usual, scale.rows, doubt)


def _by_group(
    rows: _Rows,
    groups: dict[str | None, Ints],
    whole: Counts,
    scale: Likelihoods,
    doubt: float,
    classes: list[str],
) -> Iterator[Group]:
    """A group is expected to have the whole catch's mix, until its own rows show another."""
    usual = whole.estimates + 0.1 * scale.rows / scale.rows.sum()
    for value, members in groups.items():
        own = rows.take(members)
        yield Group(
            value=value, **dict(_counted(own, _estimate(own, usual / usual.sum(), scale, doubt), classes))
        )


def _counted(rows: _Rows, counts: Counts, classes: list[str]) -> Counted:
    named = np.bincount(rows.labels[~rows.unfamiliar], minlength=len(classes))
    estimates = counts.estimates.round(1)
    lows = np.minimum(counts.lows.round(), np.floor(estimates))
    highs = np.maximum(counts.highs.round(), np.ceil(estimates))
    return Counted(
        rows=len(rows.labels),
        unfamiliar=np.count_nonzero(rows.unfamiliar),
        classes=[
            ClassCount(label=label, count=estimates[at], interval=[lows[at], highs[at]], named=named[at])
            for at, label in enumerate(classes)
        ],
    )


def _notes(
    predictor: Predictor, queries: Queries, whole: Counts, scale: Likelihoods, doubt: float
) -> Iterator[str]:
    if queries.errors:
        numbers = np.asarray(queries.row_numbers)[sorted(queries.errors)]
        yield f"Not counted: {naming_rows(numbers)}. {queries.errors[min(queries.errors)]}"
    pairs = [list(pair) for pair in scale.alike if whole.estimates[list(pair)].sum() >= 1]
    pairs.sort(key=lambda pair: -whole.estimates[pair].sum())
    if named := [" and ".join(quote(predictor.classes[at]) for at in pair) for pair in pairs]:
        yield (
            f"The model can hardly tell these classes apart: {listing(named, len(named), 5, '; ')}. The sum "
            "of their counts is surer than either."
        )
    if doubt > 1:
        yield (
            "The intervals allow for a new source. For rows that name no source but are from a known one, "
            "give known_source=true."
        )
