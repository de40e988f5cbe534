import asyncio
import json
from contextlib import closing

import numpy as np
import pytest

from app.api.answers import TableDialect
from app.errors import InvalidInput
from app.service.batching import Batcher
from app.service.operations import Service
from app.service.predictor import Predictor
from app.settings import Settings
from app.store import open_store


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


def test_company_changes_no_digit_of_an_answer(predictor, monkeypatch):
    async def ask():
        batcher = Batcher()
        return await asyncio.gather(*(batcher.score(predictor, values) for values in requests))

    random = np.random.default_rng(1)
    requests = [random.normal(4, 6, (count, 2)) for count in [1, 3, 1, 7] * 10]
    alone = [predictor.model.predict(values) for values in requests]
    calls, predict = [], predictor.predict
    monkeypatch.setattr(predictor, "predict", lambda *given: calls.append(given) or predict(*given))
    np.testing.assert_equal([scored.prediction for scored in asyncio.run(ask())], alone)
    assert len(calls) == 1


def test_each_gets_its_own_rows_and_only_the_request_at_fault_fails(server, predictor):
    async def ask(bodies):
        with closing(Service(Settings(store=str(server.store)))) as service:
            dialect = TableDialect("application/json", None, as_csv=False, light=True)
            asking = (
                service.predict_at_once(predictor, dialect, json.dumps(rows).encode()) for rows in bodies
            )
            return await asyncio.gather(*asking, return_exceptions=True)

    good = [[{"wing_span": n, "weight": weight} for weight in (None, n, 90)[n % 2 :]] for n in range(4)]
    expected = [server.predict(rows, model="batched") for rows in good]
    answers = asyncio.run(ask(good))
    assert [json.loads(answer.content) for answer in answers] == expected
    assert [answer.tally for answer in answers] == [(2, 1)] * 4

    refused, *answers = asyncio.run(ask([[good[1][0], {"wing_span": 1e200, "weight": 1}], *good]))
    assert isinstance(refused, InvalidInput) and "Row 2" in str(refused)
    assert [json.loads(answer.content) for answer in answers] == expected
