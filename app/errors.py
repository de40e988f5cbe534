"""Everything that Wingspan refuses, as one tree that the API translates in one place.

A message names the cause and the way out. It never holds a server path or much of the caller's data.
It writes an option as `name=` or `name=value`, which lets each client restate it in its own terms.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

MAX_LISTED_CELLS = 20


class WingspanError(Exception):
    status = 500
    title = "Internal error"
    http_advice = ""

    def over_http(self, advice: str) -> Self:
        """Adds a way out that is open only to whoever writes the request, and not on the page, say."""
        self.http_advice = f" {advice}"
        return self

    def __str__(self) -> str:
        return super().__str__() + self.http_advice


class BadRequest(WingspanError):
    status = 400
    title = "Bad request"


class Unauthorized(WingspanError):
    status = 401
    title = "Key needed"


class Forbidden(WingspanError):
    status = 403
    title = "Not allowed"


class NotFound(WingspanError):
    status = 404
    title = "Not found"


class Conflict(WingspanError):
    status = 409
    title = "Conflict"


class TooLarge(WingspanError):
    status = 413
    title = "Too large"


class UnsupportedMediaType(WingspanError):
    status = 415
    title = "Unsupported content type"


@dataclass(frozen=True, order=True)
class BadCell:
    row: int
    column: str
    message: str


class InvalidInput(WingspanError):
    status = 422
    title = "Invalid input"

    def __init__(self, detail: str, cells: Sequence[BadCell] = (), total: int = 0) -> None:
        super().__init__(detail)
        self.cells = list(cells[:MAX_LISTED_CELLS])
        self.total = max(total, len(cells))


class NoSuchColumn(InvalidInput):
    """Other names may fare better."""

    cause = ""  # the message's first sentence, without its advice

    @classmethod
    def saying(cls, cause: str, advice: str) -> Self:
        error = cls(f"{cause} {advice}")
        error.cause = cause
        return error


class Busy(WingspanError):
    status = 429
    title = "Busy"


class Unavailable(WingspanError):
    status = 503
    title = "Unavailable"


class Damaged(Unavailable):
    title = "Damaged store"


class StorageFailed(WingspanError):
    status = 507
    title = "Could not store"


def quote(text: object, limit: int = 60) -> str:
    """A caller's text, short and on one line, for use inside a message."""
    shown = str(text)
    if len(shown) > limit:
        shown = shown[: limit - 1] + "…"
    return "'" + re.sub(r"'(?!\w)", "’", printable(shown)) + "'"  # which would pass for the closing mark


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def listing(items: Iterable[object], total: int, limit: int = 10) -> str:
    """The first few of `total` items, joined for use inside a message."""
    shown = ", ".join(str(item) for item in islice(items, limit))
    return shown if total <= limit else f"{shown} and {total - limit:,} more"
