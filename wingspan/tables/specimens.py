"""A version's own rows: stored as Parquet, and handed back as CSV."""

import io
from typing import Literal

import numpy as np
import polars as pl

from wingspan.tables.cleaning.ids import blank_placeholders
from wingspan.tables.cleaning.labels import Labels
from wingspan.tables.collection import FIRST_ROW, Collection
from wingspan.tables.readers.series import SeriesColumn
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.writers.csv_text import csv_header, many_rows

PACKED_ROWS = 100_000


def to_parquet(collection: Collection) -> bytes:
    # A season makes many small versions. For a long table, packing would take longer than the fit.
    compression: Literal["zstd", "uncompressed"] = (
        "zstd" if len(collection) <= PACKED_ROWS else "uncompressed"
    )
    file = io.BytesIO()
    _frame(collection).write_parquet(file, compression=compression, statistics=False)
    return file.getvalue()


def from_parquet(stored: bytes, spec: ColumnSpec) -> Collection:
    """`spec` is the version's."""
    frame = pl.read_parquet(stored)
    width, texts = len(spec.features), {}
    values = np.empty((len(frame), width + len(spec.categories)), order="F")
    values[:, :width] = frame[:, :width].to_numpy()
    for column in frame.get_columns()[width:]:
        spellings, codes = SeriesColumn(column).distinct()
        empty = [code for code, text in enumerate(spellings) if not text]
        literal = "literal_labels" in spec.cell_options
        texts[column.name] = Labels(column.name, spellings, codes, empty, literal=literal)
    if spec.id:
        blank_placeholders(texts[spec.id], texts[str(spec.label)])
    collection = Collection(spec, values, texts, np.arange(len(frame)) + FIRST_ROW)
    return collection.spelt_as(spec.classes, spec.categories)


def as_csv(stored: bytes) -> bytes:
    frame = pl.read_parquet(stored)
    return csv_header(frame.columns) + many_rows(frame.get_columns())


def _cells(labels: Labels) -> pl.Series:
    texts: list[str | None] = list(labels.spellings)
    for code in labels.missing:
        texts[code] = None
    return pl.Series(texts, dtype=pl.String).gather(labels.codes)


def _frame(collection: Collection) -> pl.DataFrame:
    measured = zip(collection.spec.features, collection.values.T, strict=False)
    numbers = {str(feature): pl.Series(column, nan_to_null=True) for feature, column in measured}
    return pl.DataFrame(numbers | {name: _cells(each) for name, each in collection.texts.items()})
