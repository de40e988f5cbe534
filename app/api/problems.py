"""The one place where an exception becomes a reply."""

import asyncio
import errno
import traceback
from collections.abc import Awaitable
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.bodies import UnsupportedEncoding
from app.api.openapi import reference
from app.service.events import REQUEST_ID, log_event
from wingspan.errors import (
    BadCell,
    Busy,
    Code,
    Conflict,
    InvalidInput,
    NotFound,
    Unauthorized,
    Unavailable,
    WingspanError,
    quote,
)
from wingspan.schemas.base import Schema, omitted_if_none
from wingspan.schemas.options import MENTION, RULES, bad_option
from wingspan.schemas.review import Review

PROBLEM_JSON = "application/problem+json"
MAX_PROBLEM_BYTES = 4000
MAX_DETAIL_BYTES = 1500
ROUTER_CODES: dict[int, Code] = {404: "not_found", 405: "method_not_allowed"}
HEADERS: dict[type, dict[str, str]] = {
    Unauthorized: {"WWW-Authenticate": "Bearer"},
    Busy: {"Retry-After": "5"},
    UnsupportedEncoding: {"Accept-Encoding": "gzip, deflate"},
}


class Remedy(Schema):
    option: str
    value: str | None = Field(description="Null where it names none.")


class Problem(Schema):
    """RFC 9457."""

    type: str = Field("about:blank", description="Names the kind of problem, as `title` does for people.")
    code: str = Field(description="A stable word for the cause, such as `no_such_column`.")
    title: str
    status: int
    detail: str
    request_id: str | None = Field(
        default_factory=lambda: REQUEST_ID.get(), description="As in the server's log."
    )
    http_advice: str | None = omitted_if_none(
        "The end of `detail`, if it is of no use behind a page or a tool."
    )
    remedies: list[Remedy] | None = omitted_if_none("The options that `detail` names.")
    errors: list[BadCell] | None = omitted_if_none("At most 20 of the bad cells.")
    total_errors: int | None = omitted_if_none("How many cells are bad.")
    review: Review | None = omitted_if_none("Of a table that it stopped.")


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
        code = ROUTER_CODES.get(status, "bad_request")
        return Problem(code=code, title=title, status=status, detail=f"{title} at {quote(path)}. See /docs.")
    if isinstance(error, RequestValidationError):
        error = _bad_parameter(error.errors()[0])
    if _lacks_descriptors(error):
        error = Unavailable(
            "The server is out of file descriptors. Try again shortly, or raise its limit with ulimit -n."
        )
    if not isinstance(error, WingspanError):
        log_event("error", status=500, path=path, traceback="".join(traceback.format_exception(error)))
        return Problem(
            code="internal_error",
            title="Internal Server Error",
            status=500,
            detail="The cause is in the server's log.",
        )

    detail = (
        f"{error} {error.http_advice}".rstrip()
        .encode(errors="replace")[:MAX_DETAIL_BYTES]
        .decode(errors="ignore")
    )
    if error.status >= 500:
        log_event("error", status=error.status, path=path, detail=detail)
    kind = f"urn:wingspan:problem:{error.title.lower().replace(' ', '-')}"
    mentioned = dict.fromkeys(
        each for each in MENTION.findall(detail.removesuffix(error.http_advice)) if each[0]
    )
    found = Problem(
        type=kind,
        code=error.code,
        title=error.title,
        status=error.status,
        detail=detail,
        http_advice=error.http_advice or None,
        remedies=[Remedy(option=name, value=value.strip("'") or None) for name, value in mentioned] or None,
        review=error.review if isinstance(error, Conflict) else None,
    )
    if isinstance(error, InvalidInput) and error.cells:
        cells = error.cells.copy()
        found = found.model_copy(update={"errors": cells, "total_errors": error.total})
        while cells and len(found.model_dump_json().encode()) > MAX_PROBLEM_BYTES:
            cells.pop()
    return found


def _lacks_descriptors(error: BaseException | None) -> bool:
    """Whatever it was taken for on its way up."""
    while error and not (isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE)):
        error = error.__cause__ or error.__context__
    return error is not None


def _allowed_methods(scope: Scope) -> str:
    """Starlette names only those of the first route that has the path."""
    routes = scope["app"].router.routes
    allowed = [
        method
        for method in ("GET", "POST", "PUT", "DELETE")
        if any(route.matches({**scope, "method": method})[0] == Match.FULL for route in routes)
    ]
    return ", ".join(allowed).replace("GET", "GET, HEAD")


def _bad_parameter(fault: dict[str, Any]) -> WingspanError:
    place, name, *_ = fault["loc"]
    if place != "path":
        return bad_option(name, fault["input"], fault["msg"], "Option" if place == "query" else "Header")
    reason, given = RULES.get(name, fault["msg"]), quote(fault["input"])
    if name == "name":
        return NotFound(f"There is no model {given}: {reason}.", code="no_such_model")
    return NotFound(f"There is no version {given}: {reason}.", code="no_such_version")


def _response(error: Exception, scope: Scope) -> Response:
    path = scope["path"].removeprefix(scope.get("root_path", ""))
    found = problem(error, path)
    headers = error.headers if isinstance(error, HTTPException) else HEADERS.get(type(error))
    if found.status == 405:
        headers = {"Allow": "GET, HEAD" if path.startswith("/static/") else _allowed_methods(scope)}
    if path == "/v2" or path.startswith("/v2/"):
        # The Open Inference Protocol has its own shape, and calls all bad input 400.
        content = InferenceError(error=found.detail).model_dump_json()
        return Response(content, 400 if found.status == 422 else found.status, headers, "application/json")
    return Response(found.model_dump_json(), found.status, headers, PROBLEM_JSON)
