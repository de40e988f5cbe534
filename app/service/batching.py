"""Requests that arrive in the same turn of the event loop are answered together.

Each numpy call has a fixed cost worth hundreds of rows, and code that runs many times in a row stays in the
processor's cache, so a busy server does much less work this way. No request waits for a batch to fill.
"""

import asyncio
from dataclasses import dataclass, field

import numpy as np

from app.service.answering import Dialect, Outcome, tally
from app.service.predictor import Predictor, joined, part_of
from app.settings import Limits
from app.tables import Queries

# Up to this much takes a few milliseconds, which the event loop can spare.
INLINE_BYTES, INLINE_SCORES = 256 * 1024, 20_000
# Terms and scores of all rows. Beyond this a batch outgrows the processor's cache, and gets slower.
FULL_BATCH_CELLS = 40_000

Promise = asyncio.Future[Outcome | None]


@dataclass(slots=True)
class _Batch:
    predictor: Predictor
    with_probabilities: bool
    requests: list[tuple[Dialect, Queries, Promise]] = field(default_factory=list)
    cells: int = 0

    def answer(self) -> None:
        predictor = self.predictor
        try:
            values = np.concatenate([queries.values for _, queries, _ in self.requests])
            whole = joined(predictor.answer(Queries(values, {}, range(len(values))), self.with_probabilities))
        except Exception:  # the request at fault meets it again, alone
            whole = None
        stop = 0
        for dialect, queries, promise in self.requests:
            start, stop = stop, stop + len(queries.values)
            try:
                if whole is None:
                    answers = joined(predictor.answer(queries, dialect.wants_probabilities))
                else:
                    answers = part_of(whole, start, stop)
                headers, chunks = dialect.write(predictor, queries, [answers])
                promise.set_result((headers, b"".join(chunks), tally(queries, answers["unfamiliar"])))
            except Exception as error:
                promise.set_exception(error)


class Batcher:
    def __init__(self, limits: Limits) -> None:
        self._loop = asyncio.get_running_loop()
        self._limits = limits
        self._most_scores = min(INLINE_SCORES, limits.max_scores)
        self._waiting: list[tuple[Predictor, Dialect, bytes, Promise]] = []

    def answer(self, predictor: Predictor, dialect: Dialect, body: bytes) -> Promise:
        """Gives None if the request is too much work for the event loop."""
        if not self._waiting:
            self._loop.call_soon(self._answer_waiting)
        promise: Promise = self._loop.create_future()
        self._waiting.append((predictor, dialect, body, promise))
        return promise

    def _answer_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        batches: dict[tuple[Predictor, bool], _Batch] = {}
        for predictor, dialect, body, promise in waiting:
            if promise.cancelled():
                continue
            try:
                queries = dialect.read(body, predictor, self._limits)
            except Exception as error:
                promise.set_exception(error)
                continue
            rows, kind = len(queries.values), (predictor, dialect.wants_probabilities)
            if rows * len(predictor.classes) > self._most_scores:
                promise.set_result(None)
                continue
            batch = batches.get(kind) or batches.setdefault(kind, _Batch(*kind))
            batch.requests.append((dialect, queries, promise))
            batch.cells += rows * predictor.cells_per_row
            if batch.cells >= FULL_BATCH_CELLS:
                batches.pop(kind).answer()
        for batch in batches.values():
            batch.answer()
