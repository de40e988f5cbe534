"""A codec turns a request's body into rows, and their answers into a reply."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from wingspan.answers import Answers
from wingspan.operations.prediction import Predictor
from wingspan.schemas.limits import Limits
from wingspan.tables import Queries


class Reply(NamedTuple):
    headers: dict[str, str]
    chunks: Iterable[bytes]


class Decoded(NamedTuple):
    queries: Queries
    encode: Callable[[Iterable[Answers]], Reply]
    with_probabilities: bool = True
    top: int | None = None


class Codec(Protocol):
    """It holds only what the request's address and headers say, and is pickled on its way to a worker."""

    def is_light(self, body: bytes, predictor: Predictor) -> bool:
        """Whether it is quick to read, and does without polars, which the serving process never loads."""

    def decode(self, body: bytes, predictor: Predictor, limits: Limits) -> Decoded: ...


@dataclass(slots=True)
class RowCounts:
    rows: int = 0  # that got an answer
    unfamiliar: int = 0
    unanswered: int = 0

    def add(self, answers: Answers) -> None:
        unanswered = 0 if answers.error is None else int(np.count_nonzero(answers.unanswered))
        self.rows += len(answers) - unanswered
        self.unfamiliar += int(np.count_nonzero(answers.unfamiliar))
        self.unanswered += unanswered

    def as_headers(self) -> dict[str, str]:
        return {
            "wingspan-rows": str(self.rows),
            "wingspan-unfamiliar": str(self.unfamiliar),
            "wingspan-unanswered": str(self.unanswered),
        }


def answer_body(body: bytes, codec: Codec, predictor: Predictor, limits: Limits) -> tuple[Reply, RowCounts]:
    """The work is done as the reply's chunks are taken, and only then are the counts complete."""
    request, counts = codec.decode(body, predictor, limits), RowCounts()

    def blocks() -> Iterator[Answers]:
        for answers in predictor.answer(request.queries, limits, request.with_probabilities, request.top):
            counts.add(answers)
            yield answers

    return request.encode(blocks()), counts
