"""Bytes to text."""

from codecs import BOM_UTF8

import chardet

from wingspan.errors import InvalidInput, UnsupportedMediaType, quote

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_CODE_PAGES = ["cp1252", "mac-roman", "cp1251", "cp1253", "cp932", "cp949", "gb18030"]
# A table has few words to judge by, so the commonest code page wins the close calls.
_PRIOR = {"cp1252": 1.25}
_STEP, _GLANCE = 2**16, 512


def to_utf8(body: bytes, charset: str | None) -> tuple[bytes, list[str]]:
    """The text with a line feed ending every line, and notes."""
    encoding = charset or _likeliest_encoding(body)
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
    if text != body and not encoding.startswith("utf"):
        notes.append(
            f"The file was read as {encoding}. If its letters come out wrong, save it as CSV UTF-8, or name "
            "its encoding, as in charset=cp1250."
        )
    text = text.removeprefix(BOM_UTF8)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text if text.endswith(b"\n") else text + b"\n", notes


def _likeliest_encoding(body: bytes) -> str:
    # Only the bytes beyond ASCII tell encodings apart, and the first may come late in a long table.
    start = next((at for at in range(0, len(body), _STEP) if not body[at : at + _STEP].isascii()), None)
    guesses = chardet.detect_all(
        body[:_GLANCE] if start is None else body[start : start + 2 * _STEP],
        ignore_threshold=True,
        compat_names=False,
        include_encodings=_UNICODE + _CODE_PAGES,
    )
    best = max(guesses, key=lambda guess: guess["confidence"] * _PRIOR.get(guess["encoding"] or "", 1))
    if best["encoding"] is None:
        raise InvalidInput(
            "The file is not text. If it is an xlsx or Parquet file or another workbook, give its name that "
            "ending. Otherwise save it as CSV UTF-8.",
            code="unreadable_file",
        ).over_http("Content-Type must name its format.")
    return best["encoding"]
