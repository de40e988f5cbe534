"""Writing replies."""

import os
from collections.abc import Iterator
from typing import IO

import orjson
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from app.api.metrics import count_rows
from app.api.requests import read_body, service_of, unless_client_leaves
from app.service.predictor import Dialect

CHUNK_BYTES = 1024 * 1024


def json_response(content: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(orjson.dumps(content), status, headers, "application/json")


class _Answered(Response):
    """A 200 that spares the checks for headers which Response would make."""

    status_code, background = 200, None

    def __init__(self, body: bytes, headers: dict[str, str]) -> None:
        self.body, self.raw_headers = body, [(b"content-length", b"%d" % len(body))]
        for name, value in headers.items():
            self.raw_headers.append((name.encode(), value.encode()))


async def prediction_response(
    request: Request, model: str, version: int | None, dialect: Dialect
) -> Response:
    service = service_of(request)
    predictor, body = await service.predictor(model, version), await read_body(request)
    answer = None
    if dialect.light and isinstance(body, bytes):
        answer = await service.predict_at_once(predictor, dialect, body)
    if answer is None:
        answer = await unless_client_leaves(request, service.predict_in_worker(predictor, dialect, body))
    headers, content, tally = answer
    count_rows(predictor.name, tally)
    if isinstance(content, bytes):
        return _Answered(content, headers)
    headers = headers | {"content-length": str(content.seek(0, os.SEEK_END))}
    return StreamingResponse(_chunks(content), headers=headers, background=BackgroundTask(content.close))


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    while chunk := file.read(CHUNK_BYTES):
        yield chunk
