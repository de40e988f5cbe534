"""Any format in, arrays out, under one set of rules (docs/files.md).

One of the `readers` turns bytes into a `Table` of typed cells. `specimens` and `queries` turn that into
arrays, by the rules in `names`, `numbers`, `labels` and `summaries`. The libraries for files are imported
on first use, so that a process that only predicts from JSON stays small.
"""

from app.tables.answers import answers_csv
from app.tables.describing import Columns, describe
from app.tables.formats import MEDIA_TYPES, Upload, media_type
from app.tables.names import header_key, match_columns, same_features
from app.tables.queries import Expected, Queries, read_queries
from app.tables.specimens import Specimens, read_specimens

__all__ = [
    "MEDIA_TYPES",
    "Columns",
    "Expected",
    "Queries",
    "Specimens",
    "Upload",
    "answers_csv",
    "describe",
    "header_key",
    "match_columns",
    "media_type",
    "read_queries",
    "read_specimens",
    "same_features",
]
