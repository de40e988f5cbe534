"""A reply that a worker has left in a file."""

import os
from collections.abc import Iterator
from typing import IO

from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

CHUNK_BYTES = 1024 * 1024


def from_file(file: IO[bytes], headers: dict[str, str]) -> StreamingResponse:
    """It closes the file."""

    def chunks() -> Iterator[bytes]:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk

    async def close() -> None:
        file.close()  # not in a thread, since the event loop looks at the sizes of open files

    headers = headers | {"content-length": str(file.seek(0, os.SEEK_END))}
    return StreamingResponse(chunks(), headers=headers, background=BackgroundTask(close))
