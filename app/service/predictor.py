"""A stored version, ready to answer."""

from collections.abc import Iterable
from typing import IO, Any, NamedTuple, Protocol

import numpy as np

from app import svm
from app.errors import InvalidInput, TooLarge
from app.service.scored import Scored
from app.service.spool import Body, temporary_space
from app.service.workers import Progress
from app.settings import Limits
from app.tables import Feature, Queries


class Predictor:
    def __init__(self, document: dict[str, Any]) -> None:
        self.name: str = document["model"]
        self.version: int = document["version"]
        self.synthetic: bool = document["synthetic"]
        self.classes: list[str] = document["classes"]
        self.features = tuple(Feature(**feature) for feature in document["features"])
        self.calibrated = document["temperature"] is not None
        self.model = svm.Model.from_dict(document)
        self.cells_per_row = sum(self.model.theta.shape)
        self.names_of = np.array(self.classes, dtype=object).take

    def predict(
        self, values: np.ndarray, row_numbers: np.ndarray | range, with_probabilities: bool = True
    ) -> svm.Prediction:
        prediction = self.model.predict(values, with_probabilities)
        if not np.isfinite(prediction.scores).all():
            first = np.isfinite(prediction.scores).all(axis=1).argmin()
            raise InvalidInput(f"Row {row_numbers[first]} holds a value too large to score.")
        return prediction


class Reply(NamedTuple):
    headers: dict[str, str]
    chunks: Iterable[bytes]


class Dialect(Protocol):
    """How one kind of request is read and answered. It is pickled on its way to a worker."""

    @property
    def light(self) -> bool:
        """Whether it does without the file libraries, which the serving process never loads."""

    @property
    def wants_probabilities(self) -> bool:
        """Known once the request is read."""

    def read(self, body: bytes, predictor: Predictor, limits: Limits) -> Queries: ...

    def write(self, predictor: Predictor, queries: Queries, scored: Scored) -> Reply: ...


class Tally(NamedTuple):
    rows: int
    unfamiliar: int


Answer = tuple[dict[str, str], Body, Tally]  # the headers, the content and its count


def tally(queries: Queries, scored: Scored) -> Tally:
    """Of the rows that got an answer."""
    flags, errors = scored.unfamiliar, queries.errors
    unanswered = sum(flags[row] for row in errors) if errors else 0
    return Tally(len(flags) - len(errors), flags.count(1) - unanswered)


def score_alone(dialect: Dialect, predictor: Predictor, queries: Queries) -> Scored:
    return Scored.alone(predictor.predict(queries.values, queries.row_numbers, dialect.wants_probabilities))


def answer_in_file(
    file: IO[bytes], progress: Progress, *, dialect: Dialect, predictor: Predictor, limits: Limits
) -> tuple[dict[str, str], Tally]:
    """A worker's job: replaces the request in `file` with the reply."""
    queries = dialect.read(file.read(), predictor, limits)
    if len(queries.values) * len(predictor.classes) > limits.max_scores:
        raise TooLarge(
            f"{len(queries.values):,} rows × {len(predictor.classes):,} classes is past "
            f"{limits.naming('max_scores')}. Send the rows in several requests."
        )
    scored = score_alone(dialect, predictor, queries)
    reply = dialect.write(predictor, queries, scored)
    with temporary_space():
        file.seek(0)
        file.writelines(reply.chunks)
        file.truncate()
    return reply.headers, tally(queries, scored)
