"""What only a bucket does: outages, lost replies and servers that are not quite S3."""

import subprocess
import sys

import pytest
from obstore.exceptions import AlreadyExistsError, GenericError
from obstore.store import S3Store

from app.store import Away, check_store, open_store
from tests.s3 import READ_ONLY_KEY
from tests.store.helpers import MODEL, add, eventually, listed
from wingspan.errors import Unavailable


@pytest.fixture
def location(s3_server, monkeypatch):
    s3_server.use(monkeypatch)
    return s3_server.new_location()


def intercept_puts(monkeypatch, folder, interceptor):
    """Hand each put into `folder` to `interceptor`, as a function that would send it."""
    put = S3Store.put

    def intercepted(client, path, data, **options):
        def send():
            return put(client, path, data, **options)

        return interceptor(send) if f"/{folder}/" in path else send()

    monkeypatch.setattr(S3Store, "put", intercepted)


@pytest.mark.parametrize("folder", ["versions", "log"])
@pytest.mark.parametrize(
    ("lands", "error"),
    [(True, GenericError), (False, GenericError), (True, AlreadyExistsError), (False, AlreadyExistsError)],
    ids=["reply lost", "request lost", "sent twice", "rival gave up"],
)
def test_an_unconfirmed_put_is_neither_doubled_nor_dropped(store, reopen, monkeypatch, folder, lands, error):
    failures = [error("synthetic")]

    def fail_once(send):
        if not failures:
            return send()
        if lands:
            send()
        raise failures.pop()

    intercept_puts(monkeypatch, folder, fail_once)
    assert add(store, "once") == 1
    assert not failures
    assert (listed(reopen()), reopen().read(MODEL, 1)["mark"]) == ([1], "once")
    assert store.files.children("insects/log") == ["000001.json"]


def test_an_entry_that_lands_after_the_refusal_still_has_its_version(store, location, monkeypatch):
    delayed = []

    def time_out(send):
        delayed.append(send)
        raise GenericError("synthetic")

    intercept_puts(monkeypatch, "log", time_out)
    with pytest.raises(Unavailable, match="may or may not"):
        add(store, "late")
    delayed[0]()
    eventually(lambda: store.live(MODEL) == 1)
    assert (store.read(MODEL, 1)["mark"], check_store(location).problems) == ("late", [])


def test_predicting_never_asks_the_bucket(store, reopen, monkeypatch):
    follower = reopen()
    for number in (1, 2, 3):
        add(store, number)
        eventually(lambda number=number: follower.live(MODEL) == number)
    for replica in (store, follower, reopen()):
        replica.close()
        monkeypatch.setattr(replica.files, "client", None)
        assert replica.read(MODEL, replica.resolve(MODEL, None))["mark"] == 3
        assert (replica.names(), replica.resolve(MODEL, 1), replica.live("bees")) == ([MODEL], 1, None)
    assert sorted(follower.catalog.require(MODEL).held) == [2, 3]


def test_an_outage_stops_changes_and_nothing_else(s3_server, store, location):
    for mark in (1, 2, 3):
        add(store, mark)
    s3_server.stop()
    try:
        eventually(lambda: not store.reachable)
        assert store.read(MODEL, store.resolve(MODEL, None))["mark"] == 3
        for refused in (store.require_writable, lambda: add(store), lambda: store.read(MODEL, 1)):
            with pytest.raises(Unavailable, match="cannot be reached") as refusal:
                refused()
            assert "127.0.0.1" not in str(refusal.value)
        with pytest.raises(Unavailable, match=f"{location} cannot be opened"):
            open_store(location)
    finally:
        s3_server.start()
    eventually(lambda: store.reachable)
    assert (add(store), store.read(MODEL, 1)["mark"]) == (4, 1)


def test_a_key_that_can_only_read_still_follows(store, reopen, location, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", READ_ONLY_KEY)
    reader = reopen()
    assert location in reader.write_problem
    add(store)
    eventually(lambda: reader.live(MODEL) == 1)
    with pytest.raises(Unavailable, match="read-only"):
        reader.require_writable()


def test_a_bucket_that_ignores_conditional_puts_is_refused(location, monkeypatch):
    put = S3Store.put
    monkeypatch.setattr(S3Store, "put", lambda client, path, data, **_: put(client, path, data))
    with pytest.raises(Unavailable, match="If-None-Match"):
        open_store(location)


def test_a_bucket_that_does_not_exist_is_refused(location):
    with pytest.raises(Unavailable, match="s3://absent/store cannot be opened"):
        open_store("s3://absent/store")


def test_only_a_bucket_needs_the_extra(tmp_path):
    program = (
        "import sys; sys.modules['obstore'] = None; from app.store import open_store;"
        "open_store(sys.argv[1]); print('folder opened'); open_store('s3://models')"
    )
    result = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True)
    assert result.stdout == "folder opened\n"
    assert "s3 extra" in result.stderr


def test_a_training_that_lost_the_bucket_leaves_no_rows_once_it_is_stored(store, location, monkeypatch):
    def lose_it():
        if store.files.exists("insects/specimens/000001.parquet") and not lost:
            lost.append(True)
            raise Away("synthetic")

    lost = []
    with pytest.raises(Away):
        add(store, specimens=b"rows", precondition=lose_it)
    add(store, specimens=b"rows")
    assert check_store(location).notes == []
