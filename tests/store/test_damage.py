import pytest

from app.store import check_store, open_store
from app.store.layout import FORMAT
from tests.store.helpers import MODEL, add, eventually, listed
from wingspan.errors import Damaged, Unavailable

HARMS = {
    "cut short": lambda files, path: files.replace(path, files.read(path)[:-20]),
    "emptied": lambda files, path: files.replace(path, b""),
    "edited": lambda files, path: files.replace(
        path, files.read(path).replace(b'"version": ', b'"version": 1')
    ),
    "removed": lambda files, path: files.remove(path),
    "swapped": lambda files, path: files.replace(path, files.read(path[:-6] + "1.json")),
}
each_harm = pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)


@pytest.fixture
def files(store):
    """The files of a store that has versions 1, 2 and the live 3, and is not being served."""
    for mark in (1, 2, 3):
        add(store, mark)
    store.close()
    return store.files


def make_newer(files, path):
    files.replace(path, files.read(path).replace(b'"format": %d' % FORMAT, b'"format": 99'))


@each_harm
def test_a_damaged_version_is_named_and_the_others_work(files, reopen, location, harm):
    harm(files, "insects/versions/000002.json")
    store = reopen()

    assert [version["damaged"] for version in store.versions(MODEL, 10, None)] == [False, True, False]
    assert [store.read(MODEL, number)["mark"] for number in (1, 3)] == [1, 3]
    for operation in (store.read, store.promote):
        with pytest.raises(Damaged, match="Version 2 of 'insects'"):
            operation(MODEL, 2)
    report = check_store(location)
    assert (report.versions, len(report.problems)) == (3, 1)
    assert report.problems[0].startswith("insects/versions/000002.json: ")

    store.delete(MODEL, 2)
    assert check_store(location).problems == []


@each_harm
def test_a_damaged_live_version_has_no_stand_in(files, reopen, harm):
    harm(files, "insects/versions/000003.json")
    store = reopen()
    with pytest.raises(Damaged, match="Version 3"):
        store.read(MODEL, store.resolve(MODEL, None))
    assert add(store) == store.live(MODEL) == 4


@each_harm
def test_a_damaged_last_entry_has_no_stand_in(files, reopen, location, harm):
    harm(files, "insects/log/000003.json")
    store = reopen()

    assert (store.live(MODEL), store.names(), store.read(MODEL, 1)["mark"]) == (None, [MODEL], 1)
    for needs_live in (
        lambda: store.resolve(MODEL, None),
        lambda: store.live_history(MODEL),
        lambda: store.delete(MODEL, 1),
        lambda: add(store, promote=False),
        lambda: add(store, guard=lambda live: None),
    ):
        with pytest.raises(Damaged, match="Log entry 3 of 'insects'"):
            needs_live()
    assert check_store(location).problems[0].startswith("insects/log/000003.json: ")

    store.promote(MODEL, 2)
    assert reopen().resolve(MODEL, None) == 2
    assert add(store) == 4


@each_harm
def test_a_damaged_older_entry_costs_only_its_own_version(files, reopen, harm):
    harm(files, "insects/log/000002.json")
    files.remove("insects/head.json")
    store = reopen()
    assert (store.resolve(MODEL, None), listed(store)) == (3, [3, 1])
    with pytest.raises(Damaged, match="Log entry 2"):
        store.resolve(MODEL, 2)


def test_a_lost_log_is_not_an_empty_store(files, reopen):
    for position in (1, 2, 3):
        files.remove(f"insects/log/00000{position}.json")
    with pytest.raises(Damaged):
        reopen().resolve(MODEL, None)
    assert add(reopen()) == 4


@pytest.mark.parametrize("path", ["insects/log/000003.json", "insects/versions/000003.json"])
def test_a_restored_file_is_taken_up_with_no_restart(files, reopen, path):
    backup = files.read(path)
    files.replace(path, b"{")
    store = reopen()
    files.replace(path, backup)
    eventually(lambda: store.live(MODEL) == 3)
    assert store.read(MODEL, 3)["mark"] == 3


def test_a_running_process_sees_past_an_entry_lost_before_it_looked(store, reopen):
    add(store)
    idle = reopen()
    idle.close()
    add(store)
    add(store)
    store.files.remove("insects/log/000002.json")
    if store.remote:
        idle.catalog.load_all()  # one round of the follower
    eventually(lambda: idle.live(MODEL) == 3)


def test_a_damaged_head_does_no_harm(files, reopen):
    files.replace("insects/head.json", b"")
    assert reopen().resolve(MODEL, None) == 3


@pytest.mark.parametrize("path", ["log/000001.json", "log/000003.json", "versions/000003.json", "head.json"])
def test_a_newer_format_is_refused_by_name_and_untouched(files, location, monkeypatch, path):
    make_newer(files, f"insects/{path}")
    for operation in ("create", "replace", "remove"):
        monkeypatch.setattr(type(files), operation, lambda *_: pytest.fail("wrote to the store"))
    with pytest.raises(Unavailable, match=f"store format 99, and this Wingspan reads up to {FORMAT}"):
        open_store(location)
    assert "format 99" in check_store(location).problems[0]


def test_a_newer_format_that_appears_later_stops_changes(store):
    add(store)
    store.files.replace("insects/log/000002.json", b'{"format": 99}')
    for operation in (
        lambda: add(store),
        lambda: store.promote(MODEL, 1),
        lambda: store.resolve(MODEL, None),
    ):
        with pytest.raises(Unavailable, match="format 99"):
            operation()
    assert store.files.children("insects/versions") == ["000001.json"]


def test_a_version_in_a_newer_format_is_not_erased(files, reopen):
    make_newer(files, "insects/versions/000001.json")
    with pytest.raises(Unavailable, match="format 99"):
        reopen().delete(MODEL, 1)
    assert files.exists("insects/versions/000001.json")


def test_damaged_specimens_are_named_and_spare_their_version(store, location):
    add(store, specimens=b"rows")
    store.files.replace("insects/specimens/000001.parquet", b"rowz")
    with pytest.raises(Damaged, match="specimens of version 1"):
        store.specimens(MODEL, 1)
    assert store.read(MODEL, 1) and "specimens/000001.parquet" in check_store(location).problems[0]


def test_a_model_whose_log_is_damaged_can_be_deleted(files, reopen):
    files.replace("insects/log/000003.json", b"")
    store = reopen()
    store.delete_model(MODEL)
    assert reopen().names() == [] and add(store) == 4
