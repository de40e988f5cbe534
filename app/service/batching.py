"""Small requests that arrive in the same turn of the event loop are scored together.

numpy costs about the same for one row as for a hundred, so a busy server does much less work this way.
No request waits for a batch to fill.
"""

import asyncio
from typing import Any

import numpy as np

from app.service.predictor import Predictor
from app.service.scored import Scored


class Batcher:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: dict[Predictor, list[tuple[np.ndarray, asyncio.Future[Scored | None]]]] = {}

    def score(self, predictor: Predictor, values: np.ndarray) -> asyncio.Future[Scored | None]:
        """Gives None if any request of the batch cannot be scored: each must then score alone."""
        if predictor not in self._waiting:
            self._waiting[predictor] = []
            self._loop.call_soon(self._score_waiting, predictor)
        share: asyncio.Future[Scored | None] = self._loop.create_future()
        self._waiting[predictor].append((values, share))
        return share

    def _score_waiting(self, predictor: Predictor) -> None:
        waiting = self._waiting.pop(predictor)
        values = np.concatenate([rows for rows, _ in waiting])
        try:
            whole = predictor.predict(values, range(len(values)))
        except Exception:  # the request at fault meets it again, alone
            whole = None
        converted: dict[object, list[Any]] = {}
        stop = 0
        for rows, share in waiting:
            start, stop = stop, stop + len(rows)
            if not share.cancelled():
                share.set_result(whole and Scored(whole, slice(start, stop), converted))
