"""Any format in, arrays out, under one set of rules (docs/files.md).

    bytes → Upload → Table → Collection → Dataset      to train or to evaluate
                           → Queries                   to predict

One of the `readers` makes the `Table` of typed cells, and a `ColumnSpec` says which of its columns count.
`cleaning` has the rules for names, numbers and labels. `specimens` and the libraries for files are imported
on first use, so that a process that only predicts from JSON and small CSVs stays small.
"""

from wingspan.tables.cleaning.classes import positions_among
from wingspan.tables.cleaning.names import header_key, match_columns, same_features
from wingspan.tables.collection import Collection
from wingspan.tables.describe import describe
from wingspan.tables.encoding import to_dataset, to_test_dataset
from wingspan.tables.load import read_collection
from wingspan.tables.queries import Queries, read_queries, to_queries
from wingspan.tables.readers import open_upload
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import check_scores
from wingspan.tables.upload import Upload, is_quick_text, media_type
from wingspan.tables.writers.csv_answers import csv_chunks
from wingspan.tables.writers.json_answers import json_chunks

__all__ = [
    "Collection",
    "ColumnSpec",
    "Queries",
    "Upload",
    "check_scores",
    "csv_chunks",
    "describe",
    "header_key",
    "is_quick_text",
    "json_chunks",
    "match_columns",
    "media_type",
    "open_upload",
    "positions_among",
    "read_collection",
    "read_queries",
    "same_features",
    "to_dataset",
    "to_queries",
    "to_test_dataset",
]
