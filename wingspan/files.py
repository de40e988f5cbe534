"""Reading and writing the files that a caller names."""

import os
import re
import secrets
import shutil
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wingspan.errors import UnsupportedMediaType, quote
from wingspan.media import FORM, MEDIA_TYPES

FilePath = str | os.PathLike[str]

DEMO_CSV = Path(__file__).with_name("demo.csv")  # synthetic insects
UNTELLING_ENDINGS = ("", ".txt", ".dat", ".tab")
_JSON_LINES = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+\{[^\n]*\}[ \t\r]*+\n\s*+\{"
)  # which no one document can hold


class Payload(NamedTuple):
    """A table as a request would carry it."""

    content: bytes
    content_type: str


def payload_of_file(content: bytes, ending: str) -> Payload:
    if ending.lower() in UNTELLING_ENDINGS:
        ending = _ending_by_looks(content)
    if ending.lower() not in MEDIA_TYPES:
        raise UnsupportedMediaType(
            f"Cannot read {quote(ending)} files. Save it as one of {', '.join(MEDIA_TYPES)}."
        )
    return Payload(content, MEDIA_TYPES[ending.lower()])


def _ending_by_looks(content: bytes) -> str:
    if _JSON_LINES.match(content):
        return ".jsonl"
    return ".json" if content.removeprefix(BOM_UTF8).lstrip()[:1] in (b"{", b"[") else ".csv"


def with_labels(table: Payload, labels: Payload) -> Payload:
    """Both as one form."""
    boundary, parts = secrets.token_hex(16), []
    for name, (content, content_type) in {"file": table, "labels": labels}.items():
        disposition = f'Content-Disposition: form-data; name="{name}"'
        parts += [
            f"--{boundary}\r\n{disposition}\r\nContent-Type: {content_type}\r\n\r\n".encode(),
            content,
            b"\r\n",
        ]
    return Payload(b"".join([*parts, f"--{boundary}--\r\n".encode()]), f"{FORM}; boundary={boundary}")


def write_new(path: FilePath, content: bytes) -> None:
    if Path(path).expanduser().exists():
        raise FileExistsError(f"{path} exists, and what it holds would be lost. Give another name.")
    write_whole(path, content)


def write_model_file(path: FilePath, content: bytes) -> None:
    """It may replace another model file, but never a table that was named by a slip."""
    target = Path(path).expanduser()
    is_free = target.is_file() and (not (earlier := target.read_bytes()) or b'"wingspan_model"' in earlier)
    (write_whole if is_free else write_new)(target, content)


def write_whole(path: FilePath, content: bytes) -> None:
    """A failure or a crash leaves any earlier file as it was."""
    target = Path(path).expanduser().resolve()
    temporary = target.with_name(f".tmp-{secrets.token_hex(8)}")
    try:
        with temporary.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        temporary.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
