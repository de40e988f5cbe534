"""Everything that Wingspan refuses, as one tree of exceptions. Over HTTP each is a problem reply.

A message names the cause and the way out. It never holds a server path or much of the caller's data.
It writes an option as `name=` or `name=value`, which lets each client restate it in its own terms.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self

if TYPE_CHECKING:
    from wingspan.schemas.review import Review

MAX_LISTED_CELLS = 20

# Clients branch on these, so a code keeps its meaning for good. docs/errors.md explains each.
Code = Literal[
    # one for each class below
    "internal_error", "bad_request", "key_needed", "not_allowed", "not_found", "conflict", "too_large",
    "unsupported_format", "invalid_input", "no_such_column", "busy", "unavailable", "damaged_store",
    "storage_failed",
    # the request
    "bad_option", "bad_encoding", "slow_upload", "method_not_allowed", "idempotency_key_reused",
    # the table
    "unreadable_file", "bad_charset", "bad_json", "bad_form", "no_header", "no_such_sheet", "ambiguous_sheet",
    "misaligned_cells", "ambiguous_column", "empty_column", "bad_unit", "bad_cell", "ambiguous_labels",
    "looks_like_id", "mixed_rows", "unmatched_labels", "no_usable_rows", "too_few_classes",
    # the model
    "model_too_large", "too_slow", "overflow", "bad_model_file", "newer_format",
    # the store
    "no_such_model", "no_such_version", "no_live_version", "no_specimens", "version_is_live", "other_columns",
    "lacks_classes", "other_additions", "nothing_new", "doubtful_table",
    # the server
    "out_of_memory", "store_read_only", "store_unreachable", "no_server",
]  # fmt: skip


class WingspanError(Exception):
    """`str` gives its message, and `code` a stable word for its cause."""

    status = 500
    title = "Internal error"
    code: Code = "internal_error"
    http_advice = ""

    def __init__(self, detail: str = "", *, code: Code | None = None) -> None:
        super().__init__(detail.strip())
        if code:
            self.code = code

    def over_http(self, advice: str) -> Self:
        """Adds a way out that is open only to whoever writes the request, and not on the page, say."""
        self.http_advice = advice
        return self


class BadRequest(WingspanError):
    status = 400
    title = "Bad request"
    code: Code = "bad_request"


class Unauthorized(WingspanError):
    status = 401
    title = "Key needed"
    code: Code = "key_needed"


class Forbidden(WingspanError):
    status = 403
    title = "Not allowed"
    code: Code = "not_allowed"


class NotFound(WingspanError):
    status = 404
    title = "Not found"
    code: Code = "not_found"


class Conflict(WingspanError):
    status = 409
    title = "Conflict"
    code: Code = "conflict"
    review: "Review | None" = None  # of the table, where that is the cause


class TooLarge(WingspanError):
    status = 413
    title = "Too large"
    code: Code = "too_large"


class UnsupportedMediaType(WingspanError):
    status = 415
    title = "Unsupported content type"
    code: Code = "unsupported_format"


@dataclass(frozen=True, order=True)
class BadCell:
    row: int
    column: str
    message: str


class InvalidInput(WingspanError):
    """Where cells are at fault, `cells` has the first few and `total` counts them."""

    status = 422
    title = "Invalid input"
    code: Code = "invalid_input"

    def __init__(
        self, detail: str, cells: Sequence[BadCell] = (), total: int = 0, *, code: Code | None = None
    ) -> None:
        super().__init__(detail, code=code)
        self.cells = list(cells[:MAX_LISTED_CELLS])
        self.total = max(total, len(cells))


class NoSuchColumn(InvalidInput):
    """Other names may fare better."""

    code: Code = "no_such_column"
    cause = ""  # the message's first sentence, without its advice

    @classmethod
    def saying(cls, cause: str, advice: str) -> Self:
        error = cls(f"{cause} {advice}")
        error.cause = cause
        return error


class Busy(WingspanError):
    status = 429
    title = "Busy"
    code: Code = "busy"


class Unavailable(WingspanError):
    status = 503
    title = "Unavailable"
    code: Code = "unavailable"


class Damaged(Unavailable):
    title = "Damaged store"
    code: Code = "damaged_store"


class StorageFailed(WingspanError):
    status = 507
    title = "Could not store"
    code: Code = "storage_failed"


class ShiftWarning(UserWarning):
    """A table was not measured as the training rows were, so its answers should not be trusted."""


def from_problem(problem: Mapping[str, Any]) -> WingspanError:
    """The exception that a server's problem reply stands for."""
    by_status = {kind.status: kind for kind in WingspanError.__subclasses__() if kind.__module__ == __name__}
    by_code: dict[object, type[WingspanError]] = {kind.code: kind for kind in (NoSuchColumn, Damaged)}
    kind = by_code.get(problem.get("code")) or by_status.get(problem["status"], WingspanError)
    advice = problem.get("http_advice", "")
    error = kind(problem["detail"].removesuffix(advice).rstrip(), code=problem.get("code")).over_http(advice)
    if isinstance(error, InvalidInput):
        error.cells = [
            BadCell(each["row"], each["column"], each["message"]) for each in problem.get("errors", ())
        ]
        error.total = problem.get("total_errors", 0)
    return error


def quote(text: object, limit: int = 60) -> str:
    """A caller's text, short and on one line, for use inside a message."""
    shown = str(text)
    if len(shown) > limit:
        shown = shown[: limit - 1] + "…"
    return "'" + re.sub(r"'(?!\w)", "’", printable(shown)) + "'"  # which would pass for the closing mark


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def listing(items: Iterable[object], total: int, limit: int = 10, separator: str = ", ") -> str:
    """The first few of `total` items, joined for use inside a message."""
    shown = separator.join(str(item) for item in islice(items, limit))
    return shown if total <= limit else f"{shown} and {total - limit:,} more"
