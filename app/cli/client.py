"""Talking to a running server."""

import io
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from app.cli.flags import as_flags
from app.errors import InvalidInput, Unavailable, WingspanError
from app.media import MEDIA_TYPES

if TYPE_CHECKING:
    import httpx


class Client:
    def __init__(self, url: str, key: str | None) -> None:
        self._url = url if "://" in url else f"http://{url}"
        self._headers = {b"Authorization": f"Bearer {key.strip()}".encode()} if key else {}

    def call(self, method: str, path: str, **request: Any) -> "httpx.Response":
        with self.stream(method, path, **request) as response:
            response.read()
        return response

    def events(self, path: str, **request: Any) -> Iterator[tuple[str, Any]]:
        """The server-sent events that answer a POST, up to the first that is not progress."""
        request["headers"] |= {"Accept": "text/event-stream"}
        event, pending = "", b""
        with self.stream("POST", path, **request) as response:
            # Not iter_lines, which also splits at the Unicode line breaks that a label may hold.
            for chunk in response.iter_bytes():
                *lines, pending = (pending + chunk).split(b"\n")
                for field, _, value in (line.partition(b": ") for line in lines):
                    if field == b"event":
                        event = value.decode()
                    elif field == b"data" and event == "error":
                        raise WingspanError(_explained(orjson.loads(value)))
                    elif field == b"data":
                        yield event, orjson.loads(value)
        if event != "version":
            raise Unavailable("The server stopped before it answered. See `wingspan versions`.")

    @contextmanager
    def stream(
        self, method: str, path: str, *, options: dict[str, Any] | None = None, **request: Any
    ) -> Iterator["httpx.Response"]:
        # httpx does without its own command line, whose imports would take a fifth of ours.
        sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
        import httpx  # here, so that `serve` starts without it

        try:
            url = httpx.URL(self._url)
            with (
                httpx.Client(
                    base_url=self._url,
                    headers=self._headers,
                    timeout=httpx.Timeout(None, connect=10),
                    trust_env=url.host not in ("localhost", "127.0.0.1", "::1"),  # out of a proxy's reach
                    verify=url.scheme
                    != "http",  # which has no use for certificates, and they are slow to load
                ) as http,
                http.stream(method, path, params=options, **request) as response,
            ):
                if not response.is_success or "html" in response.headers.get("content-type", ""):
                    response.read()
                    raise WingspanError(self._refusal(response))
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unavailable(
                f"No server answers at {self._url} ({error}). Start one with `wingspan serve`, "
                "or name another with --url or WINGSPAN_URL."
            ) from None
        except httpx.LocalProtocolError:  # its text would quote the key
            raise InvalidInput("The key holds characters that a header cannot carry.") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unavailable(f"The request to {self._url} failed: {error}") from None

    def _refusal(self, response: "httpx.Response") -> str:
        if response.status_code == 401:
            return "The server needs a valid key. Set WINGSPAN_API_KEY, or WINGSPAN_READ_KEY to only read."
        if response.headers.get("content-type") == "application/problem+json":
            return _explained(response.json())
        return (
            f"{self._url} answered {response.status_code} {response.reason_phrase}. Is it a Wingspan server?"
        )


def _explained(problem: dict[str, Any]) -> str:
    return as_flags(problem["detail"].removesuffix(problem.get("http_advice", "")))


def file_request(file: str, file_format: str | None) -> dict[str, Any]:
    """The body and type for a file, or for standard input where `file` is "-"."""
    content = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    suffix = f".{file_format.lstrip('.')}" if file_format else Path(file).suffix
    if suffix.lower() in ("", ".txt", ".dat", ".tab"):
        suffix = ".json" if content.removeprefix(BOM_UTF8).lstrip()[:1] in (b"{", b"[") else ".csv"
    if suffix.lower() not in MEDIA_TYPES:
        known = ", ".join(MEDIA_TYPES)
        raise InvalidInput(f"Cannot read {suffix} files. Save it as one of {known}, or give --format.")
    # As a file it goes in chunks. Given bytes, httpx copies the unsent rest after every write.
    return {"content": io.BytesIO(content), "headers": {"Content-Type": MEDIA_TYPES[suffix.lower()]}}
