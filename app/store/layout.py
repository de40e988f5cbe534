"""Where each file lies, and how its bytes are checked.

Specimens are Parquet, whose SHA-256 is in the log. Any other file is one JSON object.
 Its first line holds the format and the SHA-256 of all the other lines.
Hashing bytes, not parsed values, keeps a checksum valid however a JSON library spells its numbers.
"""

import gzip
import hashlib
import re
import secrets
from base64 import b64decode, b64encode
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import orjson

from app.store.files import Files
from wingspan.errors import Code, Damaged, Unavailable
from wingspan.schemas import options

FORMAT = 3  # each only adds to the one before, whose files are read as they are
PLAIN_BYTES = 4096  # longer fields, such as the plotted rows, are most of a store, so they are packed
GZIP_LEVEL = 4  # higher ones are much slower on digits, and save little
MODEL_NAME = re.compile(options.MODEL_NAME)
NUMBERED_FILE = re.compile(r"([0-9]{6}|[1-9][0-9]{6,})\.json")
OF_A_VERSION = re.compile(r"(?:\.tmp-)?([0-9]{6,})\.(json|parquet)(-[0-9a-f]+)?")  # whole, or half written

Document = dict[str, Any]


class NewerFormat(Unavailable):
    title = "Newer store format"
    code: Code = "newer_format"


def version_path(name: str, number: int) -> str:
    return f"{name}/versions/{number:06}.json"


def specimens_path(name: str, number: int) -> str:
    return f"{name}/specimens/{number:06}.parquet"


@lru_cache(maxsize=256)  # predictions keep asking for the next one
def entry_path(name: str, position: int) -> str:
    return f"{name}/log/{position:06}.json"


def head_path(name: str) -> str:
    return f"{name}/head.json"


def numbers_in(file_names: Iterable[str]) -> list[int]:
    return sorted(int(match[1]) for match in map(NUMBERED_FILE.fullmatch, file_names) if match)


def stored_files(files: Files, name: str) -> dict[str, int]:
    """The paths of a model's specimens and then of its versions, each with its number."""
    return {
        f"{name}/{folder}/{found[0]}": int(found[1])
        for folder in ("specimens", "versions")
        for found in map(OF_A_VERSION.fullmatch, sorted(files.children(f"{name}/{folder}")))
        if found
    }


def encode(content: Document) -> bytes:
    # The random id lets a writer tell its own file from a rival's that has the same content.
    lines = [f'"write_id": "{secrets.token_hex(8)}"']
    bulky = {key: value for key, value in content.items() if len(orjson.dumps(value)) > PLAIN_BYTES}
    lines.append(f'"content": {_spread({key: content[key] for key in content if key not in bulky})}')
    if bulky:
        lines.append(f'"packed": "{b64encode(gzip.compress(orjson.dumps(bulky), GZIP_LEVEL)).decode()}"')
    body = (",\n".join(lines) + "}\n").encode()
    return _first_line(hashlib.sha256(body).hexdigest()) + b"\n" + body


def verify(data: bytes | None, what: str) -> str:
    """The checksum of a sound file. `what` names the file in the error about any other."""
    if data is None:
        raise Damaged(f"{what} is missing.")
    first_line, _, body = data.partition(b"\n")
    checksum = hashlib.sha256(body).hexdigest()
    if first_line in (_first_line(checksum, known) for known in range(1, FORMAT + 1)):
        return checksum
    try:
        found = orjson.loads(data)["format"]
    except (orjson.JSONDecodeError, KeyError, TypeError):
        found = None
    if isinstance(found, int) and found > FORMAT:
        raise NewerFormat(
            f"{what} is in store format {found}, and this Wingspan reads up to {FORMAT}. Upgrade Wingspan."
        )
    raise Damaged(f"{what} is damaged: it was cut short or edited.")


def content_of(data: bytes) -> Document:
    file = orjson.loads(data)
    content: Document = file["content"]
    if "packed" in file:
        content |= orjson.loads(gzip.decompress(b64decode(file["packed"])))
    return content


def _first_line(checksum: str, store_format: int = FORMAT) -> bytes:
    return f'{{"format": {store_format}, "sha256": "{checksum}",'.encode()


def _spread(value: object, indent: str = "") -> str:
    """JSON with a line for each field and for each row of a table, but not for each number."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{_compact(str(key))}: {_spread(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        return "[\n" + ",\n".join(inner + _compact(item) for item in value) + f"\n{indent}]"
    return _compact(value)


def _compact(value: object) -> str:
    return orjson.dumps(value).decode()
