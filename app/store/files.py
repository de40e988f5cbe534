"""What the store asks of a folder or a bucket."""

from collections.abc import Sequence
from typing import Protocol

from app.errors import Unavailable


class ReadOnly(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "The store is read-only for this server, so it can predict but not change models. "
            "Give it write access, or send changes to a server that has it."
        )


class Files(Protocol):
    """Paths are relative to the store and use `/`. A failure is a WingspanError that holds no path."""

    remote: bool

    def create(self, path: str, data: bytes) -> bool:
        """Publish `data` whole and durably, unless `path` exists. Say whether `path` now holds `data`."""

    def replace(self, path: str, data: bytes) -> None:
        """Overwrite `path`, with no promise that this outlives a power cut."""

    def remove(self, path: str) -> None: ...

    def exists(self, path: str) -> bool: ...

    def read(self, path: str) -> bytes | None: ...

    def read_many(self, paths: Sequence[str]) -> list[bytes | None]: ...

    def children(self, folder: str) -> list[str]: ...
