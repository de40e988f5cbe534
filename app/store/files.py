"""What the store asks of a folder or a bucket."""

import os
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Protocol

from wingspan.errors import Code, Unavailable, WingspanError

Data = bytes | memoryview

PIECE_BYTES = 64 * 1024  # with larger ones predictions wait longer, and with smaller ones the storing does


class ReadOnly(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "The store is read-only for this server, so it can predict but not change models. "
            "Give it write access, or send changes to a server that has it.",
            code="store_read_only",
        )


class Away(Unavailable):
    """The bucket did not answer, and nothing was changed."""

    code: Code = "store_unreachable"


class Unconfirmed(Unavailable):
    """A put got no reply, so it may have landed, or may land yet."""


class UnsafeStore(Unavailable):
    """It would let two writers overwrite each other."""


class Files(Protocol):
    """Paths are relative to the store and use `/`. A failure is a WingspanError that holds no path."""

    remote: bool

    def create(self, path: str, data: Data) -> bool:
        """Publish `data` whole and durably, unless `path` exists. Say whether `path` now holds `data`."""

    def replace(self, path: str, data: bytes) -> None:
        """Overwrite `path`, with no promise that this outlives a power cut."""

    def remove(self, path: str) -> None: ...

    def exists(self, path: str) -> bool: ...

    def read(self, path: str) -> bytes | None: ...

    def read_many(self, paths: Sequence[str]) -> list[bytes | None]: ...

    def children(self, folder: str) -> list[str]: ...


def in_pieces(data: Data) -> Iterator[Data]:
    """Between them, other threads get the core, so that storing much holds up no prediction."""
    for start in range(0, len(data), PIECE_BYTES):
        if start:
            os.sched_yield()
        yield data[start : start + PIECE_BYTES]


def probe(files: Files) -> None:
    """Prove that a file can be created, and that a second creator of its name is refused."""
    path = f".probe-{secrets.token_hex(8)}"
    try:
        if not files.create(path, b"first") or files.create(path, b"second"):
            raise UnsafeStore(
                "It does not refuse a second creator of one name, so versions could overwrite each other. "
                "A bucket must honour conditional puts (If-None-Match: *)."
            )
    finally:
        with suppress(WingspanError):
            files.remove(path)


def reason(error: Exception) -> str:
    """What lay under a failure, in one line. It may hold a path or an address: not for API clients."""
    cause = error.__cause__ or error
    line = (getattr(cause, "strerror", None) or str(cause)).partition("\n")[0].partition(": <")[0].rstrip(".")
    return f"{line} ({code})" if (code := refusal_code(cause)) else line


def refusal_code(error: BaseException) -> str | None:
    """S3's own word for why it refused, or else the status, both of which are only in the error's text."""
    found = re.search(r"<Code>(\w+)</Code>", str(error)) or re.search(
        r"status code: (4\d\d [\w ]+)", str(error)
    )
    return found[1] if found else None
