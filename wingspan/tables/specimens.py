"""A version's own rows: stored as Parquet, added to, and handed back as CSV."""

import io
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from wingspan.arrays import Bools
from wingspan.errors import Conflict, InvalidInput, listing, quote
from wingspan.schemas.limits import Limits
from wingspan.tables.cleaning.labels import Labels, spelling_key, tidy
from wingspan.tables.collection import FIRST_ROW, Collection
from wingspan.tables.readers.series import SeriesColumn
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import check_rows
from wingspan.tables.writers.csv_text import csv_header, many_rows


def to_parquet(collection: Collection) -> bytes:
    file = io.BytesIO()
    _frame(collection).write_parquet(
        file, compression="uncompressed", statistics=False
    )  # lz4 saves 30% for thrice the time
    return file.getvalue()


def from_parquet(stored: bytes, spec: ColumnSpec) -> Collection:
    return _collection(pl.read_parquet(stored), spec)


def as_csv(stored: bytes) -> bytes:
    frame = pl.read_parquet(stored)
    return csv_header(frame.columns) + many_rows(frame.get_columns())


def merge(earlier: Collection, new: Collection, limits: Limits) -> Collection:
    """The earlier rows, less those whose id the new ones name, and then the new ones."""
    old_ids, new_ids = _ids(earlier), _ids(new)
    replaced = old_ids.is_in(new_ids.drop_nulls().implode()).fill_null(False)
    withdrawn = old_ids.is_in(list(new.withdrawn)).fill_null(False) & ~replaced
    if not (len(new.values) or withdrawn.any()):
        named = listing(map(quote, sorted(new.withdrawn)), len(new.withdrawn))
        raise InvalidInput(
            f"No row has a label, and there is no specimen {named} to withdraw. Check the ids.",
            code="no_usable_rows",
        )
    unnamed = new_ids.is_null().to_numpy()
    again = int(np.count_nonzero(_alike(new, earlier, new.spec.group) & unnamed)) if unnamed.any() else 0
    if again == len(new.values) and not withdrawn.any():
        raise Conflict(
            "Every one of these rows is among the version's specimens already, so nothing was added. "
            "To train on them again, train on all the specimens, and not as an addition.",
            code="nothing_new",
        )
    before = _frame(earlier)
    added = _with_earlier_sources(_frame(new), new_ids, before, old_ids, new.spec)
    frame = pl.concat([before.filter(~replaced & ~withdrawn), added], how="diagonal")
    check_rows(len(frame), limits)
    if frame.is_empty():
        raise InvalidInput(
            "That would withdraw every specimen. To remove them all, delete the model.", code="no_usable_rows"
        )
    notes = [f"Rows added to the {len(earlier.values):,} that were there: {len(new.values):,}."]
    for what, rows in {"replaced": replaced, "withdrawn": withdrawn}.items():
        if ids := old_ids.filter(rows).unique(maintain_order=True).to_list():
            notes.append(f"Earlier rows {what}: {rows.sum():,}, of {listing(map(quote, ids), len(ids))}.")
    if again:
        notes.append(
            f"Of the added rows, {again:,} are the same as earlier ones and now count twice. If they are the "
            "same specimens, add the others alone to this version's parent."
        )
    return replace(
        _collection(frame, new.spec),
        skipped=new.skipped,
        notes=[*notes, *new.notes],
        possible_sources=[new.spec.source] if new.spec.source else [],
        possible_ids=[new.spec.found_id] if new.spec.found_id else [],
    )


def _with_earlier_sources(
    added: pl.DataFrame, ids: pl.Series, before: pl.DataFrame, old_ids: pl.Series, spec: ColumnSpec
) -> pl.DataFrame:
    """A correction that lacks the source's column leaves each specimen's source as it was."""
    if spec.id and spec.source and spec.source not in added.columns:
        known = (
            pl.DataFrame({"id": old_ids, "source": before[spec.source]})
            .drop_nulls()
            .unique("id", keep="last")
        )
        sources = pl.DataFrame({"id": ids}).join(known, on="id", how="left", maintain_order="left")["source"]
        return added.with_columns(sources.alias(spec.source))
    return added


def found_in(rows: Collection, earlier: Collection) -> Bools:
    """Which `rows` are among the `earlier`: by id where both have one, and else by what they hold."""
    if not rows.spec.id:
        return _alike(rows, earlier)
    ids, old_ids = _ids(rows), _ids(earlier)
    by_id = ids.is_in(old_ids.drop_nulls().implode()).fill_null(False).to_numpy()
    comparable = ids.is_not_null().to_numpy() & (not old_ids.has_nulls())
    return by_id if comparable.all() else by_id | (_alike(rows, earlier) & ~comparable)


def _alike(rows: Collection, earlier: Collection, group: str | None = None) -> Bools:
    def keys(collection: Collection) -> pl.Series:
        # In 32 bits, which the rounding of a converted unit does not reach.
        with np.errstate(over="ignore"):
            numbers = collection.values[:, : len(collection.spec.features)].astype(np.float32)
        spec = collection.spec
        texts = (collection.texts[name] for name in (spec.label, *spec.category_names, group) if name)
        spelled = {f"text {at}": _cells(each, spelling_key) for at, each in enumerate(texts)}
        return pl.DataFrame({str(at): each for at, each in enumerate(numbers.T)} | spelled).hash_rows()

    return keys(rows).is_in(keys(earlier).implode()).to_numpy()


def _ids(collection: Collection) -> pl.Series:
    if collection.spec.id is None:
        return pl.repeat(None, len(collection.values), dtype=pl.String, eager=True)
    return _cells(collection.texts[collection.spec.id], tidy)


def _cells(labels: Labels, spelt: Callable[[str], str] = str) -> pl.Series:
    texts: list[str | None] = list(map(spelt, labels.spellings))
    for code in labels.missing:
        texts[code] = None
    return pl.Series(texts, dtype=pl.String).gather(labels.codes)


def _frame(collection: Collection) -> pl.DataFrame:
    measured = zip(collection.spec.features, collection.values.T, strict=False)
    numbers = {str(feature): pl.Series(column, nan_to_null=True) for feature, column in measured}
    return pl.DataFrame(numbers | {name: _cells(each) for name, each in collection.texts.items()})


def _collection(frame: pl.DataFrame, spec: ColumnSpec) -> Collection:
    width, texts = len(spec.features), {}
    values = np.empty((len(frame), width + len(spec.categories)), order="F")
    values[:, :width] = frame[:, :width].to_numpy()
    for column in frame.get_columns()[width:]:
        spellings, codes = SeriesColumn(column).distinct()
        empty = [code for code, text in enumerate(spellings) if not text]
        texts[column.name] = Labels(column.name, spellings, codes, empty)
    return Collection(spec, values, texts, np.arange(len(frame)) + FIRST_ROW)
