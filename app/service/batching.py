"""Requests that arrive in the same turn of the event loop are scored together.

Each numpy call has a fixed cost worth hundreds of rows, so a busy server does much less work this way.
No request waits for a batch to fill.
"""

import asyncio
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from app.service.predictor import Predictor
from app.service.scored import Scored

# Terms and scores of all rows. Beyond this a batch outgrows the processor's cache, and gets slower.
FULL_BATCH_CELLS = 40_000


@dataclass(slots=True)
class _Batch:
    requests: list[tuple[np.ndarray, asyncio.Future[Scored | None]]] = field(default_factory=list)
    cells: int = 0


class Batcher:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._newest: dict[tuple[Predictor, bool], _Batch] = {}

    def score(
        self, predictor: Predictor, values: np.ndarray, with_probabilities: bool
    ) -> asyncio.Future[Scored | None]:
        """Gives None if any request of the batch cannot be scored: each must then score alone."""
        batch = self._newest.get((predictor, with_probabilities))
        if batch is None or batch.cells >= FULL_BATCH_CELLS:
            batch = self._newest[predictor, with_probabilities] = _Batch()
            self._loop.call_soon(self._score, batch, predictor, with_probabilities)
        share: asyncio.Future[Scored | None] = self._loop.create_future()
        batch.requests.append((values, share))
        batch.cells += len(values) * predictor.cells_per_row
        return share

    def _score(self, batch: _Batch, predictor: Predictor, with_probabilities: bool) -> None:
        self._newest.pop((predictor, with_probabilities), None)
        try:
            values = np.concatenate([rows for rows, _ in batch.requests])
            whole = predictor.predict(values, range(len(values)), with_probabilities)
        except Exception:  # the request at fault meets it again, alone
            whole = None
        converted: dict[object, list[Any]] = {}
        stop = 0
        for rows, share in batch.requests:
            start, stop = stop, stop + len(rows)
            if not share.cancelled():
                share.set_result(whole and Scored(whole, slice(start, stop), converted))
