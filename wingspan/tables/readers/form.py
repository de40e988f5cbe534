"""The one file of a multipart form."""

from email.parser import BytesHeaderParser
from pathlib import PurePath

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError

from wingspan.errors import InvalidInput, UnsupportedMediaType, quote
from wingspan.media import MEDIA_TYPES
from wingspan.tables.upload import boundary_of

_SHAPE = "Send one file in the field 'file', as curl -F file=@specimens.csv does."


def file_of(body: bytes, content_type: str) -> tuple[bytes, str]:
    """Its content and its Content-Type."""
    head: list[bytes] = []
    content: list[memoryview] = []
    seen: list[str] = []

    def begin_part() -> None:
        if seen:
            raise InvalidInput(
                f"The form has several fields. {_SHAPE} Options go in the query string.", code="bad_form"
            )
        seen.append("part")

    try:
        MultipartParser(
            boundary_of(content_type),
            {
                "on_part_begin": begin_part,
                "on_header_field": lambda data, start, end: head.append(data[start:end] + b": "),
                "on_header_value": lambda data, start, end: head.append(data[start:end]),
                "on_header_end": lambda: head.append(b"\r\n"),
                "on_part_data": lambda data, start, end: content.append(memoryview(data)[start:end]),
                "on_end": lambda: seen.append("end"),
            },
        ).write(body)
    except FormParserError:
        seen.clear()
    part = BytesHeaderParser().parsebytes(b"".join(head))
    if seen != ["part", "end"] or part.get_param("name", header="content-disposition") != "file":
        raise InvalidInput(
            f"The body is no whole form with that boundary and a field 'file'. {_SHAPE}", code="bad_form"
        )

    # The name comes first, since Windows calls a CSV application/vnd.ms-excel. Any text may be a .txt.
    name, stated = part.get_filename(""), part.get_content_type()
    suffix = PurePath(name).suffix.lower()
    if suffix in MEDIA_TYPES and not (suffix == ".txt" and stated in MEDIA_TYPES.values()):
        stated = MEDIA_TYPES[suffix]
    if stated not in MEDIA_TYPES.values():
        raise UnsupportedMediaType(
            f"The format of the file {quote(name)} is not known. Save it as one of {', '.join(MEDIA_TYPES)}."
        ).over_http("Or give the part one of their Content-Types.")
    charset = part.get_content_charset()
    return b"".join(content), f"{stated}; charset={charset}" if charset else stated
