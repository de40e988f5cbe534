"""The formats that can be read, and a body with all that its sender said of it."""

from email.message import Message
from functools import lru_cache
from typing import NamedTuple

from app.errors import UnsupportedMediaType, quote
from app.options import FileOptions

JSON = "application/json"
JSON_LINES = "application/x-ndjson"
FORM = "multipart/form-data"
PARQUET = "application/vnd.apache.parquet"
WORKBOOKS = {
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".xls": "application/vnd.ms-excel",
    ".ods": "application/vnd.oasis.opendocument.spreadsheet",
}
MEDIA_TYPES = {
    ".json": JSON,
    ".jsonl": JSON_LINES,
    ".ndjson": JSON_LINES,
    ".csv": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".txt": "text/plain",
    **WORKBOOKS,
    ".parquet": PARQUET,
}


class Upload(NamedTuple):
    body: bytes
    content_type: str
    options: FileOptions

    @property
    def charset(self) -> str | None:
        return _parsed(self.content_type).get_content_charset()


def boundary_of(content_type: str) -> bytes:
    return _parsed(content_type).get_boundary("").encode("latin-1", "replace")


def _parsed(content_type: str) -> Message:
    headers = Message()
    headers["content-type"] = content_type
    return headers


@lru_cache(maxsize=32)
def media_type(content_type: str) -> str:
    bare = content_type.partition(";")[0].strip().lower()
    if bare not in MEDIA_TYPES.values() and bare != FORM:
        sent = f"Content-Type {quote(bare)} cannot be read" if bare else "The request has no Content-Type"
        choices = ", ".join(f"'Content-Type: {name}' for {suffix}" for suffix, name in MEDIA_TYPES.items())
        raise UnsupportedMediaType(f"{sent}. Send {choices}, or a form with the field 'file'.")
    return bare
