import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from multiprocessing import get_context

import pytest

from app.store import check_store, open_store
from tests.store.helpers import MODEL, add, before_next_write, listed
from wingspan.errors import Conflict, NotFound


def add_ten(location, caller, barrier):
    with closing(open_store(location)) as store:
        barrier.wait(60)
        return {add(store, f"{caller}-{turn}"): f"{caller}-{turn}" for turn in range(10)}


def test_four_processes_store_exactly_one_to_forty(location, reopen):
    context = get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(4, context) as pool:
        results = list(pool.map(add_ten, [location] * 4, "abcd", [manager.Barrier(4)] * 4))

    store = reopen()
    marks = {number: mark for result in results for number, mark in result.items()}
    assert listed(store) == sorted(marks, reverse=True) == list(range(40, 0, -1))
    assert {number: store.read(MODEL, number)["mark"] for number in marks} == marks
    assert store.live(MODEL) == 40


def test_random_changes_from_many_threads_leave_a_sound_log(location, reopen):
    stores = [reopen(), reopen()]
    add(stores[0])

    def churn(seed):
        chance, store, added = random.Random(seed), stores[seed % 2], []
        for _ in range(6):
            added.append(add(store, promote=chance.random() < 0.5))
            for operation in (store.promote, store.delete):
                with suppress(NotFound, Conflict):
                    operation(MODEL, added[-1] - chance.randrange(3))
        return added

    with ThreadPoolExecutor(6) as pool:
        numbers = [number for added in pool.map(churn, range(6)) for number in added]

    assert len(set(numbers)) == 36
    existing = set()
    for _, entry in sorted(reopen().catalog.require(MODEL).entries.items()):
        if entry.event == "added":
            existing.add(entry.version)
        elif entry.event == "deleted":
            existing.remove(entry.version)
        assert entry.live in existing
    report = check_store(location)
    assert (report.versions, report.problems, report.notes) == (len(existing), [], [])


def test_the_higher_of_two_trainings_is_live_even_if_it_finishes_first(store, reopen, monkeypatch):
    before_next_write(store, monkeypatch, lambda: add(reopen()))
    assert add(store) == 1
    assert (listed(store), store.live(MODEL)) == ([2, 1], 2)


def test_identical_trainings_in_the_same_second_are_two_versions(store, reopen, monkeypatch):
    monkeypatch.setattr("app.store.store.timestamp", lambda: "2026-01-01T00:00:00Z")
    before_next_write(store, monkeypatch, lambda: add(reopen()), folder="versions")
    assert add(store) == 2
    assert listed(store) == [2, 1]


def test_a_slow_writer_does_not_reuse_a_number_deleted_meanwhile(store, reopen, monkeypatch):
    def add_and_delete():
        rival = reopen()
        rival.delete(MODEL, add(rival, promote=False))

    before_next_write(store, monkeypatch, add_and_delete, folder="versions")
    assert add(store) == 2
    assert store.files.children("insects/versions") == ["000002.json"]


def test_a_deletion_that_loses_to_a_promotion_is_refused(store, reopen, monkeypatch):
    add(store, "first")
    add(store)
    before_next_write(store, monkeypatch, lambda: reopen().promote(MODEL, 1))
    with pytest.raises(Conflict):
        store.delete(MODEL, 1)
    assert reopen().read(MODEL, 1)["mark"] == "first"


def test_a_promotion_that_loses_to_a_deletion_is_refused(store, reopen, monkeypatch):
    add(store)
    add(store)
    before_next_write(store, monkeypatch, lambda: reopen().delete(MODEL, 1))
    with pytest.raises(NotFound):
        store.promote(MODEL, 1)
    assert reopen().live(MODEL) == 2


def test_the_guard_is_asked_again_after_a_lost_race(store, reopen, monkeypatch):
    def only_over_two(live):
        if live != 2:
            raise Conflict(f"would displace {live}")

    add(store)
    add(store)
    before_next_write(store, monkeypatch, lambda: reopen().promote(MODEL, 1))
    with pytest.raises(Conflict, match="would displace 1"):
        add(store, guard=only_over_two)
    assert (listed(reopen()), store.live(MODEL)) == ([2, 1], 1)


@pytest.mark.parametrize("folder", ["specimens", "log"])
def test_a_training_that_a_models_deletion_overtakes_starts_it_afresh(
    store, reopen, monkeypatch, location, folder
):
    add(store, specimens=b"old")
    rival = reopen()
    before_next_write(store, monkeypatch, lambda: rival.delete_model(MODEL), folder)
    assert add(store, specimens=b"new") == 3
    assert listed(reopen()) == [3] and store.files.children("insects/specimens") == ["000003.parquet"]
    assert check_store(location).problems == []
