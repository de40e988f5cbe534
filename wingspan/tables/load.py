"""A labelled table to a `Collection`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools
from wingspan.errors import InvalidInput, NoSuchColumn, listing, quote
from wingspan.schemas.limits import Limits
from wingspan.schemas.version import Feature
from wingspan.tables.cleaning.coordinates import with_scale
from wingspan.tables.cleaning.determinations import check_epithets, leave_out_undetermined, with_joined_label
from wingspan.tables.cleaning.ids import blank_placeholders, refuse_rounded
from wingspan.tables.cleaning.labels import (
    AS_TYPED,
    Labels,
    check_labels,
    read_labels,
    read_spellings,
    spelling_key,
)
from wingspan.tables.cleaning.left_out import LeftOut, naming_rows
from wingspan.tables.cleaning.measurements import Measurements
from wingspan.tables.cleaning.names import as_named, find_label, find_named, find_source, header_key
from wingspan.tables.cleaning.provenance import OptionalColumns
from wingspan.tables.cleaning.summaries import summary_rows
from wingspan.tables.collection import Collection
from wingspan.tables.features import read_with_features
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import Table
from wingspan.tables.upload import Upload

SUMMARY = f"it holds totals or other statistics of the rows above ({AS_TYPED}, and keeps such rows)"


class Reading(NamedTuple):
    """Every row of a table, usable or not."""

    rows: Collection
    left_out: LeftOut
    on_lost_classes: list[str]  # the note that matters most

    def usable(self) -> Collection:
        self.left_out.require_some()
        notes = [*self.on_lost_classes, *self.left_out.notes(), *self.rows.notes]
        return replace(self.rows, notes=notes).only(self.left_out.kept)


def read_collection(upload: Upload, spec: ColumnSpec, limits: Limits) -> Collection:
    """For a new model, whose `spec` has the columns as they were asked for."""
    table, typed = read_with_features(upload, spec, limits)
    spec = replace(spec, features=[Feature(text, None) for text in typed], landmarks=table.landmarks)
    reading = read_rows(table, spec, upload, limits)
    del table  # The cells take several times the memory of the numbers.
    return reading.usable()


def read_rows(
    table: Table, spec: ColumnSpec, upload: Upload, limits: Limits, *, trains: bool = True
) -> Reading:
    options = upload.options
    table, spec, columns = _find_columns(table, spec, upload)
    label = columns[str(spec.label)]
    measured = Measurements(table, spec.features, options, label)
    left_out, width = measured.left_out, len(spec.features)
    labels = read_labels(table, label, options, left_out, limits)
    if not options.literal_labels:
        first_cells = table.column(0) if table.from_file and 0 not in (*measured.indices, label) else None
        typed = [column.values for column in measured.columns]
        left_out.add(SUMMARY, summary_rows(labels, first_cells, typed, left_out.kept), no_specimens=True)
        del typed
        leave_out_undetermined(labels, spec.classes, left_out)
        if trains:  # a version is evaluated by the classes that it has
            check_epithets(table, labels, left_out.kept, options)
    labelled = left_out.kept.copy()

    measured.check_kinds_and_units(columns.values(), spec.is_trained)
    if not spec.is_trained:
        found = zip(spec.features, measured.columns, strict=True)
        spec = replace(spec, features=[Feature(each.name, each.unit or at.unit) for each, at in found])
    values = measured.values(spec.features, spec.ranges, spare=len(spec.categories))
    texts = {
        name: labels if index == label else read_spellings(table, index, options, left_out.specimens)
        for name, index in columns.items()
    }
    for at, name in enumerate(spec.category_names, width):
        values[:, at] = np.where(texts[name].gaps, np.nan, 0)
    names = [
        *(table.header[at] for at in measured.indices),
        *(texts[at].column for at in spec.category_names),
    ]
    measured.leave_out_gaps(values, names, spec.fills)
    kept = left_out.kept

    notes = [*measured.notes, *table.notes]
    if spec.id:
        if trains:
            refuse_rounded(texts[spec.id], table.row_numbers, left_out.specimens)
        blank_placeholders(texts[spec.id], labels)
    for each in texts.values():
        check_labels(each, table.row_numbers, kept & ~each.gaps, limits)
        notes += each.notes
    notes += _on_marked_rows(table, kept, [*measured.indices, *columns.values()])
    collection = Collection(spec, values, texts, table.row_numbers, notes=notes)
    _add_provenance(collection, OptionalColumns(table, kept, options, limits), measured.indices, columns)
    lost = [] if spec.is_trained else [*_on_lost_classes(collection, labelled, kept)]
    return Reading(collection, left_out, lost)


def _find_columns(table: Table, spec: ColumnSpec, upload: Upload) -> tuple[Table, ColumnSpec, dict[str, int]]:
    """The table, the spec in its terms, and where each text column is."""
    typed = list(map(str, spec.features))
    features = spec.features if spec.is_trained else [as_named(text, table.header) for text in typed]
    if spec.scale is not None:
        table = with_scale(table)
    if table.landmarks and not upload.labels:
        _require_label_among_fields(table, spec)
    # Together, so that no column serves twice, and before the label, whose absence says less.
    used = find_named(table.header, [*typed, *spec.category_names])
    table, joined = with_joined_label(table, spec.label, upload.options)
    label = find_label(table.header, [joined] if joined else spec.label_choices)
    names = dict(zip(used[len(typed) :], spec.category_names, strict=True))
    if label in names:
        raise InvalidInput(
            f"Column {quote(table.header[label])} is the label, so it cannot be a category too.",
            code="bad_option",
        )
    names[label] = str(spec.label) if spec.is_trained else table.header[label]
    roles = spec.named_roles
    for role, name in roles.items():
        if name:
            (index,) = find_named(table.header, [name])
            if index == label or index in used[: len(typed)]:
                raise InvalidInput(
                    f"Column {quote(name)} is the label or a feature, so it cannot be the {role} too.",
                    code="bad_option",
                )
            roles[role] = names.setdefault(index, name.strip())
    spec = replace(spec, features=features, label=names[label], **roles)  # type: ignore[arg-type]
    return table, spec, {name: index for index, name in names.items()}


def _require_label_among_fields(table: Table, spec: ColumnSpec) -> None:
    if spec.keys[-1].isdisjoint(map(header_key, table.header)):
        raise NoSuchColumn.saying(
            f"A TPS file has no {quote(spec.label_choices[-1])}. Give a table of labels with it: that is "
            "--labels on the command line, and 'labels' in a form or in Python.",
            "Or, if a field of each record holds its class, name that one, as in label=COMMENT.",
        )


def _add_provenance(
    collection: Collection, optional: OptionalColumns, features: Sequence[int], columns: dict[str, int]
) -> None:
    """A version's source and found id, where the table has them. For a new model, the candidates for each."""
    spec, texts, header = collection.spec, collection.texts, optional.table.header
    if spec.is_trained:
        for name in (spec.source, spec.found_id):
            if name and name not in texts and (index := find_source(header, name)) is not None:
                texts[name] = optional.read(index)
        return

    def added(found: Iterable[tuple[int, Labels]]) -> list[str]:
        known = {index: name for name, index in columns.items()}
        names = []
        for index, spelled in found:
            names.append(known.get(index, header[index].strip()))
            texts.setdefault(names[-1], spelled)
        return names

    used = {*features, *columns.values()}
    if spec.source:
        collection.possible_sources = [spec.source]
    elif spec.finds_source:  # a site may count as a category, and be the source as well
        categories = {columns[name] for name in spec.category_names if name != spec.group}
        collection.possible_sources = added(optional.possible_sources(used - categories))
    if not spec.id:
        collection.possible_ids = added(optional.possible_ids(used, collection.labels))


def _on_lost_classes(collection: Collection, before: Bools, kept: Bools) -> Iterator[str]:
    if np.array_equal(before, kept):
        return
    labels, measured = collection.labels, before & collection.is_measured
    rows, with_numbers, usable = (
        np.bincount(labels.codes[chosen], minlength=len(labels.spellings))
        for chosen in (before, measured, kept)
    )
    known = {spelling_key(labels.spellings[code]) for code in np.flatnonzero(usable).tolist()}
    # A lone label with no measurement is more likely a footnote.
    candidates = (labels.spellings[code] for code in np.flatnonzero((with_numbers > 0) | (rows > 1)).tolist())
    if lost := sorted({text.strip() for text in candidates if spelling_key(text) not in known}):
        named = listing(map(quote, lost), len(lost))
        yield f"Classes that were lost, since every one of their rows was left out: {named}."


def _on_marked_rows(table: Table, kept: Bools, used: Sequence[int]) -> Iterator[str]:
    if table.header_row and 0 not in used:
        marked = table.column(0).matching("^#") & kept
        if 0 < marked.sum() < kept.sum() / 2:
            yield (
                f"The # that starts {naming_rows(table.row_numbers[marked])} was ignored, since its column "
                "is not used. To leave a row out, put # before its label."
            )
