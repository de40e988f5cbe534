"""From a prediction's body to its reply, whatever its dialect."""

from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from app.service.predictor import Answers, Predictor
from app.service.spool import Body, rewrite
from app.service.workers import Progress
from app.settings import Limits
from app.tables import Queries, check_scores


class Reply(NamedTuple):
    headers: dict[str, str]
    chunks: Iterable[bytes]


class Dialect(Protocol):
    """How one kind of request is read and answered. It is pickled on its way to a worker."""

    def is_light(self, body: bytes, predictor: Predictor) -> bool:
        """Whether it is quick to read, and does without polars, which the serving process never loads."""

    @property
    def wants_probabilities(self) -> bool:
        """Known once the request is read."""

    def read(self, body: bytes, predictor: Predictor, limits: Limits) -> Queries: ...

    def write(self, predictor: Predictor, queries: Queries, blocks: Iterable[Answers]) -> Reply: ...


class Tally(NamedTuple):
    rows: int  # that got an answer
    unfamiliar: int
    unanswered: int


Outcome = tuple[dict[str, str], Body, Tally]  # the headers, the content and its count


def tally(queries: Queries, unfamiliar: NDArray[np.bool_]) -> Tally:
    if queries.errors:
        unfamiliar = np.delete(unfamiliar, list(queries.errors))
    return Tally(len(unfamiliar), int(np.count_nonzero(unfamiliar)), len(queries.errors))


def answer_in_file(
    file: IO[bytes], progress: Progress, *, dialect: Dialect, predictor: Predictor, limits: Limits
) -> tuple[dict[str, str], Tally]:
    """A worker's job: replaces the request in `file` with the reply."""
    queries = dialect.read(file.read(), predictor, limits)
    check_scores(len(queries.values), len(predictor.classes), "Send the rows in several requests.", limits)
    unfamiliar = []

    def blocks() -> Iterator[Answers]:
        for answers in predictor.answer(queries, dialect.wants_probabilities):
            unfamiliar.append(answers["unfamiliar"])
            yield answers

    reply = dialect.write(predictor, queries, blocks())
    rewrite(file, reply.chunks)
    return reply.headers, tally(queries, np.concatenate(unfamiliar))
