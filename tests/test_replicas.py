"""Three real servers on one store."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event

import pytest

from app.store.catalog import FOLLOW_SECONDS
from tests.s3 import S3Server
from tests.samples import BUTTERFLY, refusal, samples
from tests.server import Server, wait_until

MAX_PREDICTIONS = 10_000


@contextmanager
def three_replicas(store):
    with ExitStack() as stack:
        yield [stack.enter_context(Server(store)) for _ in range(3)]


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="module")
def on_bucket(s3):
    with pytest.MonkeyPatch.context() as monkeypatch:
        s3.use(monkeypatch)
        with three_replicas(s3.new_location()) as replicas:
            yield replicas


@pytest.fixture(scope="module")
def on_folder(tmp_path_factory):
    with three_replicas(tmp_path_factory.mktemp("store")) as replicas:
        yield replicas


def served(replicas, model):
    return [replica.post("/predict", BUTTERFLY, model=model).json().get("version") for replica in replicas]


def reachable(replica):
    lines = replica.http.get("/metrics").text.splitlines()
    [value] = [line.split()[1] for line in lines if line.startswith("wingspan_store_reachable ")]
    return float(value)


@pytest.mark.parametrize("store", ["on_folder", "on_bucket"])
def test_thirty_trainings_at_once_are_versions_one_to_thirty(request, store, model):
    replicas = request.getfixturevalue(store)
    with ThreadPoolExecutor(30) as pool:
        trained = list(
            pool.map(
                lambda turn: replicas[turn % 3].train(samples(seed=turn), model=model, folds=0), range(30)
            )
        )

    assert sorted(version["version"] for version in trained) == list(range(1, 31))
    wait_until(lambda: served(replicas, model) == [30, 30, 30])
    for replica in replicas:
        listing = f"/models/{model}/versions?limit=100"
        wait_until(lambda: len(replica.http.get(listing).json()["versions"]) == 30)  # noqa: B023
        for version in trained:
            stored = replica.http.get(f"/models/{model}/versions/{version['version']}").json()
            assert stored["theta"] == version["theta"]


@pytest.mark.parametrize("store", ["on_folder", "on_bucket"])
def test_additions_at_once_lose_no_row_retries_add_none_and_a_deletion_reaches_all(request, store, model):
    replicas = request.getfixturevalue(store)
    replicas[0].train(samples(), model=model, folds=0)

    def add_week(turn):
        week = turn // 2  # each is sent to two replicas
        key = {"Idempotency-Key": f"{model}-{week}"}
        reply = replicas[turn % 3].post("/train", samples(1, seed=week + 1), key, model=model, add_to="live")
        return reply.raise_for_status().json()

    with ThreadPoolExecutor(12) as pool:
        added = list(pool.map(add_week, range(12)))
    assert [each["version"] for each in added[::2]] == [each["version"] for each in added[1::2]]
    assert sorted(each["data"]["rows"] for each in added[::2]) == list(range(93, 109, 3))
    last = max(added, key=lambda each: each["data"]["rows"])["version"]
    wait_until(lambda: served(replicas, model) == [last] * 3)

    replicas[1].http.delete(f"/models/{model}").raise_for_status()
    wait_until(lambda: served(replicas, model) == [None] * 3)
    assert replicas[2].train(samples(), model=model, folds=0)["version"] > last


def test_on_a_folder_every_replica_serves_a_change_at_once(on_folder, model):
    for number, replica in enumerate(on_folder, 1):
        replica.train(samples(), model=model, folds=0)
        assert served(on_folder, model) == [number] * 3
    on_folder[0].http.put(f"/models/{model}/live", json={"version": 1}).raise_for_status()
    assert served(on_folder, model) == [1, 1, 1]


def test_on_a_bucket_a_replica_serves_its_own_change_at_once_and_the_others_follow(on_bucket, model):
    assert 2 * FOLLOW_SECONDS < 1  # the promised second has room for a poll that just missed the change
    for number, replica in enumerate(on_bucket, 1):
        replica.train(samples(), model=model, folds=0)
        assert served([replica], model) == [number]
        wait_until(lambda number=number: served(on_bucket, model) == [number] * 3)
    on_bucket[0].http.put(f"/models/{model}/live", json={"version": 1}).raise_for_status()
    assert served(on_bucket[:1], model) == [1]
    wait_until(lambda: served(on_bucket, model) == [1, 1, 1])


def test_predictions_go_on_while_the_bucket_is_stopped_and_started(s3, on_bucket, model):
    on_bucket[0].train(samples(), model=model, folds=0)
    # Only the live number is asked for: no replica has predicted with this model when the bucket goes.
    wait_until(lambda: all(replica.http.get(f"/models/{model}/live").is_success for replica in on_bucket))
    over = Event()

    def keep_predicting(replica):
        for made in range(MAX_PREDICTIONS):
            assert replica.predict(BUTTERFLY, model=model)["predictions"][0]["label"] == "Butterfly"
            if over.wait(0.02):
                return made
        return MAX_PREDICTIONS

    with ThreadPoolExecutor(3) as pool, ExitStack() as finish:
        finish.callback(over.set)
        loads = [pool.submit(keep_predicting, on_bucket[0])]
        s3.stop()
        try:
            loads += [pool.submit(keep_predicting, replica) for replica in on_bucket[1:]]
            wait_until(lambda: not any(map(reachable, on_bucket)))
            for replica in on_bucket:
                assert "bucket" in refusal(replica.post("/train", samples(), model=model), 503)
                assert replica.http.get("/ready").status_code == 200
        finally:
            s3.start()
        wait_until(lambda: all(map(reachable, on_bucket)))
        assert on_bucket[1].train(samples(), model=model, folds=0)["version"] == 2
        wait_until(lambda: served(on_bucket, model) == [2, 2, 2])
    assert all(0 < load.result() < MAX_PREDICTIONS for load in loads)
