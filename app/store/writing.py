"""The order in which a version's files come and go, so that a crash between any two steps is harmless."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from app.store import layout
from app.store.files import Away, Data, Unconfirmed, in_pieces
from app.store.layout import Document
from app.store.log import Abandoned, Entry, Log, Tip
from wingspan.errors import Conflict, StorageFailed, WingspanError


class _NumberUsed(Conflict):
    """The file's name was free only because the version that had this number is gone."""


def publish(
    log: Log, content: Document, specimens: Data | None, decide: Callable[[Tip, int, str], Entry]
) -> bool:
    """Write a version's file, which claims its number, its specimens and its entry. False if it is taken."""
    files, number, data = log.files, content["version"], layout.encode(content)
    path, rows_path = layout.version_path(log.name, number), layout.specimens_path(log.name, number)
    checksum = layout.verify(data, "The new version")
    rows_checksum = _sha256(specimens) if specimens else None
    position = 0  # of the last entry that was sent

    def entry(tip: Tip) -> Entry:
        nonlocal position
        if number in log.versions or log.is_gone(number):
            raise _NumberUsed
        decided = decide(tip, number, content["created_at"])
        position = decided.position
        return replace(decided, version_sha256=checksum, specimens_sha256=rows_checksum)

    try:
        if not files.create(path, data):
            return False
        if specimens and not files.create(rows_path, specimens):
            raise _NumberUsed
        log.append(entry, data)
    except WingspanError as error:
        # Only on a bucket can a write that failed still land.
        log.abandoned.add(Abandoned(number, data, position if files.remote else 0))
        if isinstance(error, _NumberUsed):
            return False
        if isinstance(error, Unconfirmed) and not position:
            raise Away(
                "The store's bucket did not take the version's files in time, so nothing was changed. "
                "Try again later."
            ) from error
        raise
    finally:
        remove_abandoned(log)
    return True


def _sha256(data: Data) -> str:
    digest = hashlib.sha256()
    for piece in in_pieces(data):
        digest.update(piece)
    return digest.hexdigest()


def remove_abandoned(log: Log) -> None:
    """The files of versions that can no longer be added. Any that cannot be looked at wait for next time."""
    for abandoned in log.abandoned.copy():
        number, path = abandoned.number, layout.version_path(log.name, abandoned.number)
        with suppress(WingspanError, KeyError):
            if log.tip.position < abandoned.position:
                continue
            log.catch_up()
            is_ours = log.is_gone(number) or log.files.read(path) == abandoned.version_file
            # Only once and by one thread, since the number is free for others when its files are gone.
            log.abandoned.remove(abandoned)
            if is_ours and number not in log.versions:
                log.files.remove(layout.specimens_path(log.name, number))
                log.files.remove(path)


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
