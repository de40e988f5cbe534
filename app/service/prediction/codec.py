"""A codec turns a request's body into rows, and their answers into a reply."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from wingspan.answers import Answers
from wingspan.operations.prediction import Predictor
from wingspan.schemas.limits import Limits
from wingspan.svm import Asked
from wingspan.tables import Queries


class Reply(NamedTuple):
    """The work is done as the chunks are taken, and only then are the headers complete."""

    headers: dict[str, str]
    chunks: Iterable[bytes]


@dataclass(slots=True)
class Decoded:
    queries: Queries
    encode: Callable[[Iterable[Answers]], Reply]
    asked: Asked
    top: int | None = None


class Codec(Protocol):
    """It holds only what the request's address and headers say, and is pickled on its way to a worker."""

    def is_light(self, body: bytes, predictor: Predictor) -> bool:
        """Whether it is quick to read, and does without polars, which the serving process never loads."""

    def decode(self, body: bytes, predictor: Predictor, limits: Limits) -> Decoded: ...
