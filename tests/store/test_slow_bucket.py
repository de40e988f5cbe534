"""Large files through a throttled bucket, and what a failed training leaves in it."""

import random

import pytest

from app.store import Away, Report, bucket, check_store
from tests.flaky import STALL, flaky_proxy
from tests.store.helpers import MODEL, add, before_next_write, eventually, listed
from wingspan.errors import Unavailable

ROWS = random.Random(0).randbytes(8_000_000)
AWAY = 503, "ServiceUnavailable"


@pytest.fixture
def proxy(s3_server):
    with flaky_proxy(s3_server) as running:
        yield running


@pytest.fixture
def location(s3_server, proxy, monkeypatch):
    s3_server.use(monkeypatch)
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", proxy.endpoint)
    return s3_server.new_location()


def left_over(store):
    return [
        name for folder in ("versions", "specimens") for name in store.files.children(f"{MODEL}/{folder}")
    ]


def test_specimens_that_take_longer_than_a_stall_are_saved_and_read_at_one_go(store, proxy):
    proxy.bytes_per_second = len(ROWS) // (bucket.SILENT_SECONDS + 2)
    assert add(store, specimens=ROWS) == 1
    assert store.specimens(MODEL, 1) == ROWS
    assert [method for method, path in proxy.requests if path.endswith(".parquet")] == ["PUT", "GET"]


def test_a_download_is_not_bounded_by_obstores_half_minute(store, proxy):
    add(store, specimens=ROWS)
    proxy.bytes_per_second = len(ROWS) // 32
    assert store.specimens(MODEL, 1) == ROWS


def test_a_small_put_that_stalls_is_given_up_and_sent_again(store, proxy):
    stalls = [STALL]
    proxy.fault = lambda method, path: method == "PUT" and "/log/" in path and stalls and stalls.pop()
    assert add(store, specimens=ROWS) == 1 and not stalls


@pytest.mark.parametrize("folder", ["versions", "specimens"])
def test_files_that_cannot_be_put_change_nothing(store, proxy, folder):
    proxy.fault = lambda method, path: method == "PUT" and f"/{folder}/" in path and AWAY
    with pytest.raises(Away, match="nothing was changed"):
        add(store, specimens=b"rows")
    eventually(lambda: not left_over(store))


def test_files_that_an_outage_left_go_once_the_bucket_is_back(store, proxy):
    def from_the_specimens_on(method, path):
        return any(asked.endswith(".parquet") for _, asked in proxy.requests) and AWAY

    proxy.fault = from_the_specimens_on
    with pytest.raises(Away):
        add(store, specimens=b"rows")
    proxy.fault = lambda method, path: None
    eventually(lambda: not left_over(store))


def test_files_whose_entry_may_land_yet_stay_until_another_has_its_place(store, reopen, location, proxy):
    proxy.fault = lambda method, path: method == "PUT" and "/log/" in path and AWAY
    with pytest.raises(Unavailable, match="may or may not"):
        add(store, specimens=b"rows")
    proxy.fault = lambda method, path: None
    assert left_over(store) == ["000001.json", "000001.parquet"]
    assert add(reopen(), specimens=b"others") == 2
    eventually(lambda: left_over(store) == ["000002.json", "000002.parquet"])
    assert listed(store) == [2] and check_store(location).problems == []


def test_a_rivals_version_of_the_same_number_is_left_alone(store, reopen, location, proxy, monkeypatch):
    store.close()  # so that it looks for what it left only at its next change
    proxy.fault = lambda method, path: (
        any("PUT" in each and "/versions/" in each[1] for each in proxy.requests) and AWAY
    )
    with pytest.raises(Away):
        add(store, specimens=b"rows")
    proxy.fault = lambda method, path: None
    rival = reopen()
    before_next_write(
        rival, monkeypatch, lambda: add(store)
    )  # the rival's files are there, and not its entry
    assert add(rival, specimens=b"others") == 1
    assert rival.specimens(MODEL, 1) == b"others" and check_store(location) == Report(versions=2)
