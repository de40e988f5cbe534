"""A version, ready to answer."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from wingspan import svm
from wingspan.answers import COMPUTED_FIELDS, Answers, best_classes
from wingspan.arrays import Floats, Ints, Objects
from wingspan.errors import InvalidInput
from wingspan.operations.shift import FEWEST_ROWS, find_shift
from wingspan.schemas.catch import Shift
from wingspan.schemas.limits import Limits
from wingspan.schemas.version import StoredVersion
from wingspan.tables import ColumnSpec, Queries, check_scores

BLOCK_CELLS = 250_000  # inputs and scores
ALL_ROWS = slice(None)

# By name, the arrays of an `svm.Prediction`, with the classes' names in place of their positions.
Computed = dict[str, Any]


class Predictor:
    def __init__(self, stored: StoredVersion) -> None:
        self.name, self.version, self.synthetic = stored.model, stored.version, stored.synthetic
        self.classes = stored.classes
        self.elsewhere = stored.evaluation and stored.evaluation.elsewhere
        self.spec = ColumnSpec.from_version(stored, labelled=False)
        self.classifier = svm.Classifier.load(stored)
        self._class_names = np.array(self.classes, dtype=object)
        self.cells_per_row = sum(self.classifier.theta.shape)
        inputs = len(stored.features) + sum(len(category.values) for category in stored.categories)
        self.block_rows = max(1, BLOCK_CELLS // (inputs + len(self.classifier.ellipsoids.centres)))
        # It shows which fields this version gives, with their types and shapes.
        no_rows = Queries(np.empty((0, len(self.spec.input_names))), {}, range(0))
        self.no_answers = self.to_answers(self.compute(no_rows, svm.EVERYTHING), no_rows)

    def answer(
        self, queries: Queries, limits: Limits, asked: svm.Asked, top: int | None = None
    ) -> Iterator[Answers]:
        """In blocks of rows, so that a long table's scores are never all in memory."""
        check_scores(len(queries.values), len(self.classes), "Send the rows in several requests.", limits)
        for start in range(0, len(queries.values), self.block_rows):
            computed = self.compute(queries, asked, slice(start, start + self.block_rows))
            yield self.to_answers(computed, queries, start, top)

    def shift(self, queries: Queries) -> Shift | None:
        """Only where the answered rows are enough to tell, and were not measured as the training rows."""
        if len(queries.values) - len(queries.errors) < FEWEST_ROWS:
            return None
        values = np.delete(queries.values, list(queries.errors), axis=0) if queries.errors else queries.values
        return find_shift(self.classifier, self.spec.features, values)

    def predict(self, queries: Queries, asked: svm.Asked, rows: slice | Ints = ALL_ROWS) -> svm.Prediction:
        new_source = None if queries.new_source is None else queries.new_source[rows]
        prediction = self.classifier.predict(queries.values[rows], new_source, asked)
        if not np.isfinite(prediction.scores).all():
            first = np.asarray(queries.row_numbers)[rows][np.isfinite(prediction.scores).all(axis=1).argmin()]
            raise InvalidInput(f"Row {first} holds a value too large to score.", code="overflow")
        return prediction

    def compute(self, queries: Queries, asked: svm.Asked, rows: slice = ALL_ROWS) -> Computed:
        prediction = self.predict(queries, asked, rows)
        computed = prediction._asdict()
        computed["label"] = self._class_names.take(prediction.label)
        if prediction.shortlist is not None:
            computed["shortlist"] = self._shortlists(
                prediction.label, prediction.scores, prediction.shortlist
            )
        return computed

    def _shortlists(self, labels: Ints, scores: Floats, lengths: Ints) -> Objects:
        """Rows of one class share their list of one name, which spares the garbage collector."""
        if len(labels) <= len(self.classes):
            lists = np.fromiter(([self.classes[at]] for at in labels.tolist()), object, len(labels))
        else:
            lists = np.fromiter(([name] for name in self.classes), object, len(self.classes)).take(labels)
        if len(longer := np.flatnonzero(lengths > 1)):
            ranked = self._class_names.take(best_classes(scores[longer], int(lengths.max())))
            for row, names, length in zip(
                longer.tolist(), ranked.tolist(), lengths[longer].tolist(), strict=True
            ):
                lists[row] = names[:length]
        return lists

    def to_answers(
        self, computed: Computed, queries: Queries, start: int = 0, top: int | None = None
    ) -> Answers:
        """`computed` is for the queries' rows from `start` on."""
        answers = Answers(
            model=self.name,
            version=self.version,
            synthetic=self.synthetic,
            classes=self.classes.copy(),
            notes=list(queries.notes),
            top=top,
            **computed,
        )
        if queries.from_file or queries.ids is not None or queries.filled or queries.errors:
            _add_from_request(answers, queries, range(start, start + len(answers)))
        return answers


def _add_from_request(answers: Answers, queries: Queries, rows: range) -> None:
    if queries.from_file:
        answers.row = np.asarray(queries.row_numbers[rows.start : rows.stop])
    if queries.ids is not None:
        answers.id = np.fromiter(queries.ids[rows.start : rows.stop], object)
    if queries.filled:
        answers.filled = _at(rows, queries.filled)
    if queries.errors:
        answers.error = _at(rows, queries.errors)
        _blank(answers)


def _at(rows: range, by_row: Mapping[int, object]) -> Objects:
    return np.fromiter(map(by_row.get, rows), object, len(rows))


def _blank(answers: Answers) -> None:
    """A row with no answer was scored as zeros, to keep the others in their places."""
    unanswered = answers.unanswered
    for name in COMPUTED_FIELDS:
        if (values := getattr(answers, name)) is not None:
            values[unanswered] = {"O": None, "f": np.nan}.get(values.dtype.kind, 0)
