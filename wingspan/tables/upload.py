"""A body with all that its sender said of it."""

import re
from email.message import Message
from functools import lru_cache
from typing import NamedTuple

from wingspan.errors import UnsupportedMediaType, quote
from wingspan.media import ALIASES, FORM, MEDIA_TYPES
from wingspan.schemas.options import FileOptions
from wingspan.tables.cleaning.names import header_key
from wingspan.tables.spec import ColumnSpec

FEW_LINES, SHORT_LINE, SMALL_AREA = 1000, 2048, 32_768


class Upload(NamedTuple):
    body: bytes
    content_type: str
    options: FileOptions
    labels: "Upload | None" = None  # a second table, to be joined to this one

    @property
    def charset(self) -> str | None:
        return (self.options.charset or "").lower() or _parsed(self.content_type).get_content_charset()


def is_small_text(text: bytes) -> bool:
    """Whether Python is done with it before polars would start. Short rows are padded, so area counts."""
    if len(text) > SMALL_AREA:
        return False
    lines = text.splitlines()
    longest = max(map(len, lines), default=0)
    return len(lines) <= FEW_LINES and longest <= SHORT_LINE and len(lines) * longest <= SMALL_AREA


def is_quick_text(upload: Upload, spec: ColumnSpec) -> bool:
    """Small, and headed by the wanted names: the search for a header can take a tenth of a second."""
    if upload.options.header_row or upload.charset not in (None, "utf-8") or not is_small_text(upload.body):
        return False
    first_line = re.split(rb"[\r\n]", upload.body, maxsplit=1)[0].decode("utf-8-sig", "replace")
    names = {header_key(name.strip('" ')) for name in re.split(r"[,;\t|]", first_line)}
    return all(names & choices for choices in spec.keys)


def boundary_of(content_type: str) -> bytes:
    return _parsed(content_type).get_boundary("").encode("latin-1", "replace")


def _parsed(content_type: str) -> Message:
    headers = Message()
    headers["content-type"] = content_type
    return headers


@lru_cache(maxsize=32)
def media_type(content_type: str) -> str:
    bare = content_type.partition(";")[0].strip().lower()
    bare = ALIASES.get(bare, bare)
    if bare not in MEDIA_TYPES.values() and bare != FORM:
        sent = f"Content-Type {quote(bare)} cannot be read" if bare else "The request has no Content-Type"
        choices = ", ".join(f"'Content-Type: {name}' for {suffix}" for suffix, name in MEDIA_TYPES.items())
        raise UnsupportedMediaType(f"{sent}. Send {choices}, or a form with the field 'file'.")
    return bare
