"""What happens around a training that is under way."""

import json
import os
import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest

from tests.samples import BUTTERFLY, ENDLESS, as_csv, refusal, samples, scores_of
from tests.server import Server, wait_until

LONG_TABLE = as_csv(samples(20_000))


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, max_waiting=0) as running:
        running.train(samples(), folds=0)
        yield running


def ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def training(server):
    """Gives the reply to come, and the worker, once that is busy."""
    (worker,) = server.children()
    idle = worker.cpu_times().user
    with ThreadPoolExecutor(1) as thread, httpx.Client(base_url=server.url, timeout=60) as http:
        headers = {"Content-Type": "text/csv"}
        reply = thread.submit(http.post, "/train", content=LONG_TABLE, headers=headers, params=ENDLESS)
        wait_until(lambda: worker.cpu_times().user > idle + 0.2)
        try:
            yield reply, worker
        finally:
            with suppress(psutil.NoSuchProcess):
                worker.kill()


def test_predictions_go_on_and_surplus_trainings_are_turned_away(server):
    with training(server) as (reply, worker):
        worker.suspend()  # so nothing below can be waiting for the training
        assert server.http.get("/health").status_code == 200
        assert (
            scores_of(server.predict(BUTTERFLY)).tolist()
            == scores_of(server.predict(as_csv([BUTTERFLY]))).tolist()
        )
        surplus = server.post("/train", samples())
        assert "WINGSPAN_MAX_WAITING" in refusal(surplus, 429)
        assert int(surplus.headers["retry-after"]) > 0
        assert not reply.done()


def test_an_evaluation_that_is_turned_away_has_not_read_its_many_specimens(server):
    server.train(LONG_TABLE, model="long", folds=0)
    server.train(LONG_TABLE, model="bare", folds=0, keep_specimens=False)
    (trainer,) = server.children()
    server.predict(LONG_TABLE)
    (worker,) = set(server.children()) - {trainer}
    specimens = server.store / "long/specimens/000001.parquet"
    specimens.write_bytes(b"damaged")  # so that reading them shows
    worker.suspend()
    with ThreadPoolExecutor(2) as threads:
        large = [threads.submit(server.post, "/predict", LONG_TABLE) for _ in range(2)]
        try:
            wait_until(lambda: any(each.done() for each in large))  # turned away, so the other has the slot
            assert server.post("/evaluate", samples(), model="long").status_code == 429
            assert server.post("/evaluate", samples(), model="bare").status_code == 200
        finally:
            worker.resume()
    assert "damaged" in refusal(server.post("/evaluate", samples(), model="long"), 503)


def test_a_large_prediction_holds_up_no_small_one(server):
    (trainer,) = server.children()
    server.predict(LONG_TABLE)
    (worker,) = set(server.children()) - {trainer}
    worker.suspend()
    with ThreadPoolExecutor(1) as thread:
        large = thread.submit(server.predict, LONG_TABLE)
        try:
            for _ in range(20):
                assert (
                    scores_of(server.predict(BUTTERFLY)).tolist()
                    == scores_of(server.predict(as_csv([BUTTERFLY]))).tolist()
                )
            assert not large.done()
        finally:
            worker.resume()
        assert len(large.result()["predictions"]) == 60_000


def test_a_worker_that_dies_fails_its_request_alone(server):
    with training(server) as (reply, worker):
        worker.kill()
        assert "died" in refusal(reply.result(), 503)
    assert server.train(samples(), folds=0)["version"] == 2


