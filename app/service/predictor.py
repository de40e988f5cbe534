"""A stored version, ready to answer, and what an answer holds."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from app import svm
from app.errors import InvalidInput
from app.schema import Schema, omitted_if_none
from app.tables import Expected, Queries
from app.version import StoredVersion

BLOCK_CELLS = 250_000  # inputs and scores
FEW_CLASSES = 20


class Answer(Schema):
    """The answer for one specimen."""

    # The one list of an answer's fields. One that `svm.Prediction` computes under the same name reaches
    # JSON, CSV and /v2 with no more work: their writers go by the shape and type of its array.
    row: int | None = omitted_if_none("Only for a file: the row's number, as in errors.")
    id: str | int | float | None = omitted_if_none("Only where an id column was sent: its cell, as typed.")
    label: str | None = Field(description="The class of highest score.")
    scores: dict[str, float] | None
    probabilities: dict[str, float] | None = Field(description="Null without cross-validation.")
    unfamiliar: bool | None = Field(description="Unlike anything trained on: check units and columns.")
    filled: list[str] | None = omitted_if_none("Only for a row with gaps: the columns that were filled in.")
    error: str | None = omitted_if_none("Only for a row with no answer: why it has none.")


COMPUTED_FIELDS = [name for name in Answer.model_fields if name in svm.Prediction._fields]

# For each computed field, an array of (rows,) or (rows, classes), or None where a version lacks the field.
Answers = dict[str, Any]


class Predictor:
    def __init__(self, stored: StoredVersion) -> None:
        self.name, self.version, self.synthetic = stored.model, stored.version, stored.synthetic
        self.classes, fills = stored.classes, stored.transform.cloud is not None
        self.expected = Expected(
            tuple(stored.features), stored.known_ranges(), stored.categories, fills, stored.id
        )
        self._model = svm.Model.load(stored)
        self._names = np.array(self.classes, dtype=object)
        self.cells_per_row = sum(self._model.theta.shape)
        inputs = len(stored.features) + sum(len(category.values) for category in stored.categories)
        self._block_rows = max(1, BLOCK_CELLS // (inputs + len(self.classes)))
        empty = self._named(self._model.predict(np.empty((0, len(self.expected.names)))))
        # The fields that this version gives, as arrays of no rows.
        self.fields: dict[str, NDArray[Any]] = {name: v for name, v in empty.items() if v is not None}

    def predict(
        self, queries: Queries, with_probabilities: bool = True, with_unfamiliar: bool = True
    ) -> Iterator[svm.Prediction]:
        """In blocks of rows, so that a long table's scores are never all in memory."""
        for start in range(0, len(queries.values), self._block_rows):
            rows = queries.values[start : start + self._block_rows]
            prediction = self._model.predict(rows, with_probabilities, with_unfamiliar)
            if not np.isfinite(prediction.scores).all():
                first = start + np.isfinite(prediction.scores).all(axis=1).argmin()
                raise InvalidInput(f"Row {queries.row_numbers[first]} holds a value too large to score.")
            yield prediction

    def answer(self, queries: Queries, with_probabilities: bool = True) -> Iterator[Answers]:
        return map(self._named, self.predict(queries, with_probabilities))

    def _named(self, prediction: svm.Prediction) -> Answers:
        answers = {name: getattr(prediction, name) for name in COMPUTED_FIELDS}
        return answers | {"label": self._names.take(prediction.label)}


def joined(blocks: Iterable[Answers]) -> Answers:
    first, *others = blocks
    if not others:
        return first
    return {
        name: None if values is None else np.concatenate([values, *(block[name] for block in others)])
        for name, values in first.items()
    }


def part_of(answers: Answers, start: int, stop: int) -> Answers:
    return {name: None if values is None else values[start:stop] for name, values in answers.items()}


def best_classes(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """(rows, count), best first. A tie goes to the first class, as it does for the label."""
    if count > FEW_CLASSES or scores.shape[1] <= FEW_CLASSES:
        return np.argsort(-scores, axis=1, kind="stable")[:, :count]
    left, rows = scores.copy(), np.arange(len(scores))
    best = np.empty((len(scores), count), np.intp)
    for ranked in best.T:  # far quicker than sorting them all
        ranked[:] = left.argmax(axis=1)
        left[rows, ranked] = -np.inf
    return best
