import asyncio
import json
from contextlib import closing

import numpy as np
import pytest

from app.api.v2.codec import TensorCodec
from app.service.prediction.batching import FULL_BATCH_CELLS, Batcher
from app.service.prediction.table_codec import TableCodec
from app.service.registry import Registry
from app.store import open_store
from wingspan.errors import InvalidInput
from wingspan.operations.prediction import Predictor
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import PredictOptions


@pytest.fixture(scope="module")
def predictor(server):
    random = np.random.default_rng(0)
    rows = [
        {"wing_span": random.normal(kind), "weight": random.normal(kind % 4), "label": f"K{kind}"}
        for kind in list(range(12)) * 10
    ]
    server.train(rows, model="batched", basis="quadratic", regularization=0.01, missing="skip")
    with closing(open_store(str(server.store))) as store:
        return Predictor(Registry(store).read("batched", 1))


@pytest.fixture
def batch_sizes(predictor, monkeypatch):
    sizes, compute = [], predictor.compute
    monkeypatch.setattr(
        predictor, "compute", lambda *given: sizes.append(len(given[0].values)) or compute(*given)
    )
    return sizes


def named(values):
    rows = [{"wing_span": wing_span, "weight": weight} for wing_span, weight in values]
    return TableCodec("application/json", PredictOptions(), as_csv=False), json.dumps(rows).encode()


def tensor(values, output):
    given = {"name": "x", "shape": [len(values), 2], "datatype": "FP64", "data": np.ravel(values).tolist()}
    return TensorCodec(None), json.dumps({"inputs": [given], "outputs": [{"name": output}]}).encode()


def together(predictor, requests, cancelled=(), record=lambda predictor, totals: None):
    async def ask():
        batcher = Batcher(Limits(), record)
        promises = [batcher.answer(predictor, *request) for request in requests]
        for position in cancelled:
            promises[position].cancel()
        return await asyncio.wait_for(asyncio.gather(*promises, return_exceptions=True), 60)

    return asyncio.run(ask())


def alone(predictor, requests):
    return [together(predictor, [request])[0] for request in requests]


def test_company_changes_no_byte_of_an_answer(predictor, batch_sizes):
    random, requests = np.random.default_rng(1), []
    for count in [1, 3, 1, 40] * 3:
        requests.append(named(random.normal(4, 6, (count, 2))))
        requests += [tensor(random.normal(4, 6, (count, 2)), name) for name in ("scores", "probabilities")]
    answers = together(predictor, requests)
    assert batch_sizes == [135] * 3  # with shortlists, with probabilities alone, and with neither
    assert answers == alone(predictor, requests)


def test_batches_stay_small_and_a_large_request_is_left_for_a_worker(predictor, batch_sizes):
    random = np.random.default_rng(2)
    requests = [named(random.normal(4, 6, (count, 2))) for count in [500] * 6 + [2000] + [500] * 6]
    answers = together(predictor, requests)
    assert sum(batch_sizes) == 6000 and len(batch_sizes) < 6
    assert (max(batch_sizes) - 500) * predictor.cells_per_row < FULL_BATCH_CELLS
    assert [position for position, answer in enumerate(answers) if answer is None] == [6]
    assert answers == alone(predictor, requests)


@pytest.mark.parametrize("value", [1e200, "long"])
def test_each_gets_its_own_rows_and_only_the_request_at_fault_fails(predictor, value):
    good = [named([(n, weight) for weight in (None, n, 90)[n % 2 :]]) for n in range(4)]
    expected = alone(predictor, good)
    recorded = []
    assert together(predictor, good, record=lambda _, totals: recorded.append(totals)) == expected
    assert [(each.rows, each.unfamiliar, each.rows_with_confidence) for each in recorded] == [(8, 4, 8)]

    refused, *answers = together(predictor, [named([(1, 1), (value, 1)]), *good])
    assert isinstance(refused, InvalidInput) and "Row 2" in str(refused)
    assert answers == expected


def test_a_cancelled_request_spares_the_others(predictor):
    requests = [named([(n, n)]) for n in range(3)]
    assert together(predictor, requests, cancelled=[1])[::2] == alone(predictor, requests[::2])
