"""uvicorn's HTTP protocol, mended for ordinary clients and bounded for idle ones.

`wingspan serve` uses it, and so does `uvicorn app.main:app --http app.api.connections:Connection`.
"""

import asyncio
import resource
from functools import cache
from typing import cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from app.settings import LEAST_BYTES_PER_SECOND, Settings


@cache
def _patience() -> float:
    return Settings().max_client_seconds


class Connection(HttpToolsProtocol):
    _closing = _heard = False
    _awaited: object = None  # what the client owed at the last look
    _unsent = 0  # what it had yet to take

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._next_look = self.loop.call_later(_patience(), self._look)
        # The other half of the descriptors is for files and workers.
        if len(self.connections) > resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2:
            others = (each for each in self.connections if isinstance(each, Connection) and each is not self)
            idle = next((each for each in others if each._is_idle()), self)
            self.connections.discard(idle)
            idle.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._heard = True
        while not self._closing:
            try:
                self.parser.feed_data(data)
                break
            except httptools.HttpParserError:
                self.send_400_response("Invalid HTTP request received.")
                break
            except httptools.HttpParserUpgrade as upgrade:
                # The parser stops at an offer such as Java's `Upgrade: h2c`, and uvicorn drops the body.
                # RFC 9110 lets a server ignore the offer, so the request is read again without it.
                kept = [b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade"]
                if len(kept) == len(self.headers):  # CONNECT
                    self.send_400_response("This is no proxy.")
                    break
                version = self.parser.get_http_version().encode()
                line = b"%b %b HTTP/%b\r\n" % (self.parser.get_method(), self.url, version)
                data = b"".join([line, *kept, b"\r\n", data[upgrade.args[0] :]])
                self.parser = httptools.HttpRequestParser(self)

    def _should_upgrade(self) -> bool:
        return True  # so that uvicorn does nothing with the first reading of such a request

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        if (cycle := self.cycle) and cycle.scope is self.scope:
            # Refused before its 100, a client may or may not send the body, so the stream cannot be trusted.
            cycle.keep_alive &= not self.expect_100_continue
            if not cycle.keep_alive:
                cycle.transport = cast(asyncio.Transport, _ClosesGently(self))

    def close_gently(self) -> None:
        """Closing on unread bytes resets the connection, and the client loses its reply (RFC 9112, 9.6)."""
        if self.cycle.more_body and not self.transport.is_closing():
            self._closing = True
            self.transport.write_eof()
            self.flow.resume_reading()
        else:
            self.transport.close()

    def resume_writing(self) -> None:
        self._unsent = 0
        super().resume_writing()

    def _is_idle(self) -> bool:
        return (not self.cycle or self.cycle.response_complete) and not self.transport.get_write_buffer_size()

    def _look(self) -> None:
        """Ends a connection whose client has kept it waiting since the last look."""
        in_head = self.scope is not (self.cycle and self.cycle.scope)
        # Between requests, uvicorn's keep-alive timer runs.
        waiting = self._is_idle() and (in_head or self._closing or not self.timeout_keep_alive_task)
        # A body's reader keeps it to its pace, once it has begun.
        waiting = waiting or (not self._is_idle() and self.cycle.more_body and not self._heard)
        awaited = (self.scope or self) if waiting else None
        unsent, least = self.transport.get_write_buffer_size(), LEAST_BYTES_PER_SECOND * _patience()
        if (awaited and awaited is self._awaited) or (
            unsent and self._unsent and self._unsent - unsent < least
        ):
            self.transport.abort()
        else:
            self._awaited, self._unsent, self._heard = awaited, unsent, False
            self._next_look = self.loop.call_later(_patience(), self._look)


class _ClosesGently:
    """A transport, as far as a request uses one."""

    def __init__(self, connection: Connection) -> None:
        self.write, self.is_closing = connection.transport.write, connection.transport.is_closing
        self.close = connection.close_gently
