"""Replies that are written already, in memory or by a worker in a file."""

import os
from collections.abc import Iterator
from typing import IO

from fastapi.responses import Response, StreamingResponse
from starlette.background import BackgroundTask

CHUNK_BYTES = 1024 * 1024


class Written(Response):
    """Starlette's own takes twice as long to work out what it is not told."""

    status_code, background = 200, None

    def __init__(self, content: bytes, headers: dict[str, str]) -> None:
        self.body, self.raw_headers = content, [(b"content-length", b"%d" % len(content))]
        for name, value in headers.items():
            self.raw_headers.append((name.encode(), value.encode()))


def from_file(file: IO[bytes], headers: dict[str, str]) -> Response:
    """It closes the file."""
    if (size := file.seek(0, os.SEEK_END)) <= CHUNK_BYTES:  # just written, so no disk is waited for
        with file:
            file.seek(0)
            return Written(file.read(), headers)

    def chunks() -> Iterator[bytes]:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk

    async def close() -> None:
        file.close()  # not in a thread, since the event loop looks at the sizes of open files

    headers = headers | {"content-length": str(size)}
    return StreamingResponse(chunks(), headers=headers, background=BackgroundTask(close))
