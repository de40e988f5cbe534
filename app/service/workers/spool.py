"""Nameless temporary files, in which large bodies and replies travel between processes."""

import mmap
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO
from weakref import WeakSet

from wingspan.errors import Busy, StorageFailed
from wingspan.schemas.limits import Limits

Body = bytes | IO[bytes]

IN_MEMORY_BYTES = 1024 * 1024

_files: WeakSet[IO[bytes]] = WeakSet()


def require_room(limits: Limits) -> None:
    held = sum(os.fstat(file.fileno()).st_size for file in _files if not file.closed)
    if held > limits.max_temporary_bytes:
        raise Busy(
            f"Large requests and replies now take more bytes than {limits.naming('max_temporary_bytes')}. "
            "Try again shortly."
        )


@contextmanager
def temporary_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageFailed(
            f"The server cannot write to its temporary folder ({error.strerror}). Nothing was changed. "
            "Free some space there, or point TMPDIR at another folder."
        ) from error


def size_of(body: Body) -> int:
    return len(body) if isinstance(body, bytes) else os.fstat(body.fileno()).st_size


def spooled(body: Body) -> IO[bytes]:
    if not isinstance(body, bytes):
        return body
    with temporary_space():
        file = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    _files.add(file)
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


def mapped(file: IO[bytes]) -> memoryview | None:
    """Its content, with no copy made. None if it is empty."""
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)) if size_of(file) else None


def discard(body: Body) -> None:
    if not isinstance(body, bytes):
        with suppress(OSError):  # on a full disk, closing fails to write what nobody wants any more
            body.close()


@contextmanager
def closed_on_failure(file: IO[bytes]) -> Iterator[IO[bytes]]:
    try:
        yield file
    except BaseException:
        discard(file)
        raise


def _append(file: IO[bytes], data: bytes) -> IO[bytes]:
    with closed_on_failure(file), temporary_space():
        file.write(data)
        file.flush()
    return file
