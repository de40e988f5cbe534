"""Slow, silent and heavy clients, and a machine that runs short."""

import json
import resource
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import psutil
import pytest

from tests.samples import BUTTERFLY, as_csv, refusal, samples
from tests.server import Server, wait_until

LARGE = b"wing_span,weight\n" + b"1.5,2.5\n" * 200_000


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store"), max_client_seconds=0.5, keep_alive_seconds=5) as server:
        server.train(samples())
        yield server


def connect(server, sent=b""):
    connection = socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=30)
    connection.sendall(sent)
    return connection


def head(length, path="/predict", more=""):
    headers = f"Host: localhost\r\nContent-Type: text/csv\r\nContent-Length: {length}\r\n{more}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n".encode()


def until_closed(connection):
    received = b""
    with suppress(ConnectionResetError):
        while chunk := connection.recv(2**20):
            received += chunk
    return received


@pytest.mark.parametrize(
    "sent", [b"", b"POST /predict HTTP/1.1\r\nHo", head(100), head(100, "/absent") + b"a"]
)
def test_a_connection_that_falls_silent_is_ended(impatient, sent):
    with connect(impatient, sent) as connection:
        assert b" 200 " not in until_closed(connection)


def test_a_connection_that_is_idle_between_requests_stays(impatient):
    with connect(impatient) as connection:
        for pause in (1.6, 0):
            connection.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
            reply = b""
            while not reply.endswith(b"}"):
                reply += connection.recv(4096) or pytest.fail("closed")
            time.sleep(pause)


def test_an_upload_that_trickles_is_told_why_it_ends(impatient):
    with connect(impatient, head(1000, "/train", "Connection: close\r\n") + b"a") as connection:
        for _ in range(500):
            if select.select([connection], [], [], 0.1)[0]:
                break
            connection.sendall(b"a")
        assert b"WINGSPAN_MAX_CLIENT_SECONDS" in until_closed(connection)


def test_a_client_that_stops_reading_gives_its_file_back(impatient):
    with connect(impatient, head(len(LARGE)) + LARGE) as connection:
        assert connection.recv(12) == b"HTTP/1.1 200"
        wait_until(lambda: not impatient.spooled_files())
        assert not until_closed(connection).endswith(b"]}")


def test_a_client_that_reads_slowly_gets_all(impatient):
    with connect(impatient, head(len(LARGE), more="Connection: close\r\n") + LARGE) as connection:
        for _ in range(60):
            assert connection.recv(40_000)
            time.sleep(0.04)
        assert until_closed(connection).endswith(b"]}")


def test_a_refusal_before_100_continue_ends_the_connection(server):
    with connect(server, head(100, "/predict?model=absent", "Expect: 100-continue\r\n")) as connection:
        assert b"connection: close" in until_closed(connection)


def test_slow_uploads_hold_no_place(tmp_path):
    with Server(tmp_path, max_waiting=0) as server, ExitStack() as slow:
        server.train(samples())
        for path in ("/train", "/predict") * 3:
            slow.enter_context(connect(server, head(len(LARGE), path) + LARGE[:1000]))
        assert server.train(samples())["version"] == 2
        assert len(server.predict(LARGE)["predictions"]) == 200_000


def test_a_large_upload_needs_a_place_before_it_is_spooled(tmp_path):
    with Server(tmp_path, max_waiting=0) as server:
        server.train(samples())
        with connect(server, head(len(LARGE)) + LARGE[:-1]):
            wait_until(server.spooled_files)
            assert "WINGSPAN_MAX_WAITING" in refusal(server.post("/predict", LARGE), 429)
            assert server.predict(as_csv([BUTTERFLY]))["version"] == 1
        wait_until(lambda: not server.spooled_files())


