import json
import re

import pytest

from app.store import check_store
from tests.store.helpers import MODEL, add, eventually, listed
from wingspan.errors import Conflict, InvalidInput, NotFound


def test_a_version_comes_back_as_given_after_a_restart(store, reopen):
    document = {"theta": [[0.1 + 0.2, -1e-300], [5e22, 3.0]], "classes": ["Käfer\n", "蝶"], "empty": [{}, []]}
    stored = store.add(MODEL, document, promote=True, summary={"rows": 4})

    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", stored["created_at"])
    assert stored == document | {"model": MODEL, "version": 1, "created_at": stored["created_at"]}
    assert reopen().read(MODEL, 1) == stored
    assert reopen().versions(MODEL, 10, None) == [
        {
            "version": 1,
            "live": True,
            "created_at": stored["created_at"],
            "damaged": False,
            "held_back": None,
            "rows": 4,
        }
    ]


def test_a_file_is_plain_json_with_a_line_for_each_row(store):
    add(store)
    data = store.files.read("insects/versions/000001.json")
    assert json.loads(data)["format"] == 3
    assert b"\n    [0.5,-0.5],\n" in data


def test_order_is_by_number_under_a_frozen_clock(store, reopen, monkeypatch):
    monkeypatch.setattr("app.store.store.timestamp", lambda: "2026-01-01T00:00:00Z")
    assert [add(store) for _ in range(12)] == list(range(1, 13))
    restarted = reopen()
    assert listed(restarted) == list(range(12, 0, -1))
    assert restarted.live(MODEL) == 12


def test_pages_skip_deleted_versions(store):
    for _ in range(6):
        add(store)
    store.delete(MODEL, 4)
    pages = [store.versions(MODEL, 2, before) for before in (None, 5, 2, 1)]
    assert [[version["version"] for version in page] for page in pages] == [[6, 5], [3, 2], [1], []]


def test_promotion_and_rollback_are_remembered(store, reopen):
    add(store)
    add(store, promote=False)
    assert store.resolve(MODEL, None) == 1
    for number in (2, 2, 1):
        store.promote(MODEL, number)
        assert store.live(MODEL) == number
    assert [change["version"] for change in reopen().live_history(MODEL)] == [1, 2, 1]


def test_a_model_may_have_no_live_version(store):
    add(store, promote=False)
    assert (store.names(), store.live(MODEL), store.resolve(MODEL, 1)) == ([MODEL], None, 1)
    with pytest.raises(NotFound, match="no live version"):
        store.resolve(MODEL, None)
    store.delete(MODEL, 1)
    assert store.names() == []


def test_models_have_their_own_numbers(store):
    assert [add(store, name=name) for name in ("moths", "bees", "moths")] == [1, 1, 2]
    assert store.names() == ["bees", "moths"]


def test_a_deleted_version_is_erased_and_its_number_never_returns(store, reopen):
    add(store)
    add(store, promote=False)
    store.delete(MODEL, 2)

    assert not store.files.exists("insects/versions/000002.json")
    for operation in (store.resolve, store.read, store.promote, store.delete):
        with pytest.raises(NotFound, match="deleted"):
            operation(MODEL, 2)
    assert add(reopen()) == 3


def test_the_live_version_cannot_be_deleted(store):
    add(store, "kept")
    with pytest.raises(Conflict, match="is live"):
        store.delete(MODEL, 1)
    assert store.read(MODEL, 1)["mark"] == "kept"


@pytest.mark.parametrize("number", [0, -1, 2, 10**30])
def test_an_unknown_version_is_not_found(store, number):
    add(store)
    for operation in (store.resolve, store.read, store.promote, store.delete):
        with pytest.raises(NotFound, match="has no version"):
            operation(MODEL, number)


def test_an_unknown_model_says_how_to_train_and_is_not_remembered(store):
    assert store.live("bees") is None
    for operation in (store.resolve, store.read, store.promote, store.delete):
        with pytest.raises(NotFound, match="no model 'bees'") as refusal:
            operation("bees", 1)
        assert "POST /train?model=bees" in refusal.value.http_advice
    assert store.catalog.logs == {}


def test_a_refusing_guard_stores_nothing_and_costs_no_number(store):
    def refuse(live):
        raise Conflict(f"would displace {live}")

    assert add(store, guard=refuse) == 1
    with pytest.raises(Conflict, match="would displace 1"):
        add(store, guard=refuse)
    assert add(store, guard=refuse, promote=False) == 2


def test_another_process_follows(store, reopen):
    other = reopen()
    for change, live in [
        (lambda: add(store), 1),
        (lambda: add(store), 2),
        (lambda: store.promote(MODEL, 1), 1),
    ]:
        change()
        eventually(lambda live=live: other.live(MODEL) == live, seconds=30 if store.remote else 0)


def test_a_change_never_rests_on_a_stale_view(store, reopen):
    other = reopen()
    other.close()  # it no longer follows in the background
    add(store)
    add(store)
    other.promote(MODEL, 1)
    assert other.live(MODEL) == 1


def test_junk_is_ignored(store, reopen, location):
    add(store)
    folders = ["", "insects/", "insects/log/", "insects/versions/", "lost+found/", "backup/"]
    names = [".DS_Store", "3.bak", "2.json", "0000002.json", "000002.json~", ".tmp-0f", "notes"]
    for path in [folder + name for folder in folders for name in names]:
        store.files.replace(path, b"junk")

    restarted = reopen()
    assert (restarted.names(), restarted.live("notes"), add(restarted)) == ([MODEL], None, 2)
    assert check_store(location).problems == []


def test_a_bad_name_never_reaches_the_files(store, monkeypatch):
    store.close()
    for operation in ("create", "read", "exists", "children", "remove"):
        monkeypatch.setattr(store.files, operation, lambda path, *_: pytest.fail(f"touched {path}"))
    for name in ["", ".", "..", "../x", "/x", "a/b", "a\\b", "a\n", "a\0", "Bees", "x" * 65, "é"]:
        assert store.live(name) is None
        with pytest.raises(InvalidInput):
            add(store, name=name)
        for operation in (store.resolve, store.read, store.promote, store.delete):
            with pytest.raises(NotFound):
                operation(name, 1)
