"""Versions put to a labelled table. This runs in a worker process."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import IO, NamedTuple

import numpy as np
from pydantic import Field

from app import svm
from app.errors import InvalidInput, NoSuchColumn
from app.options import EvaluateOptions
from app.schema import Schema
from app.service.predictor import Predictor
from app.service.workers import Progress
from app.settings import Limits
from app.tables import Collection, Layout, against_model, check_scores, open_upload, read_collection
from app.tables.cells import Integers, Mask
from app.tables.labels import tidy
from app.version import Figures, StoredVersion

Contender = tuple[StoredVersion, bytes | None]  # with its specimens, if it kept them


class VersionFigures(Figures):
    version: int
    mean_confidence: float | None = Field(description="Of the labels given. Null with no probabilities.")


class Comparison(Schema):
    better: int | None = Field(description="A version's number, only if `interval` excludes zero.")
    difference: float = Field(description="The second version's accuracy less the first's.")
    interval: list[float]


class Assessment(Schema):
    model: str
    rows: int = Field(description="Rows that were judged.")
    seen: int = Field(description="Rows left out because one of the versions was trained on them.")
    unknown_classes: dict[str, int] = Field(description="Rows by class, where a version lacks the class.")
    versions: list[VersionFigures]
    comparison: Comparison | None = Field(description="Only for two versions.")
    notes: list[str]


class _Reading(NamedTuple):
    """The table as one version takes it."""

    version: StoredVersion
    rows: Collection
    seen: Integers  # row numbers


def evaluate_file(
    file: IO[bytes],
    progress: Progress,
    *,
    content_type: str,
    options: EvaluateOptions,
    contenders: Sequence[Contender],
    limits: Limits,
) -> Assessment:
    body = file.read()
    readings = [_read(body, content_type, options, each, limits) for each in contenders]
    numbers = [each.rows.row_numbers for each in readings]
    usable = reduce(lambda some, others: some[np.isin(some, others)], numbers)
    fresh = usable[~np.isin(usable, np.concatenate([each.seen for each in readings]))]
    if not len(fresh):
        raise InvalidInput(
            f"No row is left to judge by: {len(usable):,} of the {max(map(len, numbers)):,} labelled rows "
            "suit every version, and all of those were trained on. Send specimens that are new to the model."
        )
    first = readings[0].rows
    groups: Integers = np.arange(len(fresh))
    if first.layout.id:
        groups = first.texts[first.layout.id].numbered(tidy)[first.row_numbers.searchsorted(fresh)]
    judged, right, unknown = zip(*(_judge(each, fresh, groups, limits) for each in readings), strict=True)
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
    from app.tables import kept

    version, specimens = contender
    inherited = {name: value for name, value in version.given.items() if name in EvaluateOptions.model_fields}
    upload = open_upload(
        body, content_type, EvaluateOptions(**inherited | options.model_dump(exclude_unset=True))
    )
    own = Layout.of(version)
    layout, rows = replace(own, label=options.label or own.label, group=None), None
    if layout.id:
        with suppress(NoSuchColumn):
            rows = read_collection(upload, layout, limits)
    rows = rows or read_collection(upload, replace(layout, id=None), limits)
    seen = kept.found_in(rows, kept.from_parquet(specimens, own)) if specimens else slice(0)
    return _Reading(version, rows, rows.row_numbers[seen])


def _judge(
    reading: _Reading, fresh: Integers, groups: Integers, limits: Limits
) -> tuple[VersionFigures, Mask, Counter[str]]:
    version, rows = reading.version, reading.rows.row_numbers.searchsorted(fresh)
    check_scores(len(rows), len(version.classes), "Send fewer rows.", limits)
    queries, classes, truth = against_model(reading.rows, rows, version, limits)
    labels, confidence = [], 0.0
    for block in Predictor(version).predict(queries, with_unfamiliar=False):
        labels.append(block.label)
        if block.probabilities is not None:
            confidence += block.probabilities[np.arange(len(block.label)), block.label].sum() / len(rows)
    named = np.concatenate(labels)
    figures = svm.evaluate(truth.astype(np.intp), named, classes, groups.astype(np.intp))
    unknown = Counter({each.label: each.count for each in figures.classes[len(version.classes) :]})
    judged = VersionFigures.model_construct(
        **dict(figures), version=version.version, mean_confidence=float(confidence) or None
    )
    return judged, named == truth, unknown


def _compare(judged: Sequence[VersionFigures], right: Sequence[Mask], groups: Integers) -> Comparison:
    difference, (low, high) = svm.paired_difference(right[0], right[1], groups.astype(np.intp))
    better = judged[1].version if low > 0 else judged[0].version if high < 0 else None
    return Comparison(better=better, difference=difference, interval=[low, high])
