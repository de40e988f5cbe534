"""Any format in, arrays out, under one set of rules (docs/files.md).

One of the `readers` turns bytes into a `Table` of typed cells. `collection` and `queries` turn that into
arrays, by the rules in `names`, `numbers`, `labels` and `summaries`. `kept` and the libraries for files are
imported on first use, so that a process that only predicts from JSON and small CSVs stays small.
"""

from app.tables.answers import answers_csv
from app.tables.categories import positions_among
from app.tables.collection import Collection, Layout, read_collection
from app.tables.describing import Columns, describe
from app.tables.labels import spelling_key
from app.tables.names import header_key, match_columns, same_features
from app.tables.queries import Expected, Queries, against_model, read_queries
from app.tables.readers import open_upload
from app.tables.specimens import Specimens, to_specimens
from app.tables.table import check_scores
from app.tables.upload import Upload, is_quick_text, media_type

__all__ = [
    "Collection",
    "Columns",
    "Expected",
    "Layout",
    "Queries",
    "Specimens",
    "Upload",
    "against_model",
    "answers_csv",
    "check_scores",
    "describe",
    "header_key",
    "is_quick_text",
    "match_columns",
    "media_type",
    "open_upload",
    "positions_among",
    "read_collection",
    "read_queries",
    "same_features",
    "spelling_key",
    "to_specimens",
]
