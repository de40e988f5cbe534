"""Receiving a request's body: unpacked, within its limits of size and time, and spooled if it is large."""

import asyncio
import time
import zlib
from collections.abc import Iterator

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from app.service.workers.pool import Slot
from app.service.workers.spool import IN_MEMORY_BYTES, Body, discard, extended, require_room
from app.settings import LEAST_BYTES_PER_SECOND
from wingspan.errors import BadRequest, TooLarge, UnsupportedMediaType, quote
from wingspan.schemas.limits import Limits

GZIP_OR_ZLIB, BARE = 32 + zlib.MAX_WBITS, -zlib.MAX_WBITS
PIECE_BYTES = 256 * 1024  # unpacked in one turn of the event loop


class UnsupportedEncoding(UnsupportedMediaType):
    """Its reply lists the codings in Accept-Encoding, which no other 415 may (RFC 9110, 12.5.3)."""


async def read_body(request: Request, limits: Limits, slot: Slot, limit: str = "max_body_bytes") -> Body:
    """Bytes if it is small. Else a temporary file that the caller closes, and then `slot` has been taken.

    The limit is not FastAPI's `max_body_size`, whose refusal is fixed plain text that names no cause.
    """
    headers = dict(request.scope["headers"])
    encoding = headers.get(b"content-encoding", b"identity").lower()
    unpacker = None if encoding == b"identity" else _Unpacker(encoding)
    declared = int(headers.get(b"content-length", 0))
    _check_size(declared, limits, limit)
    if declared > IN_MEMORY_BYTES:
        slot.require_free()
    # Most bodies have come with their headers, and a timer would cost a tenth of their answer.
    chunk, more = _chunk_of(await request.receive())
    body: Body = b""
    pace, size = _Pace(limits), 0
    try:
        while True:
            pace.received += len(chunk)
            for piece in unpacker.pieces(chunk, more) if unpacker else (chunk,):
                size += len(piece)
                _check_size(max(size, pace.received), limits, limit)
                if size > IN_MEMORY_BYTES:
                    slot.take()
                    require_room(limits)
                if unpacker:
                    await asyncio.sleep(0)
                body = extended(body, piece)
            if not more:
                return body
            chunk, more = _chunk_of(await pace.timed(request.receive))
    except BaseException:
        discard(body)
        raise


def _chunk_of(message: Message) -> tuple[bytes, bool]:
    """And whether more will follow."""
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    return message.get("body", b""), message.get("more_body", False)


def _check_size(size: int, limits: Limits, limit: str) -> None:
    if size > getattr(limits, limit):
        raise TooLarge(f"The body has more bytes than {limits.naming(limit)}. Send less at once.")


class _Pace:
    """A sender has so long for each next few kilobytes."""

    received = _mark = 0
    _deadline = 0.0

    def __init__(self, limits: Limits) -> None:
        self._limits = limits

    async def timed(self, receive: Receive) -> Message:
        seconds = self._limits.max_client_seconds
        if self.received >= self._mark:
            self._mark = self.received + int(LEAST_BYTES_PER_SECOND * seconds)
            self._deadline = time.monotonic() + seconds
        try:
            async with asyncio.timeout(self._deadline - time.monotonic()):
                return await receive()
        except TimeoutError:
            raise BadRequest(
                f"The body came at under {LEAST_BYTES_PER_SECOND:,} bytes a second, for more seconds than "
                f"{self._limits.naming('max_client_seconds')}. Send it again.",
                code="slow_upload",
            ) from None


class _Unpacker:
    def __init__(self, encoding: bytes) -> None:
        if encoding not in (b"gzip", b"x-gzip", b"deflate"):
            raise UnsupportedEncoding(
                f"Content-Encoding {quote(encoding.decode('latin-1'))} cannot be read. Use gzip, deflate or "
                "none.",
                code="bad_encoding",
            )
        self._may_be_bare = encoding == b"deflate"
        self._stream: zlib._Decompress | None = None

    def pieces(self, packed: bytes, more: bool) -> Iterator[bytes]:
        try:
            while packed:
                if not self._stream or self._stream.eof:  # a gzip file may be several, end to end
                    self._stream = zlib.decompressobj(self._wrapping(packed[0]))
                yield self._stream.decompress(packed, PIECE_BYTES)
                packed = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
            if self._stream and not more:
                yield self._stream.flush()  # with no wrapper, the input can end before the output does
            if more or (self._stream and self._stream.eof):
                return
        except zlib.error:
            pass
        raise BadRequest(
            "The body is cut short, or not packed as its Content-Encoding says. Send it again.",
            code="bad_encoding",
        )

    def _wrapping(self, first: int) -> int:
        """Some senders' deflate lacks zlib's wrapper (RFC 9110, 8.4.1.2), and the first byte shows that."""
        is_wrapped = first == 0x1F or first & 0x0F == zlib.DEFLATED
        return BARE if self._may_be_bare and not is_wrapped else GZIP_OR_ZLIB
