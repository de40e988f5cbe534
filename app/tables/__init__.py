"""JSON, CSV, xlsx and Parquet in, arrays out, under one set of rules (docs/files.md).

`formats` picks a reader, which gives a `Table`. `reading` turns that into arrays by the rules in
`names`, `numbers` and `labels`. Modules that need polars are imported on first use, so that a process
that only predicts from JSON stays small.
"""

from app.tables.answers import answers_csv
from app.tables.formats import MEDIA_TYPES, Upload, media_type
from app.tables.json_text import (
    NUMBER_TYPES,
    as_numbers,
    check_depth,
    check_json_size,
    load_json,
    may_be_too_deep,
)
from app.tables.names import header_key, match_columns, same_features
from app.tables.reading import Columns, Queries, Specimens, describe, read_queries, read_specimens

__all__ = [
    "MEDIA_TYPES",
    "NUMBER_TYPES",
    "Columns",
    "Queries",
    "Specimens",
    "Upload",
    "answers_csv",
    "as_numbers",
    "check_depth",
    "check_json_size",
    "describe",
    "header_key",
    "load_json",
    "match_columns",
    "may_be_too_deep",
    "media_type",
    "read_queries",
    "read_specimens",
    "same_features",
]
