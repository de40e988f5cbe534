"""Which reader a body goes to."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from app.errors import InvalidInput, TooLarge, UnsupportedMediaType, WingspanError, quote
from app.options import FileOptions
from app.settings import Limits
from app.tables import samples
from app.tables.table import Table, Wanted, check_rows

JSON = "application/json"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
PARQUET = "application/vnd.apache.parquet"
MEDIA_TYPES = {
    ".json": JSON,
    ".csv": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".xlsx": XLSX,
    ".parquet": PARQUET,
}


class Upload(NamedTuple):
    body: bytes
    content_type: str
    options: FileOptions


@lru_cache(maxsize=32)
def media_type(content_type: str) -> str:
    bare = content_type.partition(";")[0].strip().lower()
    if bare not in MEDIA_TYPES.values():
        sent = f"Content-Type {quote(bare)} cannot be read" if bare else "The request has no Content-Type"
        choices = ", ".join(f"'Content-Type: {name}' for {suffix}" for suffix, name in MEDIA_TYPES.items())
        raise UnsupportedMediaType(f"{sent}. Send {choices}.")
    return bare


def read_table(upload: Upload, wanted: Wanted, limits: Limits) -> Table:
    kind = media_type(upload.content_type)
    if not upload.body:
        raise InvalidInput("The body is empty. Send the samples, or the file, as the body of the request.")
    if upload.options.sheet and kind != XLSX:
        raise InvalidInput("Only an xlsx workbook has sheets. Leave out the sheet option.")
    if kind == JSON:
        table = samples.to_table(samples.parse(upload.body, wanted, limits), wanted)
    elif kind == XLSX:
        from app.tables.workbook import read_workbook

        table = read_workbook(upload.body, upload.options.sheet, wanted, limits)
    elif kind == PARQUET:
        from app.tables.parquet import read_parquet

        table = read_parquet(upload.body, limits)
    else:
        from app.tables.delimited import read_delimited

        table = read_delimited(upload.body, wanted, limits)
    check_rows(len(table.row_numbers), limits)
    return table


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Whatever a library makes of a damaged file, the caller gets a refusal."""
    try:
        yield
    except (WingspanError, KeyboardInterrupt, SystemExit):
        raise
    except MemoryError as error:
        raise TooLarge("The table does not fit in memory. Send fewer rows or columns.") from error
    except BaseException as error:  # A panic in Rust is no Exception, and has no class to import.
        raise InvalidInput(
            f"The body cannot be read as {kind}. It may be damaged, protected by a password, or of another "
            "format. Check the Content-Type, send it with curl's --data-binary, or save the file again."
        ) from error
