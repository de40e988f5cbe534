"""Reading a request: its options, its headers and its body."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar
from urllib.parse import parse_qs

from pydantic import ValidationError
from starlette.requests import ClientDisconnect, Request

from app.errors import BadRequest, InvalidInput, NotFound, TooLarge, UnsupportedMediaType, quote
from app.schemas import MODEL_NAME_RULE, Options
from app.service.operations import Service
from app.service.spool import Body, discard, extended

T = TypeVar("T")
OptionsT = TypeVar("OptionsT", bound=Options)

STALLED_SECONDS = 60


def service_of(request: Request) -> Service:
    service: Service = request.scope["state"]["service"]
    return service


def header(request: Request, name: bytes) -> str:
    value: bytes = request.scope["header_map"].get(name, b"")
    return value.decode("latin-1")


def prefers(accept: str, media_type: str) -> bool:
    """Whether an Accept header puts `media_type` ahead of JSON."""
    weights = {}
    for position, entry in enumerate(accept.lower().replace(" ", "").split(",")):
        # Weights have one digit before the point, so they compare as text.
        weight = entry.partition(";q=")[2].partition(";")[0] or "1"
        weights[entry.partition(";")[0]] = weight.rstrip("0").rstrip("."), -position
    wanted = weights.get(media_type, ("", 0))
    return wanted[0] not in ("", "0") and wanted > weights.get("application/json", ("", 0))


def is_count(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 16


def named_version(request: Request) -> tuple[str, int | None]:
    """The model and version in the path. The store knows no model of a malformed name."""
    name, version = request.path_params["name"], request.path_params.get("version")
    if version is not None and not is_count(version):
        raise NotFound(f"There is no version {quote(version)}: versions are numbered from 1.")
    return name, None if version is None else int(version)


def read_options(request: Request, schema: type[OptionsT]) -> OptionsT:
    return parse_options(request.scope["query_string"], schema)


def parse_options(query: bytes, schema: type[OptionsT]) -> OptionsT:
    given: dict[str, str | list[str]] = {}
    for name, values in parse_qs(query.decode(errors="replace"), keep_blank_values=True).items():
        field = schema.model_fields.get(name)
        if field is None:
            known = ", ".join(schema.model_fields) or "none"
            raise InvalidInput(
                f"Unknown option {quote(name)}. Options go in the query string and data in the body; "
                f"this call's options are: {known}."
            )
        repeatable = field.annotation == list[str]
        if not repeatable and len(set(values)) > 1:
            raise InvalidInput(f"Option {quote(name)} is given twice with different values. Give it once.")
        given[name] = values if repeatable else values[0]
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        reason = MODEL_NAME_RULE if first["loc"] == ("model",) else first["msg"]
        raise InvalidInput(
            f"Option {quote(first['loc'][0])} cannot be {quote(first['input'])}: {reason}."
        ) from None


async def read_body(request: Request, *, holds_place: bool = False) -> Body:
    """Bytes if it is small, else a temporary file that the caller closes."""
    headers, receive = request.scope["header_map"], request.receive
    if headers.get(b"content-encoding", b"identity") != b"identity":
        raise UnsupportedMediaType("Compressed bodies are not read. Send it with no Content-Encoding.")
    limits = service_of(request).limits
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
