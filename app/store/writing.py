"""The order in which a version's files come and go, so that a crash between any two steps is harmless."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from app.store import layout
from app.store.files import Away
from app.store.layout import Document
from app.store.log import Entry, Log, Tip
from wingspan.errors import Conflict, NotFound, StorageFailed, WingspanError


class _NumberUsed(Conflict):
    """The file's name was free only because the version that had this number is gone."""


def publish(
    log: Log, content: Document, specimens: bytes | None, decide: Callable[[Tip, int, str], Entry]
) -> bool:
    """Write a version's file, which claims its number, its specimens and its entry. False if it is taken."""
    files, number, data = log.files, content["version"], layout.encode(content)
    path, rows_path = layout.version_path(log.name, number), layout.specimens_path(log.name, number)
    checksum = layout.verify(data, "The new version")
    rows_checksum = hashlib.sha256(specimens).hexdigest() if specimens else None

    def entry(tip: Tip) -> Entry:
        if number in log.versions or log.is_gone(number):
            raise _NumberUsed
        decided = decide(tip, number, content["created_at"])
        return replace(decided, version_sha256=checksum, specimens_sha256=rows_checksum)

    _remove_abandoned(log)
    try:
        if not files.create(path, data):
            return False
        if specimens and not files.create(rows_path, specimens):
            raise _NumberUsed
        log.append(entry, data)
    except WingspanError as error:
        _undo(log, number, data, error)
        if isinstance(error, _NumberUsed):
            return False
        raise
    return True


def _undo(log: Log, number: int, data: bytes, error: WingspanError) -> None:
    """On a bucket the files must stay unless this was a refusal: a put that timed out can still land."""
    if isinstance(error, Conflict | NotFound) or not log.files.remote:
        with suppress(WingspanError):
            log.catch_up()
            path = layout.version_path(log.name, number)
            if number not in log.versions and (log.is_gone(number) or log.files.read(path) == data):
                _remove_files(log, number)
    elif isinstance(error, Away):
        log.abandoned.add(number)


def _remove_abandoned(log: Log) -> None:
    while log.abandoned:
        _remove_files(log, log.abandoned.pop())  # only once, since its number is free when its files are gone


def _remove_files(log: Log, number: int) -> None:
    log.files.remove(layout.specimens_path(log.name, number))
    log.files.remove(layout.version_path(log.name, number))


def erase(log: Log) -> None:
    """Remove the files of deleted versions. The log has the last word, so one that stays is never served."""
    try:
        for path, number in layout.stored_files(log.files, log.name).items():
            if log.is_gone(number):
                log.files.remove(path)
    except WingspanError as error:
        raise StorageFailed(
            f"What was deleted from '{log.name}' is no longer served, but its files could not all be erased. "
            f"Repeat the call once this is mended: {error}"
        ) from error
