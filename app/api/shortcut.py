"""Middleware that calls the quickest routes itself, since the router costs more than a prediction does.

It takes only requests whose path and options are plainly valid. The router answers or refuses the rest.
"""

from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl

from fastapi import Request
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api import predicting
from app.api.access import READ_KEY, Access
from app.api.v2 import routes as v2
from wingspan.errors import InvalidInput
from wingspan.schemas.options import EvaluateOptions, Options, PredictOptions, VersionOptions, parse_options

OPTIONS_OF: dict[object, type[Options]] = {
    predicting.predict: PredictOptions,
    predicting.evaluate: EvaluateOptions,
}
ROUTES = [
    route
    for route in (*predicting.router.routes, *v2.router.routes)
    if isinstance(route, APIRoute) and route.endpoint in (*OPTIONS_OF, v2.infer, v2.version_infer)
]
assert all(READ_KEY in route.dependencies for route in ROUTES), "That is the one key that is checked here."


class Shortcut:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = None
        if scope.get("method") == "POST":
            call = _call_for(scope["path"].removeprefix(scope.get("root_path", "")), scope["query_string"])
        if call is None:
            await self._app(scope, receive, send)
            return
        scope["route"], arguments = call
        self._access.check_key(scope, changes=False)
        response = await scope["route"].endpoint(Request(scope, receive), **arguments)
        await response(scope, receive, send)


@lru_cache(maxsize=256)
def _call_for(path: str, query: bytes) -> tuple[APIRoute, dict[str, Any]] | None:
    pairs = parse_qsl(query.decode("latin-1"), keep_blank_values=True)
    for route in ROUTES:
        if not (found := route.path_regex.match(path)):
            continue
        try:
            if route.endpoint in OPTIONS_OF and len(dict(pairs)) == len(pairs):
                return route, {"options": parse_options(OPTIONS_OF[route.endpoint], dict(pairs))}
            if not pairs:
                named = VersionOptions(model=found["name"], version=found.groupdict().get("version"))
                return route, {"name": named.model} | ({"version": named.version} if named.version else {})
        except (ValidationError, InvalidInput):
            break
    return None
