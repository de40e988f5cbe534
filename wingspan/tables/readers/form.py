"""The files of a multipart form."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from email.message import Message
from email.parser import BytesHeaderParser
from email.utils import collapse_rfc2231_value
from pathlib import PurePath

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError

from wingspan.errors import InvalidInput, UnsupportedMediaType, quote
from wingspan.media import ALIASES, MEDIA_TYPES
from wingspan.tables.upload import boundary_of

_FIELDS = ("file", "labels")
_SHAPE = (
    "Send one file in the field 'file', as curl -F file=@specimens.csv does, and any table of its labels in "
    "the field 'labels'."
)


@dataclass
class _Part:
    head: list[bytes] = field(default_factory=list)
    content: list[memoryview] = field(default_factory=list)


def files_of(body: bytes, content_type: str) -> dict[str, tuple[bytes, str]]:
    """By field, each file's content and its Content-Type."""
    parts = _split(body, boundary_of(content_type))
    heads = [BytesHeaderParser().parsebytes(b"".join(part.head)) for part in parts]
    names = [str(head.get_param("name", header="content-disposition")) for head in heads]
    if "file" not in names:
        raise InvalidInput(
            f"The body is no whole form with that boundary and a field 'file'. {_SHAPE}", code="bad_form"
        )
    if len(set(names).intersection(_FIELDS)) < len(names):
        raise _other_fields()
    return {
        name: (b"".join(part.content), _content_type(head))
        for name, head, part in zip(names, heads, parts, strict=True)
        if name == "file" or any(part.content) or _file_name(head)  # a browser sends an unused field, empty
    }


def _split(body: bytes, boundary: bytes) -> Sequence[_Part]:
    """There are none in a form that is damaged or cut short."""
    parts: list[_Part] = []
    whole: list[_Part] = []

    def begin_part() -> None:
        if len(parts) == len(_FIELDS):
            raise _other_fields()
        parts.append(_Part())

    try:
        MultipartParser(
            boundary,
            {
                "on_part_begin": begin_part,
                "on_header_field": lambda data, start, end: parts[-1].head.append(data[start:end] + b": "),
                "on_header_value": lambda data, start, end: parts[-1].head.append(data[start:end]),
                "on_header_end": lambda: parts[-1].head.append(b"\r\n"),
                "on_part_data": lambda data, start, end: parts[-1].content.append(
                    memoryview(data)[start:end]
                ),
                "on_end": lambda: whole.extend(parts),
            },
        ).write(body)
    except FormParserError:
        return []
    return whole


def _other_fields() -> InvalidInput:
    return InvalidInput(
        f"The form has other fields. {_SHAPE} Options go in the query string.", code="bad_form"
    )


def _content_type(head: Message) -> str:
    # The name comes first, since Windows calls a CSV application/vnd.ms-excel. Any text may be a .txt.
    name, stated = _file_name(head), ALIASES.get(head.get_content_type(), head.get_content_type())
    suffix = PurePath(name).suffix.lower()
    if suffix in MEDIA_TYPES and not (suffix == ".txt" and stated in MEDIA_TYPES.values()):
        stated = MEDIA_TYPES[suffix]
    if stated not in MEDIA_TYPES.values():
        raise UnsupportedMediaType(
            f"The format of the file {quote(name)} is not known. Save it as one of {', '.join(MEDIA_TYPES)}."
        ).over_http("Or give the part one of their Content-Types.")
    charset = head.get_content_charset()
    return f"{stated}; charset={charset}" if charset else stated


def _file_name(head: Message) -> str:
    """`filename*` wins, as RFC 6266 says. .NET sends it after a `filename` that is encoded as for mail."""
    for key, value in head.get_params([], header="content-disposition"):
        if key == "filename" and isinstance(value, tuple):  # which is how Python gives a starred one
            return collapse_rfc2231_value(value)
    return head.get_filename("")
