"""Reading a request: its options, its headers and its body."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from functools import lru_cache
from typing import IO, Any, TypeVar
from urllib.parse import parse_qs

from pydantic import ValidationError
from starlette.requests import ClientDisconnect, Request

from app.errors import BadRequest, InvalidInput, TooLarge, UnsupportedMediaType, quote
from app.schemas import Options
from app.service.operations import Service
from app.service.spool import Body, discard, spooled, temporary_space

T = TypeVar("T")
OptionsT = TypeVar("OptionsT", bound=Options)

# A body up to this size stays in memory; parsing it takes a few milliseconds at most.
IN_MEMORY_BYTES = 256 * 1024
STALLED_SECONDS = 60


def service_of(request: Request) -> Service:
    service: Service = request.scope["state"]["service"]
    return service


def header(request: Request, name: bytes) -> str:
    value: bytes = request.scope["header_map"].get(name, b"")
    return value.decode("latin-1")


@lru_cache(maxsize=64)
def prefers(accept: str, media_type: str) -> bool:
    """Whether an Accept header puts `media_type` ahead of JSON."""
    weights = {}
    for position, entry in enumerate(accept.lower().replace(" ", "").split(",")):
        # Weights have one digit before the point, so they compare as text.
        weight = entry.partition(";q=")[2].partition(";")[0] or "1"
        weights[entry.partition(";")[0]] = weight.rstrip("0").rstrip("."), -position
    wanted = weights.get(media_type, ("", 0))
    return wanted[0] not in ("", "0") and wanted > weights.get("application/json", ("", 0))


def read_options(request: Request, schema: type[OptionsT]) -> OptionsT:
    options: OptionsT = _parse_options(request.scope["query_string"], schema)
    return options


@lru_cache(maxsize=256)
def _parse_options(query: bytes, schema: type[Options]) -> Any:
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
        raise InvalidInput(
            f"Option {quote(first['loc'][0])} cannot be {quote(first['input'])}: {first['msg']}."
        ) from None


async def read_body(request: Request) -> Body:
    """Bytes if it is small, else a temporary file that the caller closes."""
    if header(request, b"content-encoding") not in ("", "identity"):
        raise UnsupportedMediaType("Compressed bodies are not read. Send it with no Content-Encoding.")
    declared = int(header(request, b"content-length") or 0)
    _check_size(request, declared)
    if 0 < declared <= IN_MEMORY_BYTES:
        return await request.body()

    head = b""
    chunks = _limited_chunks(request)
    async for chunk in chunks:
        head += chunk
        if len(head) > IN_MEMORY_BYTES:
            return await _spool(head, chunks)
    return head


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


def _check_size(request: Request, size: int) -> None:
    limits = service_of(request).limits
    if size > limits.max_body_bytes:
        raise TooLarge(f"The body has more bytes than {limits.naming('max_body_bytes')}. Send less at once.")


async def _limited_chunks(request: Request) -> AsyncIterator[bytes]:
    size, stream = 0, request.stream()
    while True:
        try:
            # An upload holds a place in line, which a client that went silent must not keep.
            chunk = await asyncio.wait_for(anext(stream, b""), STALLED_SECONDS)
        except TimeoutError:
            raise BadRequest(f"No more of the body came for {STALLED_SECONDS} s. Send it again.") from None
        if not chunk:
            return
        size += len(chunk)
        _check_size(request, size)
        yield chunk


async def _spool(head: bytes, rest: AsyncIterator[bytes]) -> IO[bytes]:
    file = spooled(head)
    try:
        with temporary_space():
            async for chunk in rest:
                file.write(chunk)
            file.flush()
    except BaseException:
        discard(file)
        raise
    return file
