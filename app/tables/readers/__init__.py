"""Bytes to a `Table`, with one reader for each kind of format."""

import re
from codecs import BOM_UTF8

from app.errors import InvalidInput
from app.media import FORM, JSON, JSON_LINES, PARQUET, WORKBOOKS
from app.options import FileOptions
from app.settings import Limits
from app.tables.readers.samples import read_samples
from app.tables.table import Table, Wanted, check_rows
from app.tables.upload import Upload, media_type


def open_upload(body: bytes, content_type: str, options: FileOptions) -> Upload:
    """The table that a body holds, in a format that has a reader."""
    if (kind := media_type(content_type)) == FORM:
        from app.tables.readers.form import file_of

        body, content_type = file_of(body, content_type)
        kind = media_type(content_type)
    if kind == JSON_LINES and body:
        # Each line that is not blank gets a comma before its end, so that an error's line number holds.
        lines = b"\n" + body.removeprefix(BOM_UTF8).rstrip().replace(b"\n", b",\n")
        body, content_type = b"[%b]" % re.sub(rb"\n[ \t\r]*,(?=\n)", b"\n", lines)[1:], JSON
    return Upload(body, content_type, options)


def read_table(upload: Upload, wanted: Wanted, limits: Limits) -> Table:
    kind, options = media_type(upload.content_type), upload.options
    if not upload.body:
        raise InvalidInput("The table is empty.").over_http(
            "Send the samples, or the file, as the body of the request."
        )
    if options.sheet and kind not in WORKBOOKS.values():
        raise InvalidInput("Only an xlsx, xls or ods workbook has sheets. Leave out sheet=.")
    if options.header_row and kind in (JSON, PARQUET):
        raise InvalidInput("JSON and Parquet have no header row. Leave out header_row=.")
    if kind == JSON:
        table = read_samples(upload.body, wanted, limits)
    elif kind == PARQUET:
        from app.tables.readers.parquet import read_parquet

        table = read_parquet(upload.body, limits)
    elif kind in WORKBOOKS.values():
        from app.tables.readers.workbook import read_workbook

        table = read_workbook(upload, wanted, limits)
    else:
        from app.tables.readers.delimited import read_delimited

        table = read_delimited(upload, wanted, limits)
    check_rows(len(table.row_numbers), limits)
    return table
