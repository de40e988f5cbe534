"""The way in for every request: access, then the route, with errors and metrics around both."""

import asyncio
import traceback
from collections.abc import Callable
from time import perf_counter

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.access import Access
from app.api.direct import Matcher
from app.api.metrics import count_request
from app.api.problems import error_response
from app.errors import Unavailable

CLIENT_WENT_AWAY = 499


class Gate:
    """Requests that `direct` does not match go to the framework, which is loaded for the first of them."""

    def __init__(
        self, access: Access, direct: Matcher, load_framework: Callable[[], ASGIApp], lifespan: ASGIApp
    ) -> None:
        self._access, self._direct, self._lifespan = access, direct, lifespan
        self._load_framework = load_framework
        self._framework: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._lifespan(scope, receive, send)

        started, status = perf_counter(), 0
        method, path = scope["method"], scope["path"].removeprefix(scope.get("root_path", ""))

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            direct, scope["path_params"] = self._direct.match(method, path)
            scope["route"] = direct
            headers = scope["header_map"] = dict(scope["headers"])
            client = (scope.get("client") or ("",))[0]
            self._access.check(method, path, headers, client, reads=direct is not None)
            if direct:
                response = await direct.endpoint(Request(scope, receive))
                status = response.status_code
                await response(scope, receive, send)
            else:
                self._framework = self._framework or await asyncio.to_thread(self._load_framework)
                await self._framework(scope, receive, send_noting_status)
        except ClientDisconnect:
            pass
        except asyncio.CancelledError:
            if not status:
                stopping = Unavailable("The server is stopping. Send the request again.")
                await error_response(stopping, path)(scope, receive, send_noting_status)
        except Exception as error:
            response = error_response(error, path)
            # An error that came through a future is in a cycle with its frames, and they hold the body.
            traceback.clear_frames(error.__traceback__)
            if not status:
                await response(scope, receive, send_noting_status)
        finally:
            route = getattr(scope.get("route"), "path", "(other)")
            count_request(route, method, status or CLIENT_WENT_AWAY, perf_counter() - started)
