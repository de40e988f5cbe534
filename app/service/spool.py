"""Nameless temporary files, in which large bodies and replies travel between processes."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from app.errors import StorageFailed

Body = bytes | IO[bytes]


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
        file.write(body)
        file.flush()
    return file


def discard(body: Body) -> None:
    if not isinstance(body, bytes):
        with suppress(OSError):  # on a full disk, closing fails to write what nobody wants any more
            body.close()
