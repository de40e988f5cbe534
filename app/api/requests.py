"""What routes take from a request: the service, parameters and headers."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Path, Query, Request
from starlette.requests import ClientDisconnect

from app.service.service import Service
from app.service.workers.pool import Slot
from wingspan.errors import InvalidInput, quote
from wingspan.schemas.options import (
    DEFAULT_MODEL,
    MODEL_NAME,
    EvaluateOptions,
    Options,
    TrainOptions,
    repeatable,
)
from wingspan.tables import media_type

T = TypeVar("T")


async def _service(request: Request) -> Service:
    service: Service = request.state.service
    return service


async def table_type(request: Request) -> str:
    given = request.headers.get("content-type", "")
    media_type(given)  # refuses one that cannot be read, before the body comes
    return given


async def _large_slot(request: Request) -> AsyncIterator[Slot]:
    with Slot(request.state.service.queues.large) as slot:
        yield slot


async def _no_options(options: Annotated[Options, Query()]) -> None:
    """An option that is ignored would mislead."""


async def each_option_once(request: Request) -> None:
    """FastAPI would take the last of two values without a word."""
    first: dict[str, str] = {}
    lists = repeatable(EvaluateOptions if request.scope["route"].name == "evaluate" else TrainOptions)
    for name, value in request.query_params.multi_items():
        if first.setdefault(name, value) != value and name not in lists:
            raise InvalidInput(
                f"Option {quote(name)} is given twice with different values. Give it once.", code="bad_option"
            )


def as_given(kind: type[Options]) -> Any:
    """A dependency on the query string, in which only what the caller named counts as set.

    FastAPI sets the defaults too, and they would then overrule what a version hands down.
    """

    async def given(request: Request, options: Annotated[kind, Query()]) -> Options:  # type: ignore[valid-type]
        return kind.model_validate(kind.model_dump(options, include=set(request.query_params)))

    return Depends(given)


TheService = Annotated[Service, Depends(_service)]
LargeSlot = Annotated[Slot, Depends(_large_slot)]
TableType = Annotated[str, Depends(table_type)]
ModelName = Annotated[str, Path(pattern=MODEL_NAME, examples=[DEFAULT_MODEL])]
VersionInPath = Annotated[int, Path(ge=1, examples=[1])]
NO_OPTIONS = Depends(_no_options)


def prefers(accept: str, media_type: str) -> bool:
    """Whether an Accept header puts `media_type` ahead of JSON. At equal weight the first named wins."""
    ranges: dict[str, tuple[float, int]] = {}
    for position, entry in enumerate(accept.lower().replace(" ", "").split(",")):
        weight = re.search(r";q=(\d*\.?\d+)", entry)
        ranges.setdefault(entry.partition(";")[0], (float(weight[1]) if weight else 1, -position))

    def rank(kind: str) -> tuple[float, bool, int]:
        covering = (name for name in (kind, f"{kind.partition('/')[0]}/*", "*/*") if name in ranges)
        name = next(covering, None)  # the most specific one counts
        weight, position = ranges[name] if name else (0, 0)
        return weight, name == kind, position

    return rank(media_type)[0] > 0 and rank(media_type) > rank("application/json")


async def unless_client_leaves(request: Request, work: Awaitable[T]) -> T:
    """Call it once the body is read: the only message left to receive is the disconnect."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()
