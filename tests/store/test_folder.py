"""What only a folder does: each file operation is watched, failed, or made the moment of a crash."""

import errno
import fcntl
import os
import shutil
import stat
import sys
from itertools import count
from pathlib import Path

import pytest

from app.store import check_store, layout, open_store
from tests.store.helpers import MODEL, add, listed
from wingspan.errors import StorageFailed, Unavailable

# Each change, with the (versions, live) that it makes of ([2, 1], 2).
BEFORE = ([2, 1], 2)
CHANGES = {
    "add": (lambda store: add(store, 3, specimens=b"rows 3"), ([3, 2, 1], 3)),
    "promote": (lambda store: store.promote(MODEL, 1), ([2, 1], 1)),
    "delete": (lambda store: store.delete(MODEL, 1), ([2], 2)),
    "delete the model": (lambda store: store.delete_model(MODEL), ([], None)),
}
each_change = pytest.mark.parametrize(("change", "after"), CHANGES.values(), ids=CHANGES)


@pytest.fixture
def location(tmp_path):
    return str(tmp_path / "store")


def watch(monkeypatch, observer):
    """Call `observer(operation, *arguments)` before every file operation."""

    def wrap(owner, name):
        real = getattr(owner, name)

        def watched(*arguments, **options):
            observer(name, *arguments)
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, watched)

    for name in ("open", "fsync", "link", "access"):
        wrap(os, name)
    for name in ("open", "mkdir", "replace", "unlink", "iterdir"):
        wrap(Path, name)


def two_versions(folder):
    store = open_store(str(folder))
    add(store, 1, specimens=b"rows 1")
    add(store, 2, specimens=b"rows 2")
    return store


def state_of(store):
    return (listed(store), store.live(MODEL)) if store.names() else ([], None)


def sound_state(folder):
    """Restart on the folder, check everything in it, and return its versions and the live one."""
    assert check_store(str(folder)).problems == []
    store = open_store(str(folder))
    state = state_of(store)
    assert [store.read(MODEL, number)["mark"] for number in state[0]] == state[0]
    assert [store.specimens(MODEL, n) for n in state[0]] == [b"rows %d" % n for n in state[0]]
    assert add(store) > max([2, *state[0]])
    store.delete_model(MODEL)
    assert not list(Path(folder).glob("*/specimens/*")), "an interrupted change left rows that nothing erases"
    return state


@each_change
@pytest.mark.parametrize("lasting", [False, True], ids=["once", "from then on"])
def test_each_file_operation_fails_in_turn(tmp_path, change, after, lasting):
    outcomes = set()
    for failing in count():
        folder = tmp_path / str(failing)
        store, steps = two_versions(folder), count()

        def fail(operation, *arguments, steps=steps, failing=failing):
            if operation != "access" and ((step := next(steps)) == failing or (lasting and step > failing)):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(tmp_path))

        refusal = None
        with pytest.MonkeyPatch.context() as monkeypatch:
            watch(monkeypatch, fail)
            try:
                change(store)
            except (StorageFailed, Unavailable) as error:
                refusal = error

        seen = state_of(store)
        assert seen == sound_state(folder)
        assert seen in ([BEFORE, after] if refusal else [after])
        assert str(tmp_path) not in str(refusal)
        outcomes.add((type(refusal), seen == after))
        if next(steps) <= failing:
            break
    assert {(StorageFailed, False), (type(None), True)} <= outcomes


@each_change
def test_a_crash_before_any_file_operation_leaves_the_change_whole_or_absent(tmp_path, change, after):
    store, copies, copying = two_versions(tmp_path / "store"), [], []

    def copy_the_store(*_):
        if not copying:
            copying.append(True)
            copies.append(shutil.copytree(tmp_path / "store", tmp_path / str(len(copies))))
            copying.clear()

    with pytest.MonkeyPatch.context() as monkeypatch:
        watch(monkeypatch, copy_the_store)
        change(store)

    states = [sound_state(copy) for copy in copies]
    moment = states.index(after)
    assert moment > 0
    assert states == [BEFORE] * moment + [after] * (len(states) - moment)


def test_bytes_are_synced_before_they_are_published_and_folders_after(tmp_path, monkeypatch):
    root, steps, synced_sizes = tmp_path / "new" / "store", [], {}

    def record(operation, *arguments):
        if operation == "fsync" and stat.S_ISDIR((status := os.fstat(arguments[0])).st_mode):
            folders = [tmp_path, *tmp_path.rglob("*")]
            steps.extend(f"sync {f.name}" for f in folders if f.stat().st_ino == status.st_ino)
        elif operation == "fsync":
            synced_sizes[status.st_ino] = status.st_size
        elif operation == "link":
            status = arguments[0].stat()
            assert synced_sizes.pop(status.st_ino) == status.st_size > 0
            steps.append(f"publish in {arguments[1].parent.name}")
        elif operation in ("replace", "unlink") and not arguments[-1].name.startswith("."):
            steps.append(f"{operation} {arguments[-1].name}")

    def steps_of(action):
        steps.clear()
        action()
        return steps

    watch(monkeypatch, record)
    store = open_store(str(root))
    assert steps[:2] == ["sync new", f"sync {tmp_path.name}"]
    version = ["publish in versions", "sync versions", "sync insects", "sync store"]
    entry = ["publish in log", "sync log", "sync insects", "sync store", "replace head.json"]
    assert steps_of(lambda: add(store)) == version + entry
    rows = ["publish in specimens", "sync specimens", "sync insects", "sync store"]
    assert steps_of(lambda: add(store, specimens=b"rows")) == version + rows + entry
    assert steps_of(lambda: store.promote(MODEL, 1)) == entry
    assert steps_of(lambda: store.delete(MODEL, 2)) == [*entry, "unlink 000002.parquet", "unlink 000002.json"]


