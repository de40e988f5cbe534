"""Real servers on a bucket that stalls, fails and refuses."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.flaky import STALL, flaky_proxy
from tests.samples import BUTTERFLY, refusal, samples
from tests.server import WINGSPAN, Server, clean_environment, wait_until

AWAY = 503, "ServiceUnavailable"


@pytest.fixture
def proxy(s3_server, monkeypatch):
    with flaky_proxy(s3_server) as running:
        s3_server.use(monkeypatch)
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", running.endpoint)
        yield running


@pytest.fixture
def server(s3_server, proxy):
    with Server(s3_server.new_location()) as running:
        for _ in range(2):
            running.train(samples(), folds=0)
        yield running


def is_away(server):
    return "wingspan_store_reachable 0" in server.http.get("/metrics").text


def test_a_training_outlasts_an_outage_and_metadata_needs_no_bucket(server, proxy):
    (worker,) = server.children()
    worker.suspend()
    with ThreadPoolExecutor(1) as thread:
        training = thread.submit(server.train, samples(), folds=0)
        wait_until(server.spooled_files)
        proxy.fault = lambda method, path: AWAY
        wait_until(lambda: is_away(server))
        worker.resume()
        assert server.http.get("/v2/models/insects").json()["versions"] == ["1", "2"]
        failed = len(proxy.requests)
        wait_until(lambda: len(proxy.requests) > failed + 6)
        proxy.fault = lambda method, path: None
        assert training.result()["version"] == 3


def test_a_stalled_read_is_tried_again(server, proxy):
    stalls = [STALL]
    proxy.fault = lambda method, path: "specimens/000001" in path and stalls and stalls.pop()
    assert server.http.get("/models/insects/versions/1/specimens").status_code == 200
    assert not stalls


def test_a_refused_read_or_delete_is_named(server, proxy):
    proxy.fault = lambda method, path: "specimens/000001" in path and (403, "AccessDenied")
    assert "AccessDenied" in refusal(server.http.get("/models/insects/versions/1/specimens"), 503)
    proxy.fault = lambda method, path: method in ("DELETE", "POST") and (403, "AccessDenied")
    assert "AccessDenied" in refusal(server.http.delete("/models/insects/versions/1"), 507)
    proxy.fault = lambda method, path: None
    refusal(server.http.delete("/models/insects/versions/1"), 404)
    checked = subprocess.run(
        [*WINGSPAN, "check", "--store", server.store], capture_output=True, env=clean_environment()
    )
    assert checked.stdout == b"Checked 1 versions: the store is sound.\n"


@pytest.mark.parametrize(
    ("store", "variables", "cause"),
    [
        ("s3://models/a", {"AWS_SECRET_ACCESS_KEY": "made-up"}, "SignatureDoesNotMatch"),
        ("s3://absent/a", {}, "NoSuchBucket"),
    ],
)
def test_start_up_names_the_cause(proxy, store, variables, cause):
    command = [*WINGSPAN, "serve", "--port", "0", "--store", store]
    result = subprocess.run(
        command, capture_output=True, text=True, env=clean_environment(**variables), timeout=60
    )
    assert result.returncode == 1 and cause in result.stderr


def test_while_the_bucket_is_away_the_server_lives_as_long_as_one_process_serves(s3_server, proxy):
    def serving():
        return [child for child in server.children() if "spawn_main" in " ".join(child.cmdline())]

    def predicts():
        return httpx.post(f"{server.url}/predict", json=BUTTERFLY, trust_env=False).raise_for_status()

    with Server(s3_server.new_location(), workers=2, demo=True) as server:
        answered = set()  # a request's id starts with a mark of its process
        wait_until(
            lambda: answered.add(predicts().headers["x-request-id"].partition("-")[0]) or len(answered) == 2
        )
        first, second = serving()
        proxy.fault = lambda method, path: AWAY
        first.kill()
        wait_until(lambda: server.log.count("failed to start") >= 2)
        assert predicts()
        second.kill()
        assert server.process.wait(60) == 1
