"""Bytes to a `Table`, with one reader for each kind of format."""

import re
from codecs import BOM_UTF8

from wingspan.errors import InvalidInput, WingspanError
from wingspan.media import FORM, JSON, JSON_LINES, PARQUET, TEXTS, TPS, WORKBOOKS, looks_like_tps
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import FileOptions
from wingspan.tables.cleaning.names import header_key, numbered_names
from wingspan.tables.readers.samples import read_samples
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import Table, check_area, check_rows
from wingspan.tables.upload import Upload, media_type

_WITH_NO_HEADER = (JSON, PARQUET, TPS)
_WORKBOOK_STARTS = (b"\xd0\xcf\x11\xe0", b"PK\x03\x04", b"<")  # the last is HTML or XML, which is refused


def open_upload(body: bytes, content_type: str, options: FileOptions) -> Upload:
    """The table that a body holds, in a format that has a reader."""
    if (kind := media_type(content_type)) == FORM:
        from wingspan.tables.readers.form import files_of

        files = {name: open_upload(*file, options) for name, file in files_of(body, content_type).items()}
        return files["file"]._replace(labels=files.get("labels"))
    if kind == JSON_LINES and body:
        # Each line that is not blank gets a comma before its end, so that an error's line number holds.
        lines = b"\n" + body.removeprefix(BOM_UTF8).rstrip().replace(b"\n", b",\n")
        body, content_type = b"[%b]" % re.sub(rb"\n[ \t\r]*,(?=\n)", b"\n", lines)[1:], JSON
    return Upload(body, content_type, options)


def read_table(upload: Upload, spec: ColumnSpec, limits: Limits) -> Table:
    if upload.labels:
        return _read_with_labels(upload, upload.labels, spec, limits)
    kind, options = _format_of(upload), upload.options
    if not upload.body:
        raise InvalidInput("The table is empty.", code="no_usable_rows").over_http(
            "Send the samples, or the file, as the body of the request."
        )
    if options.sheet and kind not in WORKBOOKS.values():
        raise InvalidInput(
            "Only an xlsx, xls or ods workbook has sheets. Leave out sheet=.", code="bad_option"
        )
    if options.header_row and kind in _WITH_NO_HEADER:
        raise InvalidInput(
            "JSON, Parquet and TPS have no header row. Leave out header_row=.", code="bad_option"
        )
    table = _read(kind, upload, spec, limits)
    check_rows(len(table.row_numbers), limits)
    if "" in table.header:
        _name_the_unnamed(table)
    return table


def _format_of(upload: Upload) -> str:
    kind = media_type(upload.content_type)
    if kind == WORKBOOKS[".xls"] and not upload.body.startswith(_WORKBOOK_STARTS):
        kind = TEXTS[".txt"]  # ImageJ and others call their text so, and Windows gives that type to a CSV
    return TPS if kind in TEXTS.values() and looks_like_tps(upload.body) else kind


def _read(kind: str, upload: Upload, spec: ColumnSpec, limits: Limits) -> Table:
    if kind == JSON:
        return read_samples(upload.body, spec, limits)
    if kind == PARQUET:
        from wingspan.tables.readers.parquet import read_parquet

        return read_parquet(upload.body, limits)
    if kind in WORKBOOKS.values():
        from wingspan.tables.readers.workbook import read_workbook

        return read_workbook(upload, spec, limits)
    if kind == TPS:
        from wingspan.tables.readers.tps import read_tps

        return read_tps(upload, spec.landmarks, limits)
    from wingspan.tables.readers.delimited import read_delimited

    return read_delimited(upload, spec, limits)


def _read_with_labels(first: Upload, second: Upload, spec: ColumnSpec, limits: Limits) -> Table:
    """`sheet` and `header_row` are for the first table if its format has them, and else for the second."""
    from wingspan.tables.readers.joining import join_labels

    kind, options = _format_of(first), first.options
    for_first = {"sheet": kind in WORKBOOKS.values(), "header_row": kind not in _WITH_NO_HEADER}

    def reading(upload: Upload, is_first: bool) -> Upload:
        cleared = {name: None for name, is_for_first in for_first.items() if is_for_first != is_first}
        return Upload(upload.body, upload.content_type, options.model_copy(update=cleared))

    of_labels = (
        ColumnSpec(labelled=True, label=spec.label)
        if spec.labelled
        else ColumnSpec(categories=spec.categories)
    )
    try:
        labels = read_table(reading(second, is_first=False), of_labels, limits)
    except WingspanError as error:
        error.args = (f"In the labels: {error}",)
        raise
    given = set(map(header_key, labels.header))
    features = [feature for feature in spec.needed_features if header_key(feature.name) not in given]
    table = read_table(reading(first, is_first=True), ColumnSpec(features, landmarks=spec.landmarks), limits)
    rows = max(len(table.row_numbers), len(labels.row_numbers))
    check_area(rows, len(labels.header), limits)  # each column is tried
    return join_labels(table, labels, spec, options)


def _name_the_unnamed(table: Table) -> None:
    """So that an option can name them. A column that is empty too stays as it is."""
    table.unnamed = {at for at, name in enumerate(table.header) if not name.strip()}
    names = numbered_names(table.header)
    filled = {at for at in table.unnamed if not table.column(at).blank().all()}
    table.header = [names[at] if at in filled else name for at, name in enumerate(table.header)]
