"""Requests to a server, for the `Client` and the command line. A refusal is raised as its exception."""

import io
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx
import orjson

from wingspan.errors import Conflict, InvalidInput, Unavailable, WingspanError, from_problem
from wingspan.files import Payload
from wingspan.progress import Progress
from wingspan.schemas.options import bad_option, model_path
from wingspan.schemas.review import Review

CONNECT_SECONDS = 10
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Transport:
    def __init__(self, url: str, key: str | None, timeout: float | None = None) -> None:
        self.url = url if "://" in url else f"http://{url}"
        with self._translating_failures():
            address = httpx.URL(self.url)
            self._http = httpx.Client(
                base_url=address,
                headers={b"Authorization": f"Bearer {key.strip()}".encode()} if key else {},
                timeout=httpx.Timeout(timeout, connect=min(timeout or CONNECT_SECONDS, CONNECT_SECONDS)),
                trust_env=address.host not in LOOPBACK,  # out of a proxy's reach
                verify=address.scheme
                != "http",  # which has no use for certificates, and they are slow to load
            )
        self.close = weakref.finalize(self, self._http.close)

    def call(
        self,
        method: str,
        path: str,
        options: Mapping[str, Any] | None = None,
        body: Payload | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        with self._stream(method, path, options, body, headers or {}) as response:
            response.read()
        return response

    def train(
        self,
        options: Mapping[str, Any],
        body: Payload,
        idempotency_key: str | None,
        progress: Progress,
    ) -> Any:
        """The new version, or a dry run's reply. Events come first, so that no proxy times out."""
        headers = {"Accept": "text/event-stream"}
        if idempotency_key is not None:
            headers["Idempotency-Key"] = idempotency_key
        version = None
        with self._stream("POST", "/train", options, body, headers) as response:
            for event, data in _events(response):
                if event == "error":
                    raise _raised(data)
                if event == "progress":
                    progress(data["stage"], data["fraction"])
                elif event in ("version", "review"):
                    version = data
        if version is None:
            raise Unavailable(
                "The server stopped before it answered. List the versions to see what it stored."
            )
        return version

    def version_path(self, model: str, version: int | None) -> str:
        """Of that version, or of the one that is live now."""
        if version is None:
            version = self.call("GET", f"{model_path(model)}/live").json()["version"]
        if not str(version).isdecimal():
            raise bad_option("version", version, "give a version's number, and a model's name with model=")
        return f"{model_path(model)}/versions/{version}"

    @contextmanager
    def _stream(
        self,
        method: str,
        path: str,
        options: Mapping[str, Any] | None,
        body: Payload | None,
        headers: Mapping[str, str],
    ) -> Iterator[httpx.Response]:
        sent = {name.encode(): value.encode() for name, value in headers.items()}
        content = None
        if body:
            # As a file it goes in chunks. Given bytes, httpx copies the unsent rest after every write.
            content, sent[b"Content-Type"] = io.BytesIO(body.content), body.content_type.encode()
        with (
            self._translating_failures(),
            self._http.stream(method, path, params=options, content=content, headers=sent) as response,
        ):
            if not response.is_success or "html" in response.headers.get("content-type", ""):
                response.read()
                raise self._refusal(response)
            yield response

    def _refusal(self, response: httpx.Response) -> WingspanError:
        if response.headers.get("content-type") == "application/problem+json":
            return _raised(response.json())
        status = f"{response.status_code} {response.reason_phrase}"
        return Unavailable(f"{self.url} answered {status}. Is it a Wingspan server?")

    @contextmanager
    def _translating_failures(self) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unavailable(
                f"No server answers at {self.url} ({error}). Start one with `wingspan serve`.",
                code="no_server",
            ) from None
        except httpx.LocalProtocolError:  # its text would quote the key
            raise InvalidInput(
                "The key holds characters that a header cannot carry.", code="bad_option"
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unavailable(f"The request to {self.url} failed: {error}") from None


def _raised(problem: Mapping[str, Any]) -> WingspanError:
    error = from_problem(problem)
    if isinstance(error, Conflict) and "review" in problem:
        error.review = Review.model_validate(problem["review"])
    return error


def _events(response: httpx.Response) -> Iterator[tuple[str, Any]]:
    event, pending = "", b""
    # Not iter_lines, which also splits at the Unicode line breaks that a label may hold.
    for chunk in response.iter_bytes():
        *lines, pending = (pending + chunk).split(b"\n")
        for field, _, value in (line.partition(b": ") for line in lines):
            if field == b"event":
                event = value.decode()
            elif field == b"data":
                yield event, orjson.loads(value)