def test_replies_that_are_not_read_count_against_the_temporary_space(tmp_path):
    with Server(tmp_path, max_temporary_bytes=10_000_000) as server:
        server.train(samples())
        with connect(server, head(len(LARGE)) + LARGE) as connection:
            assert connection.recv(12) == b"HTTP/1.1 200"
            assert "WINGSPAN_MAX_TEMPORARY_BYTES" in refusal(server.post("/predict", LARGE), 429)
        wait_until(lambda: not server.spooled_files())
        assert server.post("/columns", LARGE).status_code == 200


def test_lines_go_by_work_and_not_by_bytes(tmp_path):
    many = [{"wing_span": at % 500 + at / 3000, "weight": at % 7, "label": at % 500} for at in range(1000)]
    with Server(tmp_path) as server, ThreadPoolExecutor(1) as thread:
        server.train(many, folds=0, basis="linear", tolerance=0.5)
        (trainer,) = server.children()
        server.predict(as_csv([BUTTERFLY] * 41))
        (small,) = set(server.children()) - {trainer}
        heavy = as_csv([BUTTERFLY] * 2000)  # few bytes, and a million scores
        server.predict(heavy, top=1)
        (large,) = set(server.children()) - {trainer, small}
        large.suspend()
        waiting = thread.submit(server.predict, heavy, top=1)
        try:
            for body in ([BUTTERFLY] * 41, as_csv([BUTTERFLY] * 41)) * 5:
                assert server.predict(body)["version"] == 1
            assert not waiting.done()
        finally:
            large.resume()


def test_idle_connections_make_way_and_a_lack_of_descriptors_is_named(tmp_path):
    with Server(tmp_path) as server, ExitStack() as idle:
        server.train(samples())
        process = psutil.Process(server.process.pid)
        process.rlimit(resource.RLIMIT_NOFILE, (100, 100))
        for _ in range(150):
            idle.enter_context(connect(server, b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")).recv(4096)
        for_a_worker = as_csv([BUTTERFLY] * 2000)
        assert server.predict(for_a_worker)["version"] == 1
        process.rlimit(resource.RLIMIT_NOFILE, (3, 100))
        assert "file descriptors" in refusal(server.post("/predict", for_a_worker), 503)
        process.rlimit(resource.RLIMIT_NOFILE, (100, 100))


def test_serving_processes_map_nothing_in_the_temporary_folder(tmp_path):
    """A write to a mapped file on a full disk kills the process."""
    (scratch := tmp_path / "scratch").mkdir()
    with Server(tmp_path / "store", workers=2, demo=True, environment={"TMPDIR": str(scratch)}) as server:
        server.predict(BUTTERFLY)
        mapped = [region.path for child in server.children() for region in child.memory_maps()]
    assert any("wingspan-metrics" in path for path in mapped)
    assert not any(str(scratch) in path for path in mapped)


def test_a_request_has_an_id_in_its_reply_its_error_and_the_log(tmp_path):
    with Server(tmp_path, log_requests=True) as server:
        assert (
            server.post("/train", samples(), {"X-Request-ID": "mine-1"}).headers["x-request-id"] == "mine-1"
        )
        unfit = [server.http.get("/absent", headers={"X-Request-ID": text}) for text in ("a b", "a" * 201)]
        ids = [reply.json()["request_id"] for reply in unfit]
        assert ids == [reply.headers["x-request-id"] for reply in unfit] and len({*ids, "a b"}) == 3
        wait_until(lambda: ids[1] in server.log)
        everything = server.log.splitlines()
        lines = [json.loads(line) for line in everything if line.startswith("{")]
    assert len(lines) == len(everything) - 1  # all but the line that says where it serves
    logged = [(line["event"], line.get("status"), line["request_id"]) for line in lines]
    assert logged[:3] == [("trained", None, "mine-1"), ("request", 201, "mine-1"), ("request", 404, ids[0])]


def test_problems_have_a_type_and_405_names_every_method(server):
    assert server.post("/predict", {}).json()["type"] == "urn:wingspan:problem:invalid-input"
    reply = server.http.post("/models/insects/live")
    assert (reply.json()["type"], reply.headers["allow"]) == ("about:blank", "GET, HEAD, PUT")
    assert server.http.head("/models/insects/live").status_code == 200
