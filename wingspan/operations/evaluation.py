"""Versions put to a labelled table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from wingspan import svm
from wingspan.arrays import Bools, Ints
from wingspan.errors import InvalidInput
from wingspan.operations.prediction import Predictor
from wingspan.schemas.assessment import Assessment, Comparison, VersionFigures
from wingspan.schemas.catch import Shift
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import EvaluateOptions
from wingspan.svm.grouping.groups import groups_of, joined
from wingspan.tables import (
    Collection,
    ColumnSpec,
    Upload,
    check_scores,
    open_upload,
    to_test_dataset,
)
from wingspan.tables.cleaning.names import LABEL_JOINER, find_optional
from wingspan.tables.load import read_rows
from wingspan.tables.matching import recognise
from wingspan.tables.queries import Queries, from_new_source
from wingspan.tables.readers import read_table
from wingspan.tables.table import Table


@dataclass(frozen=True)
class Contender:
    predictor: Predictor
    parquet: bytes | None  # None if the version kept no specimens

    @cached_property
    def specimens(self) -> Collection | None:
        from wingspan.tables.specimens import from_parquet

        return from_parquet(self.parquet, self.predictor.spec) if self.parquet else None


class _Reading(NamedTuple):
    """The table as one version takes it."""

    version: Predictor
    rows: Collection
    seen: Ints  # row numbers


def evaluate(
    body: bytes,
    content_type: str,
    options: EvaluateOptions,
    contenders: Sequence[Contender],
    limits: Limits,
) -> Assessment:
    needed = replace(_spec(contenders[0].predictor, options), id=None, group=None)
    upload = open_upload(body, content_type, options)
    tables: dict[str, Table] = {}  # by the options that each was read with, which versions mostly share
    readings = []
    for contender in contenders:
        own = contender.predictor.spec.inherit(options)
        if (key := own.model_dump_json()) not in tables:
            tables[key] = read_table(upload._replace(options=own), needed, limits)
        readings.append(_read(tables[key], upload, own, contender, limits))
    numbers = [each.rows.row_numbers for each in readings]
    usable = reduce(lambda some, others: some[np.isin(some, others)], numbers)
    fresh = usable[~np.isin(usable, np.concatenate([each.seen for each in readings]))]
    if not len(fresh):
        raise InvalidInput(
            f"No row is left to judge by: {len(usable):,} of the {max(map(len, numbers)):,} labelled rows "
            "suit every version, and all of those were trained on. Send specimens that are new to the model.",
            code="no_usable_rows",
        )
    tests = [_Test(each, fresh, limits) for each in readings]
    groups = joined([test.groups() for test in tests])
    judged, right, unknown = zip(*(test.judge(groups, options.known_source) for test in tests), strict=True)
    shifts = (test.shift() for test in tests if options.check)
    notes = [note for each in readings for note in each.rows.notes]
    notes += [
        f"Version {each.predictor.version} kept no rows, so those that it was trained on could not be "
        "left out."
        for each in contenders
        if each.parquet is None
    ]
    return Assessment(
        model=options.model,
        rows=len(fresh),
        seen=len(usable) - len(fresh),
        unknown_classes=reduce(Counter.__or__, unknown),
        versions=judged,
        comparison=_compare(judged, right, groups) if len(judged) == 2 else None,
        shift=next(filter(None, shifts), None),
        notes=list(dict.fromkeys(notes)),
    )


def _spec(version: Predictor, options: EvaluateOptions) -> ColumnSpec:
    return replace(version.spec, labelled=True, label=LABEL_JOINER.join(options.label) or version.spec.label)


def _read(
    table: Table, upload: Upload, options: EvaluateOptions, contender: Contender, limits: Limits
) -> _Reading:
    version = contender.predictor

    def if_there(name: str | None) -> str | None:
        return None if find_optional(table.header, name) is None else name

    spec = replace(_spec(version, options), id=if_there(version.spec.id), group=if_there(version.spec.group))
    rows = read_rows(table, spec, upload._replace(options=options), limits, trains=False).usable()
    if contender.specimens is None:
        return _Reading(version, rows, rows.row_numbers[:0])
    both = [rows.spelt_as(spec.classes, spec.categories), contender.specimens]
    if spec.found_id in rows.texts:  # the training kept such rows together, as it does those of one id
        both = [replace(each, spec=replace(each.spec, id=spec.found_id)) for each in both]
    return _Reading(version, rows, rows.row_numbers[recognise(*both).is_known])


class _Test:
    """One version, and the fresh rows as it takes them."""

    def __init__(self, reading: _Reading, fresh: Ints, limits: Limits) -> None:
        version, self._collection, self._limits = reading.version, reading.rows, limits
        self._rows = reading.rows.row_numbers.searchsorted(fresh)
        check_scores(len(fresh), len(version.classes), "Send fewer rows.", limits)
        self._dataset = to_test_dataset(reading.rows, self._rows, version.classes, limits)
        self._predictor = version

    def groups(self) -> Ints:
        return groups_of(self._dataset, self._predictor.classifier.pipeline)

    def shift(self) -> Shift | None:
        """Of the rows of known classes, since others are bound to differ."""
        values = self._dataset.values[self._dataset.labels < len(self._predictor.classes)]
        return self._predictor.shift(Queries(values, {}, range(len(values))))

    def judge(self, groups: Ints, known_source: bool) -> tuple[VersionFigures, Bools, Counter[str]]:
        predictor, dataset, collection = self._predictor, self._dataset, self._collection
        sources = collection.texts.get(collection.spec.source or "")
        is_new = from_new_source(sources, len(collection), predictor.spec, known_source)
        queries = Queries(
            dataset.values, {}, dataset.row_numbers, new_source=None if is_new is None else is_new[self._rows]
        )
        labels, confidence = [], 0.0
        for answers in predictor.answer(queries, self._limits, svm.Asked(coverage=None, novelty=False)):
            labels.append(answers.scores.argmax(axis=1))
            if answers.probabilities is not None:
                confidence += answers.probabilities.max(axis=1).sum() / len(self._rows)
        named = np.concatenate(labels)
        figures = svm.evaluate(dataset.labels, named, dataset.classes, groups)
        unknown = Counter({each.label: each.count for each in figures.classes[len(predictor.classes) :]})
        judged = VersionFigures.model_construct(
            **dict(figures), version=predictor.version, mean_confidence=float(confidence) or None
        )
        return judged, named == dataset.labels, unknown


def _compare(judged: Sequence[VersionFigures], right: Sequence[Bools], groups: Ints) -> Comparison:
    difference, (low, high) = svm.paired_difference(right[0], right[1], groups)
    better = judged[1].version if low > 0 else judged[0].version if high < 0 else None
    return Comparison(better=better, difference=difference, interval=[low, high])
