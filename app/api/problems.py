"""The one place where an exception becomes a reply."""

import asyncio
import traceback
from collections.abc import Awaitable
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.openapi import reference
from app.errors import BadCell, Busy, InvalidInput, NotFound, Unauthorized, Unavailable, WingspanError, quote
from app.options import MODEL_NAME_RULE
from app.schema import Schema, omitted_if_none
from app.service.events import log_event

PROBLEM_JSON = "application/problem+json"
MAX_PROBLEM_BYTES = 4000
MAX_DETAIL_BYTES = 1500
HEADERS: dict[type, dict[str, str]] = {
    Unauthorized: {"WWW-Authenticate": "Bearer"},
    Busy: {"Retry-After": "5"},
}


class Problem(Schema):
    """RFC 9457."""

    title: str
    status: int
    detail: str
    errors: list[BadCell] | None = omitted_if_none("At most 20 of the bad cells.")
    total_errors: int | None = omitted_if_none("How many cells are bad.")


class InferenceError(Schema):
    error: str


def _declared(media_type: str, model: type[Schema]) -> dict[int | str, dict[str, Any]]:
    content = {media_type: {"schema": reference(model)}}
    return {
        "4XX": {"description": "The request was refused.", "content": content},
        "5XX": {"description": "The server cannot do it now.", "content": content},
    }


# For a router's `responses`.
PROBLEMS = _declared(PROBLEM_JSON, Problem)
INFERENCE_ERRORS = _declared("application/json", InferenceError)


class AnswerErrors:
    """Middleware, since FastAPI's handlers see nothing that other middleware raises."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        replying = False

        def send_noting_start(message: Message) -> Awaitable[None]:
            nonlocal replying
            replying = True
            return send(message)

        try:
            await self._app(scope, receive, send_noting_start)
            return
        except ClientDisconnect:
            return
        except asyncio.CancelledError:
            response = _response(Unavailable("The server is stopping. Send the request again."), scope)
        except Exception as error:
            response = _response(error, scope)
            # An error that came through a future is in a cycle with its frames, and they hold the body.
            traceback.clear_frames(error.__traceback__)
        if not replying:
            await response(scope, receive, send)


async def answer_error(request: Request, error: Exception) -> Response:
    """Replaces FastAPI's handlers of its own errors."""
    return _response(error, request.scope)


def problem(error: Exception, path: str) -> Problem:
    """Errors on the server's side are logged here."""
    if isinstance(error, HTTPException):
        status, title = error.status_code, HTTPStatus(error.status_code).phrase
        return Problem(title=title, status=status, detail=f"{title} at {quote(path)}. See /docs.")
    if isinstance(error, RequestValidationError):
        error = _bad_parameter(error.errors()[0])
    if not isinstance(error, WingspanError):
        log_event("error", status=500, path=path, traceback="".join(traceback.format_exception(error)))
        return Problem(title="Internal error", status=500, detail="The cause is in the server's log.")

    detail = str(error).encode(errors="replace")[:MAX_DETAIL_BYTES].decode(errors="ignore")
    if error.status >= 500:
        log_event("error", status=error.status, path=path, detail=detail)
    found = Problem(title=error.title, status=error.status, detail=detail)
    if isinstance(error, InvalidInput) and error.cells:
        cells = error.cells.copy()
        found = found.model_copy(update={"errors": cells, "total_errors": error.total})
        while cells and len(found.model_dump_json().encode()) > MAX_PROBLEM_BYTES:
            cells.pop()
    return found


def _bad_parameter(fault: dict[str, Any]) -> WingspanError:
    place, name, *_ = fault["loc"]
    reason, given = MODEL_NAME_RULE if name in ("model", "name") else fault["msg"], quote(fault["input"])
    if place == "query":
        return InvalidInput(f"Option {quote(name)} cannot be {given}: {reason}.")
    return NotFound(f"There is no {'model' if name == 'name' else name} {given}: {reason}.")


def _response(error: Exception, scope: Scope) -> Response:
    path = scope["path"].removeprefix(scope.get("root_path", ""))
    found = problem(error, path)
    headers = error.headers if isinstance(error, HTTPException) else HEADERS.get(type(error))
    if path == "/v2" or path.startswith("/v2/"):
        # The Open Inference Protocol has its own shape, and calls all bad input 400.
        content = InferenceError(error=found.detail).model_dump_json()
        return Response(content, 400 if found.status == 422 else found.status, headers, "application/json")
    return Response(found.model_dump_json(), found.status, headers, PROBLEM_JSON)
