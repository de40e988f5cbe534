"""Nameless temporary files, in which large bodies and replies travel between processes."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from app.errors import StorageFailed

Body = bytes | IO[bytes]

# A body up to this size stays in memory; parsing it takes a few milliseconds at most.
IN_MEMORY_BYTES = 256 * 1024


@contextmanager
def temporary_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageFailed(
            f"The server cannot write to its temporary folder ({error.strerror}). Nothing was changed. "
            "Free some space there, or point TMPDIR at another folder."
        ) from error


def spooled(body: Body) -> IO[bytes]:
    if not isinstance(body, bytes):
        return body
    with temporary_space():
        file = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    return _append(file, body)


def extended(body: Body, chunk: bytes) -> Body:
    if isinstance(body, bytes) and len(body) + len(chunk) <= IN_MEMORY_BYTES:
        return body + chunk
    return _append(spooled(body), chunk)


def rewrite(file: IO[bytes], chunks: Iterable[bytes]) -> None:
    """Puts a reply in the place of its request."""
    with temporary_space():
        file.seek(0)
        file.writelines(chunks)
        file.truncate()


def discard(body: Body) -> None:
    if not isinstance(body, bytes):
        with suppress(OSError):  # on a full disk, closing fails to write what nobody wants any more
            body.close()


def _append(file: IO[bytes], data: bytes) -> IO[bytes]:
    try:
        with temporary_space():
            file.write(data)
            file.flush()
    except StorageFailed:
        discard(file)
        raise
    return file
