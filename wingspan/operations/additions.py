"""An addition: a training on an earlier version's specimens and some new ones."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from wingspan.errors import Conflict, InvalidInput, NoSuchColumn, listing, quote
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import NO_SOURCE, TrainOptions
from wingspan.schemas.version import Category, StoredVersion
from wingspan.tables import Collection, ColumnSpec, Upload, header_key
from wingspan.tables.cleaning.left_out import LeftOut
from wingspan.tables.cleaning.names import label_parts, split_unit
from wingspan.tables.collection import FIRST_ROW
from wingspan.tables.columns import ListColumn
from wingspan.tables.features import expanded
from wingspan.tables.load import read_rows
from wingspan.tables.merging import SPECIMEN_ROW, Changes, as_addition
from wingspan.tables.readers import read_table
from wingspan.tables.table import Table, check_rows

ROWS_OF_THE_WHOLE = (
    "In the notes below and among the suspects, rows are numbered as in this version's specimens."
)


class Parent(NamedTuple):
    version: StoredVersion
    specimens: bytes

    @classmethod
    def checked(cls, version: StoredVersion, specimens: bytes | None, options: TrainOptions) -> Self:
        _require_its_columns(options, version)
        if specimens is None:
            raise Conflict(
                f"Version {version.version} of '{version.model}' kept no rows to add to: it came from a "
                "model file, or was trained with keep_specimens=false or by a Wingspan that stored none. "
                "Train once on all your specimens.",
                code="no_specimens",
            )
        return cls(version, specimens)

    def inherit(self, options: TrainOptions) -> TrainOptions:
        return TrainOptions.model_validate(self.version.given | options.model_dump(exclude_unset=True))


def read_addition(upload: Upload, parent: Parent, limits: Limits) -> tuple[Changes, LeftOut]:
    """What the table would do to the parent's specimens, and its rows that would do nothing."""
    from wingspan.tables.specimens import from_parquet

    version = parent.version
    earlier = from_parquet(parent.specimens, ColumnSpec.from_version(version, labelled=True))
    try:
        table, spec, absent = _with_every_column(upload, earlier.spec, limits)
        rows, left_out, _ = read_rows(table, spec, upload, limits)
    except NoSuchColumn as error:  # whose advice is to name other columns
        raise _lacking(error.cause, version) from None
    if not left_out.specimens.any():
        left_out.require_some()
    specimens = rows.take(np.flatnonzero(left_out.specimens)).spelt_as(version.classes, version.categories)
    changes = as_addition(specimens, left_out.kept[left_out.specimens], earlier, set(absent))
    is_new = ~changes.matches.has_known_id
    if absent:
        named = listing(map(quote, absent), len(absent), 5)
        if (is_new & changes.rows.is_measured).any():
            raise _lacking(f"There is no column {named}.", version)
        changes.rows.notes.append(_on_absent(named, table.header, spec))
    left_out.keep_after_all(np.isin(table.row_numbers, changes.rows.row_numbers[changes.is_used]))
    return changes, left_out


def apply_addition(changes: Changes, left_out: LeftOut, limits: Limits) -> Collection:
    """The parent's specimens, as the table changes them."""
    if changes.keys and not changes.is_used.any() and (ids := changes.keys.values(literal=True)):
        raise InvalidInput(
            f"No row has both a label and a measurement, and there is no specimen "
            f"{listing(map(quote, ids), len(ids))} to withdraw or correct. Check the ids.",
            code="no_usable_rows",
        )
    left_out.require_some()
    merged, spec = changes.applied(), changes.earlier.spec
    check_rows(len(merged), limits)
    if not len(merged):
        raise InvalidInput(
            "That would withdraw every specimen. To remove them all, delete the model.", code="no_usable_rows"
        )
    return replace(
        merged,
        skipped=int(np.count_nonzero(~left_out.kept)),
        notes=[*_on_changes(changes), *left_out.notes(), *changes.rows.notes, ROWS_OF_THE_WHOLE],
        possible_sources=[spec.source] if spec.source else [],
        possible_ids=[spec.found_id] if spec.found_id else [],
    )


