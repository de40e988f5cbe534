"""CSV and TSV. polars splits the cells, once the text is regular enough for it to be trusted."""

import csv
import io
import re
from codecs import BOM_UTF8
from contextlib import suppress
from itertools import islice
from math import inf

import charset_normalizer
import numpy as np
import polars as pl

from app.errors import InvalidInput
from app.settings import Limits
from app.tables.formats import refusing_damage
from app.tables.grid import TOP_ROWS, Grid, Header, check_columns, find_header, to_table
from app.tables.numbers import is_number
from app.tables.table import Integers, Table, Wanted, check_area, check_rows

_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NUMBER = re.compile(rb" *-?[\d.,]*\d *")
_TOP_BYTES = 2**20
_OTHER_FORMATS = (b"PK\x03\x04", b"PAR1\x15", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
_LIKE_ZLIB = (b"x\x01", b"x^", b"x\xda")


@refusing_damage("CSV")
def read_delimited(body: bytes, wanted: Wanted, limits: Limits) -> Table:
    text = _to_utf8(body)
    separator, header = _find_separator(text, wanted)
    if text.index(b"\n") == len(text) - 1 and any(map(is_number, header.names)):
        raise InvalidInput(
            "The body is a single line, and a table needs a header above its rows. With curl, send a file "
            "with --data-binary, since -d strips its line ends."
        )
    if b'"' in text:
        text = _regular_quotes(text, separator.encode(), sum(map(bool, header.names)))
    widths = _row_widths(text, separator.encode(), limits)
    width = int(widths.max())
    check_columns(width)
    check_area(len(widths), width, limits)
    frame = pl.read_csv(
        BOM_UTF8 + text if text.startswith(_LIKE_ZLIB) else text,  # Or polars would try to inflate it.
        has_header=False,
        separator=separator,
        schema={str(index): pl.String for index in range(width)},
        missing_columns="insert",
    )
    return to_table(Grid(frame, widths, separator), wanted)


def _to_utf8(body: bytes) -> bytes:
    """The text as UTF-8, with a line feed ending every line."""
    # With one byte to judge by, the first encoding that decodes the whole body wins. Judged by its looks,
    # a short table in UTF-8 can pass for Windows-1252.
    match = charset_normalizer.from_bytes(
        body, steps=1, chunk_size=1, threshold=inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None or body.startswith(_OTHER_FORMATS):
        raise InvalidInput(
            "The body is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8 or, "
            "if it is an xlsx or Parquet file, send it with that Content-Type."
        )
    text = (body if match.encoding == "utf_8" else str(match).encode()).removeprefix(BOM_UTF8)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text if text.endswith(b"\n") else text + b"\n"


def _find_separator(text: bytes, wanted: Wanted) -> tuple[str, Header]:
    """The one that gives the best header, and that header."""
    top = text[:_TOP_BYTES].decode(errors="ignore")
    tried = []
    for separator in _SEPARATORS:
        rows: list[list[str]] = []
        with suppress(csv.Error):  # A wrong separator can make a cell too long; the rows before it will do.
            rows += islice(csv.reader(io.StringIO(top), delimiter=separator, skipinitialspace=True), TOP_ROWS)
        header = find_header(rows, wanted)
        if header.complete:
            return separator, header
        tried.append((separator, header))
    return max(tried, key=lambda pair: pair[1].score)


def _regular_quotes(text: bytes, separator: bytes, columns: int) -> bytes:
    """Mend spaces around quotes and quotes inside a cell, and refuse a quote that swallows rows."""
    pattern = rb"""
        (?P<regular> (?: [^"]*[,\n] | "[^"\n]*"[,\n] ){0,1000} )
        (?: [ ]* (?P<quoted> "[^"]*(?:""[^"]*)*" ) [ ]* | (?P<bare> [^,\n]* ) ) (?P<end> [,\n]|\Z )
    """.replace(b",\\n", re.escape(separator) + b"\\n")

    def mend(match: re.Match[bytes]) -> bytes:
        regular, quoted, bare, end = match.groups()
        start = match.end("regular")
        if quoted:
            unclosed = b"\n" in quoted and _joins_rows(text, match.span("quoted"), separator, columns)
        else:
            unclosed = bare.lstrip().startswith(b'"') and bare.count(b'"') % 2 == 1
            quoted = b'"' + bare.replace(b'"', b'""') + b'"' if b'"' in bare else bare
        if unclosed:
            line = text.count(b"\n", 0, start) + 1
            raise InvalidInput(
                f'The quote (") that opens a cell on line {line} is not closed in that cell, so it would '
                "swallow the rows below. Close it or remove it."
            )
        return b"".join((regular, quoted, end))

    return re.sub(pattern, mend, text, flags=re.VERBOSE)


def _joins_rows(text: bytes, span: tuple[int, int], separator: bytes, columns: int) -> bool:
    """Tell two stray quotes from a note of several lines: they span lines that are each a whole row."""
    lines = text[text.rfind(b"\n", 0, span[0]) + 1 : text.index(b"\n", span[1])].split(b"\n")
    rows = (line.split(separator) for line in lines)
    return sum(len(cells) >= columns and any(map(_NUMBER.fullmatch, cells)) for cells in rows) > 1


def _row_widths(text: bytes, separator: bytes, limits: Limits) -> Integers:
    """How many cells each row has. polars pads short rows, which would hide cells that have shifted."""
    marks = text.translate(None, bytes(set(range(256)) - set(b'"\n' + separator)))
    if b'"' in marks:
        marks = re.sub(rb'"[^"]*"', b"", marks.replace(b'""', b""))
    ends = np.frombuffer(marks, np.uint8) == ord("\n")
    check_rows(int(np.count_nonzero(ends)) - TOP_ROWS, limits)
    return np.diff(np.flatnonzero(ends), prepend=-1).astype(np.int32)
