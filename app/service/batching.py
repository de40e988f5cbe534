"""Small requests that arrive in the same turn of the event loop are scored together.

numpy costs about the same for one row as for a hundred, so a busy server does much less work this way.
No request waits for a batch to fill.
"""

import asyncio

import numpy as np

from app.service.predictor import Predictor
from app.svm import Prediction
from app.tables import Queries

# A request with more scores than this gains nothing from company.
SMALL_SCORES = 500


class Batcher:
    def __init__(self) -> None:
        self._waiting: dict[Predictor, list[tuple[np.ndarray, asyncio.Future[Prediction | None]]]] = {}

    async def predict(self, predictor: Predictor, queries: Queries) -> Prediction:
        if len(queries.values) * len(predictor.classes) <= SMALL_SCORES:
            loop = asyncio.get_running_loop()
            if predictor not in self._waiting:
                self._waiting[predictor] = []
                loop.call_soon(self._score, predictor)
            share: asyncio.Future[Prediction | None] = loop.create_future()
            self._waiting[predictor].append((queries.values, share))
            if prediction := await share:
                return prediction
        return predictor.predict(queries.values, queries.row_numbers)

    def _score(self, predictor: Predictor) -> None:
        waiting = self._waiting.pop(predictor)
        values = np.concatenate([rows for rows, _ in waiting])
        try:
            together = predictor.predict(values, np.arange(len(values)))
        except Exception:  # each then scores alone, so that only the request at fault fails
            together = None
        start = 0
        for rows, share in waiting:
            if not share.cancelled():
                share.set_result(together and _part(together, slice(start, start + len(rows))))
            start += len(rows)


def _part(prediction: Prediction, rows: slice) -> Prediction:
    labels, scores, probabilities, unfamiliar = prediction
    probabilities = None if probabilities is None else probabilities[rows]
    return Prediction(labels[rows], scores[rows], probabilities, unfamiliar[rows])