def test_a_worker_that_died_idle_fails_nothing(server):
    (worker,) = server.children()
    worker.kill()
    wait_until(lambda: ended(worker) and (not worker.is_running() or worker.num_threads() == 1))
    assert server.train(samples(), folds=0)["version"] == 2


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="capping another process needs Linux")
@pytest.mark.parametrize("spare_megabytes", [0, 20, 100, 200])  # so that it runs out in different places
def test_running_out_of_memory_fails_that_request_alone(server, spare_megabytes):
    (worker,) = server.children()
    cap = worker.memory_info().vms + spare_megabytes * 2**20
    resource.prlimit(worker.pid, resource.RLIMIT_AS, (cap, cap))
    assert "memory" in refusal(server.post("/train", LONG_TABLE + LONG_TABLE.partition("\n")[2] * 60), 503)
    assert server.predict(BUTTERFLY)["version"] == 1
    assert server.train(samples(), folds=0)["version"] == 2


@pytest.mark.parametrize("accept", ["application/json", "text/event-stream"])
def test_a_client_that_leaves_ends_its_training(server, accept):
    (worker,) = server.children()
    idle = worker.cpu_times().user
    query = httpx.QueryParams(ENDLESS)
    head = (
        f"POST /train?{query} HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/csv\r\nAccept: {accept}\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as connection:
        connection.sendall(f"{head}Content-Length: {len(LONG_TABLE)}\r\n\r\n{LONG_TABLE}".encode())
        wait_until(lambda: worker.cpu_times().user > idle + 0.2)
    wait_until(lambda: ended(worker), 20)
    assert server.train(samples(), folds=0)["version"] == 2


def test_a_training_that_takes_too_long_is_stopped(tmp_path):
    with Server(tmp_path, max_training_seconds=0.1) as server:
        assert "WINGSPAN_MAX_TRAINING_SECONDS" in refusal(server.post("/train", LONG_TABLE, **ENDLESS), 422)
        wait_until(lambda: not server.children(), 20)


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_stopping_the_server_leaves_no_process_and_no_half_version(server, stop):
    with training(server) as (reply, worker):
        getattr(server.process, stop)()
        wait_until(lambda: ended(worker), 20)
        if stop == "terminate":
            assert "stopping" in refusal(reply.result(), 503)
    server.stop()
    server.start()
    assert [entry["version"] for entry in server.http.get("/models/insects/versions").json()["versions"]] == [
        1
    ]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="capping another process needs Linux")
@pytest.mark.parametrize("body", [as_csv(samples()), LONG_TABLE], ids=["in the store", "while uploading"])
def test_a_full_disk_loses_nothing(server, body):
    def cap_files(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    before = server.predict(BUTTERFLY)
    cap_files(len(as_csv(samples())) + 1)
    assert os.fspath(server.store) not in refusal(server.post("/train", body), 507)
    assert server.predict(BUTTERFLY) == before
    cap_files(resource.RLIM_INFINITY)
    assert server.train(samples(), folds=0)["live"]
    assert 507 in [json.loads(line).get("status") for line in server.log.splitlines() if line.startswith("{")]


@pytest.mark.skipif(not hasattr(psutil.Process, "memory_maps"), reason="reading mapped files needs Linux")
def test_the_serving_process_never_loads_the_file_libraries(server):
    server.predict(BUTTERFLY)
    for rows in (1, 999, 1001, 30_000):
        server.post("/predict", as_csv([BUTTERFLY] * rows), {"Accept": "text/csv"}).raise_for_status()
    server.post("/predict", [BUTTERFLY] * 1001, {"Accept": "text/csv"}).raise_for_status()
    mapped = " ".join(region.path for region in psutil.Process(server.process.pid).memory_maps())
    assert "numpy" in mapped and "polars" not in mapped


@pytest.mark.parametrize(("path", "media_type"), [("/train", "text/csv"), ("/predict", "application/json")])
def test_refused_bodies_do_not_pile_up(server, path, media_type):
    def resident_after(refusals):
        for _ in range(refusals):
            refusal(server.post(path, body, {"Content-Type": media_type}), 422)
        return psutil.Process(server.process.pid).memory_info().rss

    body = b"\x1f\x8b" * 100_000  # no table and no JSON, and small enough to be held in memory
    before = resident_after(20)
    assert resident_after(200) - before < 50 * len(body)
