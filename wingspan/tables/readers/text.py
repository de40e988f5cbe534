"""Bytes to text."""

import re
from codecs import BOM_UTF8

import chardet

from wingspan.errors import InvalidInput, UnsupportedMediaType, quote

# A table has too few words to tell code pages by: with any other among these, some Windows-1252 tables are
# taken for it. Latin-1 has a letter for the five bytes that Windows-1252 leaves out.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "latin-1"]
_ASCII_GLANCE = 512  # bytes, which show UTF-16 or a file that is no text
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")


def to_utf8(body: bytes, charset: str | None) -> tuple[bytes, list[str]]:
    """The text with a line feed ending every line, and notes."""
    encoding = charset or _detect(body)
    try:
        text = body if body.isascii() and encoding in ("utf-8", "cp1252") else body.decode(encoding).encode()
    except LookupError:
        raise UnsupportedMediaType(
            f"The charset {quote(encoding)} is not known. Try charset=utf-8 or charset=cp1252.",
            code="bad_charset",
        ) from None
    except ValueError:
        raise InvalidInput(
            f"The file is not text in {quote(encoding)} throughout. Name its real encoding with charset=.",
            code="bad_charset",
        ) from None
    notes = []
    if not encoding.startswith("utf") and text != body and (first := _BEYOND_ASCII.search(text)):
        sample = text[max(first.start() - 8, 0) : first.start() + 24].decode(errors="ignore")
        notes.append(
            f"The file was read as {encoding}, which gives {quote(sample)}. If its letters come out wrong, "
            "save it as CSV UTF-8, or name its encoding, as in charset=cp1251."
        )
    text = text.removeprefix(BOM_UTF8)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text if text.endswith(b"\n") else text + b"\n", notes


def _detect(body: bytes) -> str:
    judged = _ASCII_GLANCE if body.isascii() else len(body)  # the one accent may be in the last row
    encoding = chardet.detect(
        body, max_bytes=judged, include_encodings=_ENCODINGS, prefer_superset=True, compat_names=False
    )["encoding"]
    if encoding is None:
        raise InvalidInput(
            "The file is not text. If it is an xlsx or Parquet file or another workbook, give its name that "
            "ending. Otherwise save it as CSV UTF-8.",
            code="unreadable_file",
        ).over_http("Content-Type must name its format.")
    return encoding