def test_a_full_disk_leaves_no_file_behind_and_costs_no_number(store, location):
    def fill_up(operation, *arguments):
        if operation == "link" and arguments[1].parent.name == "log":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    add(store)
    before = sorted(Path(location).rglob("*"))
    with pytest.MonkeyPatch.context() as monkeypatch:
        watch(monkeypatch, fill_up)
        with pytest.raises(StorageFailed, match="No space left"):
            add(store)
    assert sorted(Path(location).rglob("*")) == before
    assert add(store) == 2


def test_a_link_that_nfs_sent_twice_counts_once(store, monkeypatch):
    link = os.link
    monkeypatch.setattr(os, "link", lambda *paths: [link(*paths), link(*paths)])
    assert [add(store), add(store)] == [1, 2]
    assert len(store.files.children("insects/log")) == 2


def test_an_entry_that_can_be_neither_read_nor_written_does_not_hang_a_change(store, location):
    add(store)
    Path(location, "insects/log/000002.json").symlink_to("absent")
    with pytest.raises(Unavailable, match="Log entry 2 of 'insects' exists but cannot be read"):
        store.promote(MODEL, 1)


def test_a_read_only_store_predicts_and_says_why_it_cannot_train(store, reopen, location):
    def refuse(operation, *arguments):
        if operation == "open" and "xb" in arguments:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    add(store, "kept")
    with pytest.MonkeyPatch.context() as monkeypatch:
        watch(monkeypatch, refuse)
        reader = reopen()
        assert location in reader.write_problem
        assert f"uid {os.geteuid()}" in reader.write_problem
        assert reader.read(MODEL, reader.live(MODEL))["mark"] == "kept"
        for change in (reader.require_writable, lambda: add(reader), lambda: reader.promote(MODEL, 1)):
            with pytest.raises(Unavailable, match="read-only") as refusal:
                change()
            assert location not in str(refusal.value)
    assert (add(reader), reader.write_problem) == (2, None)


def test_a_folder_that_lets_a_second_creator_through_is_refused(location, monkeypatch):
    monkeypatch.setattr(os, "link", os.replace)
    with pytest.raises(Unavailable, match="second creator"):
        open_store(location)
    assert list(Path(location).iterdir()) == []


def test_an_unusable_location_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(
        Unavailable, match=f"{tmp_path}/file/store cannot be opened by user .*Not a directory"
    ):
        open_store(f"{tmp_path}/file/store")
    with pytest.raises(Unavailable, match="either a folder or s3://"):
        open_store("gs://models")
    with pytest.raises(Unavailable, match="no such folder"):
        check_store(f"{tmp_path}/absent")
    assert not (tmp_path / "absent").exists()


def test_a_copied_model_works_under_a_new_name(store, location):
    add(store, "copied")
    shutil.copytree(f"{location}/insects", f"{location}/bees")
    assert store.read("bees", 1) == store.read(MODEL, 1) | {"model": "bees"}


def test_five_thousand_versions_cost_the_file_operations_of_five(tmp_path, monkeypatch):
    monkeypatch.setattr("app.store.log.HEAD_CHECK_SECONDS", 3600)

    def costs(versions):
        root = tmp_path / str(versions)
        for folder in ("log", "versions"):
            (root / MODEL / folder).mkdir(parents=True)
        data = layout.encode({})
        for number in range(1, versions + 1):
            entry = {"position": number, "event": "added", "version": number, "live": number, "at": ""}
            entry["version_sha256"] = layout.verify(data, "")
            (root / layout.entry_path(MODEL, number)).write_bytes(layout.encode(entry))
            (root / layout.version_path(MODEL, number)).write_bytes(data)
        store, operations = open_store(str(root)), []
        with pytest.MonkeyPatch.context() as patch:
            watch(patch, lambda operation, *_: operations.append(operation))
            assert store.resolve(MODEL, None) == versions
            assert operations == ["access"]
            assert len(store.versions(MODEL, 5, None)) == 5
            store.promote(MODEL, 2)
            store.delete(MODEL, 1)
            add(store)
        return operations

    assert costs(5000) == costs(5)


def test_on_macos_every_sync_reaches_the_disk(store, monkeypatch):
    calls = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, command: calls.append(command))
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("fsync"))
    add(store)
    assert calls == ["fsync", 51] * 8
