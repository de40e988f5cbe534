"""The one place where an exception becomes a reply."""

import traceback
from http import HTTPStatus
from typing import Any

import orjson
from starlette.exceptions import HTTPException
from starlette.responses import Response

from app.errors import Busy, InvalidInput, Unauthorized, WingspanError, quote
from app.service.events import log_event

PROBLEM_JSON = "application/problem+json"
MAX_PROBLEM_BYTES = 4000
MAX_DETAIL_BYTES = 1500
HEADERS: dict[type, dict[str, str]] = {
    Unauthorized: {"WWW-Authenticate": "Bearer"},
    Busy: {"Retry-After": "5"},
}


def problem(error: Exception, path: str) -> dict[str, Any]:
    """The RFC 9457 document for an error. Errors on the server's side are logged here."""
    if isinstance(error, HTTPException):
        status, title = error.status_code, HTTPStatus(error.status_code).phrase
        return {"title": title, "status": status, "detail": f"{title} at {quote(path)}. See /docs."}
    if not isinstance(error, WingspanError):
        log_event("error", status=500, path=path, traceback="".join(traceback.format_exception(error)))
        return {"title": "Internal error", "status": 500, "detail": "The cause is in the server's log."}

    detail = str(error).encode(errors="replace")[:MAX_DETAIL_BYTES].decode(errors="ignore")
    if error.status >= 500:
        log_event("error", status=error.status, path=path, detail=detail)
    document: dict[str, Any] = {"title": error.title, "status": error.status, "detail": detail}
    if isinstance(error, InvalidInput) and error.cells:
        document |= {"errors": [cell._asdict() for cell in error.cells], "total_errors": error.total}
        while document["errors"] and len(orjson.dumps(document)) > MAX_PROBLEM_BYTES:
            document["errors"].pop()
    return document


def error_response(error: Exception, path: str) -> Response:
    document = problem(error, path)
    status = document["status"]
    headers = error.headers if isinstance(error, HTTPException) else HEADERS.get(type(error))
    if path == "/v2" or path.startswith("/v2/"):
        # The Open Inference Protocol has its own shape, and calls all bad input 400.
        content = orjson.dumps({"error": document["detail"]})
        return Response(content, 400 if status == 422 else status, headers, "application/json")
    return Response(orjson.dumps(document), status, headers, PROBLEM_JSON)
