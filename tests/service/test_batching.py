import asyncio
from contextlib import closing

import numpy as np
import pytest

from app.errors import InvalidInput
from app.service.batching import Batcher
from app.service.predictor import Predictor
from app.store import open_store
from app.tables import Queries


@pytest.fixture(scope="module")
def predictor(server):
    random = np.random.default_rng(0)
    rows = [
        {"wing_span": random.normal(kind), "weight": random.normal(kind % 4), "label": f"K{kind}"}
        for kind in list(range(12)) * 10
    ]
    server.train(rows, model="batched", basis="quadratic", regularization=0.01)
    with closing(open_store(str(server.store))) as store:
        return Predictor(store.read("batched", 1))


def together(predictor, requests):
    async def ask():
        batcher = Batcher()
        queries = (Queries(values, {}, np.arange(1, len(values) + 1)) for values in requests)
        return await asyncio.gather(
            *(batcher.predict(predictor, one) for one in queries), return_exceptions=True
        )

    return asyncio.run(ask())


def test_company_changes_no_digit_of_an_answer(predictor, monkeypatch):
    random = np.random.default_rng(1)
    requests = [random.normal(4, 6, (count, 2)) for count in [1, 3, 1, 7] * 10]
    alone = [predictor.model.predict(values) for values in requests]
    calls, predict = [], predictor.predict
    monkeypatch.setattr(predictor, "predict", lambda *given: calls.append(given) or predict(*given))
    np.testing.assert_equal(together(predictor, requests), alone)
    assert len(calls) == 1


def test_only_the_request_at_fault_fails(predictor):
    good, bad = np.ones((1, 2)), np.array([[1, 1], [1e200, 1]])
    first, second, third = together(predictor, [good, bad, good])
    assert isinstance(second, InvalidInput) and "Row 2" in str(second)
    np.testing.assert_equal([first, third], [predictor.model.predict(good)] * 2)
