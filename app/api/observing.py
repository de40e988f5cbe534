"""Middleware that gives each request an id, counts it and, if asked to, logs it."""

import re
import secrets
from collections.abc import Awaitable
from itertools import count
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.metrics import count_request
from app.service.events import REQUEST_ID, log_event

CLIENT_WENT_AWAY = 499
_FIT_ID = re.compile(rb"[!-~]{1,200}")


class ObserveRequests:
    def __init__(self, app: ASGIApp, log: bool) -> None:
        self._app, self._log = app, log
        self._own_ids = map(f"{secrets.token_hex(6)}-%d".encode().__mod__, count(1))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = perf_counter(), CLIENT_WENT_AWAY
        given = dict(scope["headers"]).get(b"x-request-id")
        request_id = given if given and _FIT_ID.fullmatch(given) else next(self._own_ids)
        REQUEST_ID.set(request_id.decode())

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if "status" in message:
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            return send(message)

        try:
            await self._app(scope, receive, send_with_id)
        finally:
            seconds, method = perf_counter() - started, scope["method"]
            count_request(getattr(scope.get("route"), "path", "(other)"), method, status, seconds)
            if self._log:
                log_event(
                    "request", method=method, path=scope["path"], status=status, seconds=round(seconds, 4)
                )
