"""Requests that arrive within a few turns of the event loop are answered together.

Each numpy call has a fixed cost worth hundreds of rows, and code that runs many times in a row stays in the
processor's cache, so a busy server does much less work this way. An idle turn takes microseconds, and no
request waits for a batch to fill.
"""

import asyncio
from dataclasses import dataclass, field

from app.service.prediction.codec import Codec, Decoded
from app.service.prediction.totals import Record, Totals
from app.service.workers.spool import Body
from wingspan.operations.prediction import Computed, Predictor
from wingspan.schemas.limits import Limits
from wingspan.svm import Asked
from wingspan.tables.queries import joined

# Up to this much takes a few milliseconds, which the event loop can spare.
INLINE_BYTES, INLINE_SCORES = 256 * 1024, 20_000
# Terms and scores of all rows. Beyond this a batch outgrows the processor's cache, and gets slower.
FULL_BATCH_CELLS = 40_000
TURNS = 3  # With one, a burst of requests is cut into several batches, and takes a fifth longer.


Outcome = tuple[dict[str, str], Body]  # the reply's headers and content
Promise = asyncio.Future[Outcome | None]


@dataclass(slots=True)
class _Batch:
    predictor: Predictor
    asked: Asked
    record: Record
    requests: list[tuple[Decoded, Promise]] = field(default_factory=list)
    cells: int = 0

    def answer(self) -> None:
        try:
            whole = self._compute()
        except Exception as error:
            self._answer_apart(error)
            return
        stop = 0
        for request, promise in self.requests:
            start, stop = stop, stop + len(request.queries.values)
            own = {name: None if values is None else values[start:stop] for name, values in whole.items()}
            try:
                answers = self.predictor.to_answers(own, request.queries, top=request.top)
                headers, chunks = request.encode([answers])
                promise.set_result((headers, b"".join(chunks)))
            except Exception as error:
                promise.set_exception(error)

    def _compute(self) -> Computed:
        all_queries = [request.queries for request, _ in self.requests]
        queries = all_queries[0] if len(all_queries) == 1 else joined(all_queries)
        computed, totals = self.predictor.compute(queries, self.asked), Totals()
        totals.add(
            computed["unfamiliar"], computed["typicality"], computed["probabilities"], list(queries.errors)
        )
        self.record(self.predictor, totals)
        return computed

    def _answer_apart(self, error: Exception) -> None:
        """So that only the request at fault fails."""
        if len(self.requests) == 1:
            self.requests[0][1].set_exception(error)
            return
        for request in self.requests:
            _Batch(self.predictor, self.asked, self.record, [request]).answer()


class Batcher:
    def __init__(self, limits: Limits, record: Record) -> None:
        self._loop = asyncio.get_running_loop()
        self._limits, self._record = limits, record
        self._most_scores = min(INLINE_SCORES, limits.max_scores)
        self._waiting: list[tuple[Predictor, Codec, bytes, Promise]] = []

    def answer(self, predictor: Predictor, codec: Codec, body: bytes) -> Promise:
        """Gives None if the request is too much work for the event loop."""
        if not self._waiting:
            self._answer_after(TURNS)
        promise: Promise = self._loop.create_future()
        self._waiting.append((predictor, codec, body, promise))
        return promise

    def _answer_after(self, turns: int) -> None:
        if turns:
            self._loop.call_soon(self._answer_after, turns - 1)
        else:
            self._answer_waiting()

    def _answer_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        batches: dict[tuple[Predictor, Asked], _Batch] = {}
        for predictor, codec, body, promise in waiting:
            if promise.cancelled():
                continue
            try:
                request = codec.decode(body, predictor, self._limits)
            except Exception as error:
                promise.set_exception(error)
                continue
            rows, kind = len(request.queries.values), (predictor, request.asked)
            if rows * len(predictor.classes) > self._most_scores or rows > predictor.block_rows:
                promise.set_result(None)
                continue
            batch = batches.get(kind) or batches.setdefault(kind, _Batch(*kind, self._record))
            batch.requests.append((request, promise))
            batch.cells += rows * predictor.cells_per_row
            if batch.cells >= FULL_BATCH_CELLS:
                batches.pop(kind).answer()
        for batch in batches.values():
            batch.answer()
