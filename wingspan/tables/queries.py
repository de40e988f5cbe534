"""A body to the rows that a model is asked about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.media import JSON
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import FileOptions, PredictOptions
from wingspan.tables.cleaning.categories import on_unknown_values, value_numbers
from wingspan.tables.cleaning.coordinates import gaps_that_count, with_scale
from wingspan.tables.cleaning.labels import Labels, read_spellings
from wingspan.tables.cleaning.measurements import Measurements
from wingspan.tables.cleaning.names import find_named, find_optional, find_source
from wingspan.tables.columns import ListColumn
from wingspan.tables.plain import plain_columns
from wingspan.tables.readers import read_table, samples
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import Table, check_area
from wingspan.tables.upload import Upload, media_type


@dataclass(slots=True)
class Queries:
    """One row for each of the caller's, laid out as a `Dataset`'s. A row in `errors` holds zeros."""

    values: Floats
    errors: dict[int, str]
    row_numbers: Ints | range
    filled: dict[int, list[str]] = field(default_factory=dict)  # For each row with gaps, their columns.
    from_file: bool = False
    notes: Sequence[str] = ()
    table: Table | None = None
    decimal_mark: str = "."
    ids: Sequence[object] | None = None
    new_source: Bools | None = None  # None where the version has one calibration for all sources


def joined(parts: Sequence[Queries]) -> Queries:
    """Several requests' rows for one version, with only what scoring and counting them needs."""
    errors: dict[int, str] = {}
    start = 0
    for part in parts:
        for row, error in part.errors.items():
            errors[start + row] = error
        start += len(part.values)
    flags = [part.new_source for part in parts if part.new_source is not None]
    values = np.concatenate([part.values for part in parts])
    return Queries(values, errors, range(start), new_source=np.concatenate(flags) if flags else None)


def read_queries(
    upload: Upload,
    spec: ColumnSpec,
    limits: Limits,
    keep_cells: bool = False,
    id_column: str | None = None,
    known_source: bool = False,
) -> Queries:
    """With `keep_cells`, they have the `table`, so that the caller's own rows can be handed back."""
    options = spec.inherit(upload.options)
    is_plain = may_be_plain(spec, options) and not (
        keep_cells or upload.labels or options.sheet or options.header_row
    )
    if is_plain and upload.body and media_type(upload.content_type) == JSON:
        rows = samples.parse(upload.body, spec, limits)
        if not id_column and (plain := samples.plain_values(rows, spec)) is not None:
            new_source = from_new_source(None, len(rows), spec, known_source)
            return Queries(plain, {}, range(1, len(rows) + 1), new_source=new_source)
        table = samples.to_table(samples.with_long_numbers(rows, upload.body, spec), spec)
    else:
        table = read_table(upload._replace(options=options), spec, limits)
    if keep_cells:
        check_area(int(table.row_numbers.max(initial=0)), len(table.header), limits)
    queries = to_queries(table, spec, options, id_column, known_source)
    queries.table = table if keep_cells else None
    return queries


def frame_queries(table: Table, spec: ColumnSpec, options: PredictOptions) -> Queries:
    options = spec.inherit(options)
    if may_be_plain(spec, options) and not options.id and (plain := plain_columns(table, spec)) is not None:
        new_source = from_new_source(None, len(plain), spec, options.known_source)
        return Queries(plain, {}, table.row_numbers, from_file=True, new_source=new_source)
    return to_queries(table, spec, options, options.id, options.known_source)


def may_be_plain(spec: ColumnSpec, options: FileOptions) -> bool:
    return not (spec.categories or options.na)


