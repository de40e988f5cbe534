"""uvicorn's HTTP protocol, mended for ordinary clients and bounded for idle ones.

`wingspan serve` uses it, and so does `uvicorn app.main:app --http app.connections:Connection`.
"""

import asyncio
import fcntl
import math
import resource
import sys
import termios
from contextlib import suppress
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
    # As at the last look: the request, how long its client may take, and the bytes that it had yet to read.
    _last_scope: object = None
    _allowed = _waited = 0.0
    _unsent = 0
    _keep_alive: asyncio.TimerHandle | None = None
    _kept_until = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._buffering = _BufferingTransport(self)
        self._next_look = self.loop.call_later(_patience(), self._look)
        # The other half of the descriptors is for files and workers.
        if len(self.connections) > resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2:
            others = (each for each in self.connections if isinstance(each, Connection) and each is not self)
            idle = next((each for each in others if each._is_idle()), self)
            self.connections.discard(idle)
            idle.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        if self._keep_alive:
            self._keep_alive.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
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
            cycle.transport = cast(asyncio.Transport, self._buffering)

    def on_response_complete(self) -> None:
        self._buffering.flush()
        if self.pipeline:
            super().on_response_complete()
        else:  # with one keep-alive timer for many requests, where uvicorn sets one for each
            self.server_state.total_requests += 1
            self.flow.resume_reading()
            self._kept_until = self.loop.time() + self.timeout_keep_alive
            self._keep_alive = self._keep_alive or self.loop.call_later(self.timeout_keep_alive, self._expire)

    def _expire(self) -> None:
        self._keep_alive = None
        if not self._is_between_requests():
            return
        if (left := self._kept_until - self.loop.time()) > 0:
            self._keep_alive = self.loop.call_later(left, self._expire)
        else:
            self.close_gently()

    def close_gently(self) -> None:
        """Closing on unread bytes resets the connection, and the client loses its reply (RFC 9112, 9.6)."""
        if self.cycle.more_body and not self.transport.is_closing():
            self._closing = True
            if self.transport.can_write_eof():  # TLS cannot
                self.transport.write_eof()
            self.flow.resume_reading()
        else:
            self.transport.close()

    def resume_writing(self) -> None:
        self._unsent = 0
        super().resume_writing()

    def _is_idle(self) -> bool:
        return (not self.cycle or self.cycle.response_complete) and not self.transport.get_write_buffer_size()

    def _is_between_requests(self) -> bool:
        cycle = self.cycle
        return bool(cycle) and cycle.response_complete and cycle.scope is self.scope and not self._closing

    def _unread(self) -> int:
        """Of a reply that is held up. The kernel's share counts, since it refills by the megabyte."""
        if unread := self.transport.get_write_buffer_size():
            with suppress(OSError):  # only Linux tells
                descriptor = self.transport.get_extra_info("socket").fileno()
                unread += int.from_bytes(fcntl.ioctl(descriptor, termios.TIOCOUTQ, bytes(4)), sys.byteorder)
        return unread

    def _look(self) -> None:
        """Ends a connection whose client has kept it waiting for too long."""
        allowed, idle = math.inf, self._is_idle()
        if idle:
            allowed = math.inf if self._is_between_requests() else _patience()
        elif self.cycle.more_body and not self._heard:  # once a body comes, its reader keeps it to its pace
            allowed = _patience()
        same_wait = allowed == self._allowed and self.scope is self._last_scope
        self._waited = self._waited + _patience() if same_wait else 0
        unsent, least = self._unread(), LEAST_BYTES_PER_SECOND * _patience()
        if self._waited >= allowed or (unsent and self._unsent and self._unsent - unsent < least):
            self.transport.abort()
            return
        self._allowed, self._last_scope, self._unsent, self._heard = allowed, self.scope, unsent, False
        self._next_look = self.loop.call_later(_patience(), self._look)


class _BufferingTransport:
    """The transport as a request sees it. It closes gently, and a reply's head waits for its body, since one
    packet in place of two saves a tenth of a small prediction's time."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._transport, self._head = connection, connection.transport, b""
        self.is_closing = self._transport.is_closing

    def write(self, data: bytes) -> None:
        if self._head:
            head, self._head = self._head, b""
            self._transport.writelines((head, data))
        elif data.startswith(b"HTTP/1.1 200"):
            self._head = data
        else:
            self._transport.write(data)

    def flush(self) -> None:
        if self._head:
            self.write(b"")

    def close(self) -> None:
        self.flush()
        self._connection.close_gently()
