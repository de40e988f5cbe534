"""CSV, TSV and columns set apart by spaces. A library splits the cells, once the text is fit for it."""

import csv
import io
import re
from codecs import BOM_UTF8
from contextlib import suppress
from itertools import islice, zip_longest

import numpy as np

from wingspan.arrays import Ints
from wingspan.errors import InvalidInput
from wingspan.schemas.limits import Limits
from wingspan.tables.cleaning.numbers import is_number
from wingspan.tables.columns import Column, ListColumn
from wingspan.tables.readers.header import TOP_ROWS, Header, find_header, to_table
from wingspan.tables.readers.shifts import check_widths, has_row_names
from wingspan.tables.readers.text import to_utf8
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import Table, check_area, check_columns, check_rows, refusing_damage
from wingspan.tables.upload import Upload, is_small_text

_SEPARATORS = ",;\t|"
_NUMBER = re.compile(rb" *-?[\d.,]*\d *")
_TOP_BYTES = 2**20
_LIKE_ZLIB = (b"x\x01", b"x^", b"x\xda")


@refusing_damage("CSV")
def read_delimited(upload: Upload, spec: ColumnSpec, limits: Limits) -> Table:
    text, notes = to_utf8(upload.body, upload.charset)
    separator, header = _find_separator(text, spec, upload.options.header_row)
    if separator == " ":
        text = _single_spaced(text)
    if text.index(b"\n") == len(text) - 1 and any(map(is_number, header.names)):
        raise InvalidInput(
            "The file is a single line, and a table needs a header above its rows.", code="no_header"
        ).over_http("With curl, send a file with --data-binary, since -d strips its line ends.")
    if b'"' in text:
        text = _regular_quotes(text, separator.encode(), sum(map(bool, header.names)))
    widths = _row_widths(text, separator.encode(), limits)
    width = int(widths.max())
    check_columns(width)
    check_area(len(widths), width, limits)
    columns = (_split_small if is_small_text(upload.body) else _split_large)(text, separator, width)
    if has_row_names(columns, widths, header, spec, separator):
        header = header._replace(names=["", *header.names])
    table = to_table(columns, len(widths), header._replace(names=header.names[:width]), spec, widths)
    table.separator, table.notes = separator, notes + table.notes
    check_widths(table, widths[table.row_numbers - 1], len(table.header))
    return table


def _split_small(text: bytes, separator: str, width: int) -> list[Column]:
    rows = csv.reader(io.StringIO(text.decode()), delimiter=separator)
    return [ListColumn(cells[1:]) for cells in zip_longest([""] * width, *rows, fillvalue="")]


def _split_large(text: bytes, separator: str, width: int) -> list[Column]:
    import polars as pl

    from wingspan.tables.readers.series import SeriesColumn

    frame = pl.read_csv(
        BOM_UTF8 + text if text.startswith(_LIKE_ZLIB) else text,  # Or polars would try to inflate it.
        has_header=False,
        separator=separator,
        schema={str(index): pl.String for index in range(width)},
        missing_columns="insert",
    )
    return [SeriesColumn(cells) for cells in frame]


def _find_separator(text: bytes, spec: ColumnSpec, header_row: int | None) -> tuple[str, Header]:
    """The one that gives the best header, and that header."""

    def header_by(separator: str, top: bytes) -> Header:
        lines, rows = io.StringIO(top.decode(errors="ignore")), list[list[str]]()
        with suppress(csv.Error):  # A wrong separator can make a cell too long; the rows before it will do.
            cells = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            rows += islice(cells, TOP_ROWS + (header_row or 0))
        return find_header(rows, spec, header_row)

    first_line, tried = text[: text.index(b"\n")][:_TOP_BYTES], {}
    for separator in _SEPARATORS if spec.keys else ():  # which spares most files a search under each
        if (header := header_by(separator, first_line)).complete:
            return separator, header
    for separator in _SEPARATORS:
        tried[separator] = header_by(separator, text[:_TOP_BYTES])
        if tried[separator].complete:
            return separator, tried[separator]
    best = max(tried, key=lambda separator: tried[separator].score)
    # Names and notes hold spaces too, so those count only where nothing else sets numbers apart.
    if not tried[best].score[1] or len(tried[best].names) < 2:
        spaced = header_by(" ", _single_spaced(text[:_TOP_BYTES]))
        if spaced.score[:2] > tried[best].score[:2]:
            return " ", spaced
    return best, tried[best]


def _single_spaced(text: bytes) -> bytes:
    """One space between cells, and none around a row. R writes a quote within quotes as \\"."""
    parts = text.replace(b'\\"', b'""').split(b'"')
    between = (
        re.sub(rb"[ \t]{2,}|\t", b" ", b'"'.join(parts[::2])).replace(b" \n", b"\n").replace(b"\n ", b"\n")
    )
    parts[::2] = between.removeprefix(b" ").split(b'"')
    return b'"'.join(parts)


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
                "swallow the rows below. Close it or remove it.",
                code="misaligned_cells",
            )
        return b"".join((regular, quoted, end))

    return re.sub(pattern, mend, text, flags=re.VERBOSE)


def _joins_rows(text: bytes, span: tuple[int, int], separator: bytes, columns: int) -> bool:
    """Tell two stray quotes from a note of several lines: they span lines that are each a whole row."""
    lines = text[text.rfind(b"\n", 0, span[0]) + 1 : text.index(b"\n", span[1])].split(b"\n")
    rows = (line.split(separator) for line in lines)
    return sum(len(cells) >= columns and any(map(_NUMBER.fullmatch, cells)) for cells in rows) > 1


def _row_widths(text: bytes, separator: bytes, limits: Limits) -> Ints:
    """How many cells each row has. polars pads short rows, which would hide cells that have shifted."""
    marks = text.translate(None, bytes(set(range(256)) - set(b'"\n' + separator)))
    if b'"' in marks:
        marks = re.sub(rb'"[^"]*"', b"", marks.replace(b'""', b""))
    ends = np.frombuffer(marks, np.uint8) == ord("\n")
    check_rows(int(np.count_nonzero(ends)) - TOP_ROWS, limits)
    return np.diff(np.flatnonzero(ends), prepend=-1).astype(np.int32)