def to_queries(
    table: Table,
    spec: ColumnSpec,
    options: FileOptions,
    id_column: str | None = None,
    known_source: bool = False,
) -> Queries:
    id_at = find_named(table.header, [id_column])[0] if id_column else find_optional(table.header, spec.id)
    values, measured = read_values(table, spec, options, by_row=True)
    measured.left_out.require_some()
    errors: dict[int, str] = {}
    for reason, unanswered in measured.left_out.by_reason.items():
        errors |= dict.fromkeys(unanswered.tolist(), f"This row has no answer because {reason}.")
        values[unanswered] = 0.0
    return Queries(
        values=values,
        errors=errors,
        row_numbers=table.row_numbers,
        filled=_filled(values, spec),
        from_file=table.from_file,
        notes=[*_on_missing_scale(values, spec), *measured.notes, *table.notes],
        decimal_mark=measured.decimal_mark,
        ids=None if id_at is None else _ids(table, id_at),
        new_source=from_new_source(read_sources(table, spec, options), len(values), spec, known_source),
    )


def read_values(
    table: Table, spec: ColumnSpec, options: FileOptions, *, by_row: bool = False
) -> tuple[Floats, Measurements]:
    """Every row as a version takes it, with NaN for a gap. The rows that it cannot answer are `left_out`."""
    table = table if spec.scale is None else with_scale(table)
    measured = Measurements(table, spec.features, options)
    indices = find_named(table.header, spec.category_names)
    measured.check_kinds_and_units(indices, spec.is_trained)
    values = measured.values(spec.features, spec.ranges, spare=len(spec.categories), by_row=by_row)
    for at, (index, category) in enumerate(zip(indices, spec.categories, strict=True), len(spec.features)):
        spelled = read_spellings(table, index, options, measured.left_out.kept)
        values[:, at] = value_numbers(category.values, spelled)
        measured.notes += [*spelled.notes, *on_unknown_values(spelled, values[:, at], category)]
    names = [table.header[index] for index in (*measured.indices, *indices)]
    measured.leave_out_gaps(values, names, spec.fills)
    return values, measured


def read_sources(table: Table, spec: ColumnSpec, options: FileOptions) -> Labels | None:
    if not spec.known_sources or (index := find_source(table.header, spec.source)) is None:
        return None
    return read_spellings(table, index, options, np.ones(len(table.row_numbers), np.bool_))


def from_new_source(sources: Labels | None, rows: int, spec: ColumnSpec, known_source: bool) -> Bools | None:
    """Which rows are from a new source. `known_source` speaks for those that name none."""
    if not spec.known_sources:
        return None
    if sources is None:
        return np.zeros(rows, np.bool_) if known_source else np.ones(rows, np.bool_)
    is_new = sources.outside(spec.source_keys)
    return is_new if known_source else is_new | sources.gaps


def _ids(table: Table, index: int) -> list[object]:
    """A file's cells as text. A number in JSON stays one, unless a reader of JSON would round it."""
    column = table.column(index)
    texts: list[object] = [text or None for text in column.texts()]
    if table.from_file or not isinstance(column, ListColumn):
        return texts
    cells = zip(column.cells, texts, strict=True)
    return [cell if type(cell) in (int, float) and abs(cell) < 2**63 else text for cell, text in cells]


def _on_missing_scale(values: Floats, spec: ColumnSpec) -> Iterator[str]:
    """Only where the training's wings had one."""
    if spec.scale is None or not spec.ranges or not np.isfinite(spec.ranges[spec.scale]).all():
        return
    if count := np.count_nonzero(np.isnan(values[:, spec.scale])):
        yield (
            f"There is no SCALE for {count:,} of these wings. Their size is unknown, so they may be named "
            "less well than the training's were."
        )


def _filled(values: Floats, spec: ColumnSpec) -> dict[int, list[str]]:
    gaps, names = gaps_that_count(values, spec.features), spec.input_names
    rows = np.flatnonzero(np.logical_or.reduce(gaps.T))
    patterns = list(map(bytes, gaps[rows]))
    named = {pattern: list(compress(names, pattern)) for pattern in set(patterns)}
    return dict(zip(rows.tolist(), map(named.__getitem__, patterns), strict=True))
