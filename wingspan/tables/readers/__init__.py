"""Bytes to a `Table`, with one reader for each kind of format."""

import re
from codecs import BOM_UTF8

from wingspan.errors import InvalidInput
from wingspan.media import FORM, JSON, JSON_LINES, PARQUET, TEXTS, WORKBOOKS
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import FileOptions
from wingspan.tables.cleaning.names import numbered_names
from wingspan.tables.readers.samples import read_samples
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import Table, check_rows
from wingspan.tables.upload import Upload, media_type

_WORKBOOK_STARTS = (b"\xd0\xcf\x11\xe0", b"PK\x03\x04", b"<")  # the last is HTML or XML, which is refused


def open_upload(body: bytes, content_type: str, options: FileOptions) -> Upload:
    """The table that a body holds, in a format that has a reader."""
    if (kind := media_type(content_type)) == FORM:
        from wingspan.tables.readers.form import files_of

        body, content_type = files_of(body, content_type)["file"]
        kind = media_type(content_type)
    if kind == JSON_LINES and body:
        # Each line that is not blank gets a comma before its end, so that an error's line number holds.
        lines = b"\n" + body.removeprefix(BOM_UTF8).rstrip().replace(b"\n", b",\n")
        body, content_type = b"[%b]" % re.sub(rb"\n[ \t\r]*,(?=\n)", b"\n", lines)[1:], JSON
    return Upload(body, content_type, options)


def read_table(upload: Upload, spec: ColumnSpec, limits: Limits) -> Table:
    kind, options = media_type(upload.content_type), upload.options
    if not upload.body:
        raise InvalidInput("The table is empty.", code="no_usable_rows").over_http(
            "Send the samples, or the file, as the body of the request."
        )
    if kind == WORKBOOKS[".xls"] and not upload.body.startswith(_WORKBOOK_STARTS):
        kind = TEXTS[".txt"]  # ImageJ and others call their text so, and Windows gives that type to a CSV
    if options.sheet and kind not in WORKBOOKS.values():
        raise InvalidInput(
            "Only an xlsx, xls or ods workbook has sheets. Leave out sheet=.", code="bad_option"
        )
    if options.header_row and kind in (JSON, PARQUET):
        raise InvalidInput("JSON and Parquet have no header row. Leave out header_row=.", code="bad_option")
    if kind == JSON:
        table = read_samples(upload.body, spec, limits)
    elif kind == PARQUET:
        from wingspan.tables.readers.parquet import read_parquet

        table = read_parquet(upload.body, limits)
    elif kind in WORKBOOKS.values():
        from wingspan.tables.readers.workbook import read_workbook

        table = read_workbook(upload, spec, limits)
    else:
        from wingspan.tables.readers.delimited import read_delimited

        table = read_delimited(upload, spec, limits)
    check_rows(len(table.row_numbers), limits)
    if "" in table.header:
        _name_the_unnamed(table)
    return table


def _name_the_unnamed(table: Table) -> None:
    """So that an option can name them. A column that is empty too stays as it is."""
    table.unnamed = {at for at, name in enumerate(table.header) if not name.strip()}
    names = numbered_names(table.header)
    filled = {at for at in table.unnamed if not table.column(at).blank().all()}
    table.header = [names[at] if at in filled else name for at, name in enumerate(table.header)]
