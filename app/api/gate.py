"""The way in for every request: access, then the route, with errors and metrics around both."""

import asyncio
from collections.abc import Sequence
from time import perf_counter

from fastapi import FastAPI
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from app.api.access import Access
from app.api.metrics import count_request
from app.api.problems import error_response
from app.errors import Unavailable

CLIENT_WENT_AWAY = 499


class Gate:
    """`direct` are the app's POST routes that only read: they take the bare request, and are called from
    here because FastAPI's layers would cost more than a prediction does."""

    def __init__(self, app: FastAPI, access: Access, direct: Sequence[APIRoute]) -> None:
        self.app = app
        self._access = access
        self._direct = direct

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        started, status = perf_counter(), 0
        method, path = scope["method"], scope["path"].removeprefix(scope.get("root_path", ""))

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            direct = self._match(scope, path) if method == "POST" else None
            headers = scope["header_map"] = dict(scope["headers"])
            client = (scope.get("client") or ("",))[0]
            self._access.check(method, path, headers, client, reads=direct is not None)
            if direct:
                response = await direct.endpoint(Request(scope, receive))
                status = response.status_code
                await response(scope, receive, send)
            else:
                await self.app(scope, receive, send_noting_status)
        except ClientDisconnect:
            pass
        except asyncio.CancelledError:
            if not status:
                stopping = Unavailable("The server is stopping. Send the request again.")
                await error_response(stopping, path)(scope, receive, send_noting_status)
        except Exception as error:
            response = error_response(error, path)
            if not status:
                await response(scope, receive, send_noting_status)
        finally:
            route = getattr(scope.get("route"), "path", "(other)")
            count_request(route, method, status or CLIENT_WENT_AWAY, perf_counter() - started)

    def _match(self, scope: Scope, path: str) -> APIRoute | None:
        for route in self._direct:
            if match := route.path_regex.match(path):
                scope["route"], scope["path_params"] = route, match.groupdict()
                return route
        return None
