"""Routes that the gate calls itself: all that a server needs to predict and to be watched.

FastAPI's layers would cost more than a prediction does, and importing it would slow every start. These
routes take the bare request, and must change nothing: the read key may call any of them.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import compile_path

Endpoint = Callable[[Request], Awaitable[Response]]


class Route(NamedTuple):
    method: str
    path: str
    endpoint: Endpoint
    details: dict[str, Any]  # for FastAPI's `add_api_route`, which lists it in the OpenAPI document


class DirectRouter:
    def __init__(self, tag: str, prefix: str = "") -> None:
        self._tag, self._prefix = tag, prefix
        self.routes: list[Route] = []

    def get(self, path: str, **details: Any) -> Callable[[Endpoint], Endpoint]:
        return partial(self._add, "GET", path, details)

    def post(self, path: str, **details: Any) -> Callable[[Endpoint], Endpoint]:
        return partial(self._add, "POST", path, details)

    def _add(self, method: str, path: str, details: dict[str, Any], endpoint: Endpoint) -> Endpoint:
        self.routes.append(Route(method, self._prefix + path, endpoint, details | {"tags": [self._tag]}))
        return endpoint


class Matcher:
    def __init__(self, routes: Sequence[Route]) -> None:
        self._fixed = {(route.method, route.path): route for route in routes if "{" not in route.path}
        self._patterns: dict[str, list[tuple[re.Pattern[str], Route]]] = {}
        for route in routes:
            if "{" in route.path:
                self._patterns.setdefault(route.method, []).append((compile_path(route.path)[0], route))

    def match(self, method: str, path: str) -> tuple[Route | None, dict[str, str]]:
        """The route, and the parameters in its path."""
        if method == "HEAD":  # the server leaves out the body
            method = "GET"
        if fixed := self._fixed.get((method, path)):
            return fixed, {}
        for pattern, route in self._patterns.get(method, ()):
            if found := pattern.match(path):
                return route, found.groupdict()
        return None, {}
