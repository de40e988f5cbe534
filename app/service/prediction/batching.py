"""Requests that arrive in the same turn of the event loop are answered together.

Each numpy call has a fixed cost worth hundreds of rows, and code that runs many times in a row stays in the
processor's cache, so a busy server does much less work this way. No request waits for a batch to fill.
"""

import asyncio
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from app.service.prediction.codec import Codec, Decoded, RowCounts
from app.service.workers.spool import Body
from wingspan import svm
from wingspan.operations.prediction import Predictor
from wingspan.schemas.limits import Limits

# Up to this much takes a few milliseconds, which the event loop can spare.
INLINE_BYTES, INLINE_SCORES = 256 * 1024, 20_000
# Terms and scores of all rows. Beyond this a batch outgrows the processor's cache, and gets slower.
FULL_BATCH_CELLS = 40_000


class Outcome(NamedTuple):
    headers: dict[str, str]
    content: Body
    counts: RowCounts


Promise = asyncio.Future[Outcome | None]


@dataclass(slots=True)
class _Batch:
    predictor: Predictor
    with_probabilities: bool
    requests: list[tuple[Decoded, Promise]] = field(default_factory=list)
    cells: int = 0

    def answer(self) -> None:
        whole, stop = self._predict_together(), 0
        for request, promise in self.requests:
            start, stop = stop, stop + len(request.queries.values)
            try:
                promise.set_result(self._reply(request, whole and whole.rows(start, stop)))
            except Exception as error:
                promise.set_exception(error)

    def _predict_together(self) -> svm.Prediction | None:
        values = np.concatenate([request.queries.values for request, _ in self.requests])
        try:
            return self.predictor.predict(values, range(len(values)), self.with_probabilities)
        except Exception:  # the request at fault meets it again, alone
            return None

    def _reply(self, request: Decoded, prediction: svm.Prediction | None) -> Outcome:
        queries, counts = request.queries, RowCounts()
        if prediction is None:
            prediction = self.predictor.predict(queries.values, queries.row_numbers, self.with_probabilities)
        answers = self.predictor.to_answers(prediction, queries, top=request.top)
        counts.add(answers)
        headers, chunks = request.encode([answers])
        return Outcome(headers, b"".join(chunks), counts)


class Batcher:
    def __init__(self, limits: Limits) -> None:
        self._loop = asyncio.get_running_loop()
        self._limits = limits
        self._most_scores = min(INLINE_SCORES, limits.max_scores)
        self._waiting: list[tuple[Predictor, Codec, bytes, Promise]] = []

    def answer(self, predictor: Predictor, codec: Codec, body: bytes) -> Promise:
        """Gives None if the request is too much work for the event loop."""
        if not self._waiting:
            self._loop.call_soon(self._answer_waiting)
        promise: Promise = self._loop.create_future()
        self._waiting.append((predictor, codec, body, promise))
        return promise

    def _answer_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        batches: dict[tuple[Predictor, bool], _Batch] = {}
        for predictor, codec, body, promise in waiting:
            if promise.cancelled():
                continue
            try:
                request = codec.decode(body, predictor, self._limits)
            except Exception as error:
                promise.set_exception(error)
                continue
            rows, kind = len(request.queries.values), (predictor, request.with_probabilities)
            if rows * len(predictor.classes) > self._most_scores or rows > predictor.block_rows:
                promise.set_result(None)
                continue
            batch = batches.get(kind) or batches.setdefault(kind, _Batch(*kind))
            batch.requests.append((request, promise))
            batch.cells += rows * predictor.cells_per_row
            if batch.cells >= FULL_BATCH_CELLS:
                batches.pop(kind).answer()
        for batch in batches.values():
            batch.answer()