def _on_changes(changes: Changes) -> Iterator[str]:
    """The review counts them, and these name them."""
    earlier, partners = changes.earlier, changes.matches.partners
    changed = {
        "replaced": partners[changes.replaced],
        "relabelled": partners[changes.relabelled],
        "withdrawn": np.flatnonzero(changes.withdrawn),
    }
    for what, rows in changed.items():
        ids = (earlier.texts[earlier.spec.id].text_at(row) if earlier.spec.id else None for row in rows)
        names = (
            quote(text) if text else f"row {row + FIRST_ROW}" for text, row in zip(ids, rows, strict=True)
        )
        if len(rows):
            yield f"Earlier specimens {what}: {listing(names, len(rows))}."


def _with_every_column(
    upload: Upload, spec: ColumnSpec, limits: Limits
) -> tuple[Table, ColumnSpec, list[str]]:
    """A correction may lack columns, which are named and given empty. It may have SPECIMEN_ROW for an id."""
    try:
        table = read_table(upload, spec, limits)
    except NoSuchColumn:
        key = Category(name=spec.id or SPECIMEN_ROW, values=[])
        table = read_table(upload, ColumnSpec(categories=[key]), limits)

    keys = set(map(header_key, table.header))

    def has(name: str) -> bool:
        return header_key(name) in keys

    if has(SPECIMEN_ROW) and not (spec.id and has(spec.id)):
        spec = replace(spec, id=SPECIMEN_ROW)
    if not (spec.id and has(spec.id)):
        return table, spec, []
    features = (feature.name for feature in spec.needed_features)
    needed = dict.fromkeys(filter(None, (*features, *spec.category_names, spec.group)))
    absent = [name for name in needed if not has(name)]
    if not (has(str(spec.label)) or all(map(has, label_parts(str(spec.label))))):
        absent.append(str(spec.label))
    return table.with_columns(absent, lambda _: ListColumn([None] * len(table.row_numbers))), spec, absent


def _on_absent(named: str, header: list[str], spec: ColumnSpec) -> str:
    note, used = (
        f"The table has no column {named}, so the specimens keep what they had there.",
        spec.optional_keys.union(*spec.keys),
    )
    unused = [quote(name, 40) for name in header if name.strip() and header_key(name) not in used]
    return f"{note} These columns were not used: {listing(unused, len(unused), 5)}." if unused else note


def _lacking(cause: str, version: StoredVersion) -> NoSuchColumn:
    categories = (category.name for category in version.categories)
    texts = dict.fromkeys(filter(None, (*categories, version.label, version.id, version.group)))
    needed = [*map(quote, version.features), *map(quote, texts)]
    return NoSuchColumn(
        f"{cause} An addition needs every column of version {version.version}, even where it is empty: "
        f"{listing(needed, len(needed), 12)}."
    )


def _require_its_columns(options: TrainOptions, parent: StoredVersion) -> None:
    """The earlier rows were kept with these and no others."""
    settled: dict[str, list[str]] = {
        "features": list(map(str, parent.features)),
        "categories": [category.name for category in parent.categories],
        "label": label_parts(parent.label),
        "id": [parent.id] if parent.id else [],
        "group": [parent.group] if parent.group else [],
        "source": [parent.source.name if parent.source else NO_SOURCE],
        "missing": [parent.options.missing],
    }
    for option, given in options.model_dump(include=set(settled), exclude_unset=True).items():
        names, its = given if isinstance(given, list) else [given], settled[option]
        if option == "features":
            names = expanded(names, its, is_wanted=lambda _: True)
        elif option == "label":
            names = [part for name in names for part in label_parts(name)]
        pairs = zip(map(split_unit, names), map(split_unit, its), strict=False)
        other_units = any(named.unit not in (None, own.unit) for named, own in pairs)
        if other_units or list(map(header_key, names)) != list(map(header_key, its)):
            raise InvalidInput(
                f"An addition keeps the {option} of version {parent.version}: "
                f"{listing(map(quote, its), len(its), 5) or 'none'}. Leave out {option}=, or train on all "
                "the specimens, and not as an addition."
                + (" A unit in a column's own name is converted." if option == "features" else ""),
                code="bad_option",
            )
