"""A version, ready to answer."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from wingspan import svm
from wingspan.answers import Answers
from wingspan.arrays import Floats, Ints, Objects
from wingspan.errors import InvalidInput
from wingspan.schemas.limits import Limits
from wingspan.schemas.version import StoredVersion
from wingspan.tables import ColumnSpec, Queries, check_scores

BLOCK_CELLS = 250_000  # inputs and scores


class Predictor:
    def __init__(self, stored: StoredVersion) -> None:
        self.name, self.version, self.synthetic = stored.model, stored.version, stored.synthetic
        self.classes = stored.classes
        self.spec = ColumnSpec.from_version(stored, labelled=False)
        self._classifier = svm.Classifier.load(stored)
        self._class_names = np.array(self.classes, dtype=object)
        self.cells_per_row = sum(self._classifier.theta.shape)
        inputs = len(stored.features) + sum(len(category.values) for category in stored.categories)
        self.block_rows = max(1, BLOCK_CELLS // (inputs + len(self.classes)))
        # It shows which fields this version gives, with their types and shapes.
        no_rows = np.empty((0, len(self.spec.input_names)))
        self.no_answers = self.to_answers(self._classifier.predict(no_rows), Queries(no_rows, {}, range(0)))

    def answer(
        self, queries: Queries, limits: Limits, with_probabilities: bool = True, top: int | None = None
    ) -> Iterator[Answers]:
        """In blocks of rows, so that a long table's scores are never all in memory."""
        check_scores(len(queries.values), len(self.classes), "Send the rows in several requests.", limits)
        start = 0
        for prediction in self.predict_in_blocks(queries.values, queries.row_numbers, with_probabilities):
            yield self.to_answers(prediction, queries, start, top)
            start += len(prediction.label)

    def predict_in_blocks(
        self, values: Floats, row_numbers: Ints | range, with_probabilities: bool = True
    ) -> Iterator[svm.Prediction]:
        for start in range(0, len(values), self.block_rows):
            rows = slice(start, start + self.block_rows)
            yield self.predict(values[rows], row_numbers[rows], with_probabilities)

    def predict(self, values: Floats, row_numbers: Ints | range, with_probabilities: bool) -> svm.Prediction:
        prediction = self._classifier.predict(values, with_probabilities)
        if not np.isfinite(prediction.scores).all():
            first = np.isfinite(prediction.scores).all(axis=1).argmin()
            raise InvalidInput(f"Row {row_numbers[first]} holds a value too large to score.", code="overflow")
        return prediction

    def to_answers(
        self, prediction: svm.Prediction, queries: Queries, start: int = 0, top: int | None = None
    ) -> Answers:
        """`prediction` is of the queries' rows from `start` on."""
        computed = prediction._asdict()
        computed["label"] = self._class_names.take(prediction.label)
        answers = Answers(
            model=self.name,
            version=self.version,
            synthetic=self.synthetic,
            classes=self.classes.copy(),
            notes=list(queries.notes),
            top=top,
            **computed,
        )
        rows = range(start, start + len(prediction.label))
        if queries.from_file:
            answers.row = np.asarray(queries.row_numbers[rows.start : rows.stop])
        if queries.ids is not None:
            answers.id = np.fromiter(queries.ids[rows.start : rows.stop], object)
        if queries.filled:
            answers.filled = _at(rows, queries.filled)
        if queries.errors:
            answers.error = _at(rows, queries.errors)
            _blank(computed.values(), answers)
        return answers


def _at(rows: range, by_row: Mapping[int, object]) -> Objects:
    return np.fromiter(map(by_row.get, rows), object, len(rows))


def _blank(arrays: Iterable[Any], answers: Answers) -> None:
    """A row with no answer was scored as zeros, to keep the others in their places."""
    unanswered = answers.unanswered
    for values in arrays:
        if values is not None:
            values[unanswered] = {"O": None, "f": np.nan}.get(values.dtype.kind, 0)
