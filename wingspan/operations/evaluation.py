"""Versions put to a labelled table."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from wingspan import svm
from wingspan.arrays import Bools, Ints
from wingspan.errors import InvalidInput, NoSuchColumn
from wingspan.operations.prediction import Predictor
from wingspan.schemas.assessment import Assessment, Comparison, VersionFigures
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import EvaluateOptions
from wingspan.schemas.version import StoredVersion
from wingspan.tables import (
    Collection,
    ColumnSpec,
    check_scores,
    open_upload,
    read_collection,
    to_test_dataset,
)
from wingspan.tables.cleaning.labels import tidy
from wingspan.tables.cleaning.names import LABEL_JOINER
from wingspan.tables.queries import Queries, from_new_source

Contender = tuple[StoredVersion, bytes | None]  # with its specimens, if it kept them


class _Reading(NamedTuple):
    """The table as one version takes it."""

    version: StoredVersion
    rows: Collection
    seen: Ints  # row numbers


def evaluate(
    body: bytes,
    content_type: str,
    options: EvaluateOptions,
    contenders: Sequence[Contender],
    limits: Limits,
) -> Assessment:
    readings = [_read(body, content_type, options, each, limits) for each in contenders]
    numbers = [each.rows.row_numbers for each in readings]
    usable = reduce(lambda some, others: some[np.isin(some, others)], numbers)
    fresh = usable[~np.isin(usable, np.concatenate([each.seen for each in readings]))]
    if not len(fresh):
        raise InvalidInput(
            f"No row is left to judge by: {len(usable):,} of the {max(map(len, numbers)):,} labelled rows "
            "suit every version, and all of those were trained on. Send specimens that are new to the model.",
            code="no_usable_rows",
        )
    first = readings[0].rows
    groups: Ints = np.arange(len(fresh))
    if first.spec.id:
        groups = first.texts[first.spec.id].numbered(tidy)[first.row_numbers.searchsorted(fresh)]
    judged, right, unknown = zip(
        *(_judge(each, fresh, groups, options.known_source, limits) for each in readings), strict=True
    )
    notes = [note for each in readings for note in each.rows.notes]
    notes += [
        f"Version {version.version} kept no rows, so those that it was trained on could not be left out."
        for version, specimens in contenders
        if specimens is None
    ]
    return Assessment(
        model=options.model,
        rows=len(fresh),
        seen=len(usable) - len(fresh),
        unknown_classes=reduce(Counter.__or__, unknown),
        versions=judged,
        comparison=_compare(judged, right, groups) if len(judged) == 2 else None,
        notes=list(dict.fromkeys(notes)),
    )


def _read(
    body: bytes, content_type: str, options: EvaluateOptions, contender: Contender, limits: Limits
) -> _Reading:
    from wingspan.tables import specimens

    version, kept = contender
    inherited = {name: value for name, value in version.given.items() if name in EvaluateOptions.model_fields}
    upload = open_upload(
        body, content_type, EvaluateOptions(**inherited | options.model_dump(exclude_unset=True))
    )
    own = ColumnSpec.from_version(version, labelled=True)
    spec, rows = replace(own, label=LABEL_JOINER.join(options.label) or own.label, group=None), None
    if spec.id:
        with suppress(NoSuchColumn):
            rows = read_collection(upload, spec, limits)
    rows = rows or read_collection(upload, replace(spec, id=None), limits)
    seen = specimens.found_in(rows, specimens.from_parquet(kept, own)) if kept else slice(0)
    return _Reading(version, rows, rows.row_numbers[seen])


def _judge(
    reading: _Reading, fresh: Ints, groups: Ints, known_source: bool, limits: Limits
) -> tuple[VersionFigures, Bools, Counter[str]]:
    version, rows = reading.version, reading.rows.row_numbers.searchsorted(fresh)
    check_scores(len(rows), len(version.classes), "Send fewer rows.", limits)
    dataset = to_test_dataset(reading.rows, rows, version.classes, limits)
    predictor, sources = Predictor(version), reading.rows.texts.get(reading.rows.spec.source or "")
    new_source = from_new_source(sources, len(reading.rows.values), predictor.spec, known_source)
    queries = Queries(
        dataset.values, {}, dataset.row_numbers, new_source=None if new_source is None else new_source[rows]
    )
    labels, confidence = [], 0.0
    for answers in predictor.answer(queries, limits, svm.Asked(coverage=None, novelty=False)):
        labels.append(answers.scores.argmax(axis=1))
        if answers.probabilities is not None:
            confidence += answers.probabilities.max(axis=1).sum() / len(rows)
    named = np.concatenate(labels)
    figures = svm.evaluate(dataset.labels, named, dataset.classes, groups)
    unknown = Counter({each.label: each.count for each in figures.classes[len(version.classes) :]})
    judged = VersionFigures.model_construct(
        **dict(figures), version=version.version, mean_confidence=float(confidence) or None
    )
    return judged, named == dataset.labels, unknown


def _compare(judged: Sequence[VersionFigures], right: Sequence[Bools], groups: Ints) -> Comparison:
    difference, (low, high) = svm.paired_difference(right[0], right[1], groups)
    better = judged[1].version if low > 0 else judged[0].version if high < 0 else None
    return Comparison(better=better, difference=difference, interval=[low, high])
