"""What routes take from a request: the service, parameters, headers and the body."""

import asyncio
from collections.abc import Awaitable
from typing import Annotated, TypeVar

from fastapi import Depends, Path, Query, Request
from starlette.requests import ClientDisconnect

from app.errors import BadRequest, InvalidInput, TooLarge, UnsupportedMediaType, quote
from app.options import DEFAULT_MODEL, MODEL_NAME, EvaluateOptions, Options, TrainOptions, repeatable
from app.service.operations import Service
from app.service.spool import Body, discard, extended
from app.settings import Limits
from app.tables import media_type

T = TypeVar("T")
Given = TypeVar("Given", bound=Options)

STALLED_SECONDS = 60


async def _service(request: Request) -> Service:
    service: Service = request.state.service
    return service


async def _content_type(request: Request) -> str:
    given = request.headers.get("content-type", "")
    media_type(given)  # refuses one that cannot be read, before the body comes
    return given


async def _no_options(options: Annotated[Options, Query()]) -> None:
    """An option that is ignored would mislead."""


async def each_option_once(request: Request) -> None:
    """FastAPI would take the last of two values without a word."""
    first: dict[str, str] = {}
    lists = repeatable(EvaluateOptions if request.scope["route"].name == "evaluate" else TrainOptions)
    for name, value in request.query_params.multi_items():
        if first.setdefault(name, value) != value and name not in lists:
            raise InvalidInput(f"Option {quote(name)} is given twice with different values. Give it once.")


def as_given(options: Given, request: Request) -> Given:
    """With only what the caller named counting as set. FastAPI sets the defaults too."""
    return options.model_validate(options.model_dump(include=set(request.query_params)))


TheService = Annotated[Service, Depends(_service)]
TableType = Annotated[str, Depends(_content_type)]
ModelName = Annotated[str, Path(pattern=MODEL_NAME, examples=[DEFAULT_MODEL])]
VersionInPath = Annotated[int, Path(ge=1, examples=[1])]
NO_OPTIONS = Depends(_no_options)


def prefers(accept: str, media_type: str) -> bool:
    """Whether an Accept header puts `media_type` ahead of JSON."""
    weights = {}
    for position, entry in enumerate(accept.lower().replace(" ", "").split(",")):
        # Weights have one digit before the point, so they compare as text.
        weight = entry.partition(";q=")[2].partition(";")[0] or "1"
        weights[entry.partition(";")[0]] = weight.rstrip("0").rstrip("."), -position
    wanted = weights.get(media_type, ("", 0))
    return wanted[0] not in ("", "0") and wanted > weights.get("application/json", ("", 0))


async def read_body(request: Request, limits: Limits, *, holds_place: bool = False) -> Body:
    """Bytes if it is small, else a temporary file that the caller closes.

    The limit is not FastAPI's `max_body_size`, whose refusal is fixed plain text that names no cause.
    """
    headers, receive = dict(request.scope["headers"]), request.receive
    if headers.get(b"content-encoding", b"identity") != b"identity":
        raise UnsupportedMediaType("Compressed bodies are not read. Send it with no Content-Encoding.")
    declared = int(headers.get(b"content-length", 0))
    body: Body = b""
    size, more = 0, True
    try:
        while size <= limits.max_body_bytes and declared <= limits.max_body_bytes:
            if not more:
                return body
            # A client that went silent must not keep a file, or a place in line. Most hold neither.
            receiving = receive()
            message = await (
                asyncio.wait_for(receiving, STALLED_SECONDS) if size or holds_place else receiving
            )
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            chunk = message.get("body", b"")
            body, more = extended(body, chunk), message.get("more_body", False)
            size += len(chunk)
        raise TooLarge(f"The body has more bytes than {limits.naming('max_body_bytes')}. Send less at once.")
    except BaseException as error:
        discard(body)
        if isinstance(error, TimeoutError):
            raise BadRequest(f"No more of the body came for {STALLED_SECONDS} s. Send it again.") from None
        raise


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
