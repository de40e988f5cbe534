"""Parts of replies that several routes share."""

import os
from collections.abc import Iterator
from typing import IO

from fastapi import Request
from fastapi.responses import Response, StreamingResponse
from starlette.background import BackgroundTask

from wingspan.schemas.version import Version

CHUNK_BYTES = 1024 * 1024


def location_of(version: Version, request: Request) -> str:
    return f"{request.scope.get('root_path', '')}/models/{version.model}/versions/{version.version}"


def from_file(file: IO[bytes], headers: dict[str, str]) -> Response:
    """It closes the file."""
    if (size := file.seek(0, os.SEEK_END)) <= CHUNK_BYTES:  # just written, so no disk is waited for
        with file:
            file.seek(0)
            return Response(file.read(), headers=headers)

    def chunks() -> Iterator[bytes]:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk

    async def close() -> None:
        file.close()  # not in a thread, since the event loop looks at the sizes of open files

    headers = headers | {"content-length": str(size)}
    return StreamingResponse(chunks(), headers=headers, background=BackgroundTask(close))
