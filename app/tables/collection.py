"""A body to a collection: its labelled rows, with only the columns that count and their text as typed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from app.errors import InvalidInput, listing, quote
from app.options import TrainOptions
from app.settings import Limits
from app.tables.cells import Floats, Integers, Mask
from app.tables.labels import AS_TYPED, Labels, check_labels, read_labels, read_spellings, spelling_key, tidy
from app.tables.left_out import naming_rows
from app.tables.measuring import Measurements
from app.tables.names import as_named, find_label, find_named, split_unit
from app.tables.placeholders import Range
from app.tables.readers import read_table
from app.tables.summaries import summary_rows
from app.tables.table import Table, Wanted
from app.tables.upload import Upload
from app.version import Feature, StoredVersion

FIRST_ROW = 2  # of a version's specimens as a CSV, below its header
_DEFAULT_LABELS = ("label", "species")
SUMMARY = f"it holds totals or other statistics of the rows above ({AS_TYPED}, and keeps such rows)"


@dataclass(frozen=True)
class Layout:
    """The columns that count. One text column may have several roles, as a site can."""

    features: Sequence[Feature]
    label: str | None  # None until one of the default names is found
    categories: Sequence[str] = ()
    id: str | None = None
    group: str | None = None
    fills: bool = True  # Whether a row with gaps is used.
    ranges: Sequence[Range] | None = None  # Of a version, whose names and units are then settled.

    @classmethod
    def asked(cls, options: TrainOptions, limits: Limits) -> Self:
        if (count := len(options.features) + len(options.categories)) > limits.max_features:
            raise InvalidInput(f"{count:,} features is over {limits.naming('max_features')}. Use fewer.")
        features = list(map(split_unit, options.features))
        if not features or not all(feature.name for feature in features):
            raise InvalidInput("A feature has no name. Repeat features= for each column of measurements.")
        name, count = Counter(feature.name for feature in features).most_common(1)[0]
        if count > 1:
            raise InvalidInput(f"The feature {quote(name)} is given twice. Give each measurement once.")
        # As typed: whether brackets hold a unit can depend on the table's other columns.
        typed = [Feature(text, None) for text in options.features]
        categories = [name.strip() for name in options.categories]
        return cls(typed, options.label, categories, options.id, options.group, options.missing == "fill")

    @classmethod
    def of(cls, version: StoredVersion) -> Self:
        categories, fills = [each.name for each in version.categories], version.options.missing == "fill"
        texts = version.label, categories, version.id, version.group
        return cls(version.features, *texts, fills, version.known_ranges())


@dataclass
class Collection:
    layout: Layout
    values: Floats  # A column for each feature, with NaN for a gap, then an unset one for each category.
    texts: dict[str, Labels]  # By the names in `layout`.
    row_numbers: Integers
    skipped: int = 0
    notes: list[str] = field(default_factory=list)
    withdrawn: set[str] = field(default_factory=set)  # The ids of rows with no label.

    @property
    def labels(self) -> Labels:
        return self.texts[str(self.layout.label)]


def read_collection(
    upload: Upload, layout: Layout, limits: Limits, *, may_withdraw: bool = False
) -> Collection:
    options = upload.options
    table, layout, columns = _find(upload, layout, limits)
    label = columns[str(layout.label)]
    measured = Measurements(table, layout.features, options, label)
    left_out, width = measured.left_out, len(layout.features)
    labels = read_labels(table, label, options, left_out, limits)
    if not options.literal_labels:
        first_cells = table.column(0) if table.from_file and 0 not in (*measured.indices, label) else None
        typed = [column.values for column in measured.columns]
        left_out.add(SUMMARY, summary_rows(labels, first_cells, typed, left_out.kept), no_specimens=True)
        del typed
    labelled = left_out.kept.copy()

    if layout.ranges is None:
        found = zip(layout.features, measured.columns, strict=True)
        layout = replace(layout, features=[Feature(each.name, each.unit or at.unit) for each, at in found])
    values = measured.values(layout.features, layout.ranges, spare=len(layout.categories))
    texts = {
        name: labels if index == label else read_spellings(table, index, options, left_out.specimens)
        for name, index in columns.items()
    }
    for at, name in enumerate(layout.categories, width):
        values[:, at] = np.where(texts[name].gaps, np.nan, 0)
    names = [*(table.header[at] for at in measured.indices), *(texts[at].column for at in layout.categories)]
    measured.leave_out_gaps(values, names, layout.fills)
    kept, withdrawn = left_out.kept, set()
    if may_withdraw and layout.id:
        ids = texts[layout.id]
        unlabelled = labels.gaps & ~ids.gaps & left_out.specimens
        withdrawn = {tidy(ids.spellings[code]) for code in ids.codes[unlabelled].tolist()}
    if not withdrawn:
        left_out.require_some()

    notes = [*_on_lost_classes(labels, labelled, values[:, :width], kept)] if layout.ranges is None else []
    notes += [*left_out.notes(), *measured.notes, *table.notes]
    for each in texts.values():
        check_labels(each, table.row_numbers, kept & ~each.gaps, limits)
        notes += each.notes
    notes += _on_marked_rows(table, kept, [*measured.indices, *columns.values()])
    row_numbers = table.row_numbers
    del table, measured  # The cells take several times the memory of the numbers.
    if not kept.all():
        values, row_numbers = values.T.compress(kept, axis=1).T, row_numbers[kept]
        texts = {name: replace(each, codes=each.codes[kept]) for name, each in texts.items()}
    return Collection(layout, values, texts, row_numbers, len(kept) - len(values), notes, withdrawn)


def _find(upload: Upload, layout: Layout, limits: Limits) -> tuple[Table, Layout, dict[str, int]]:
    """The table, the layout in its terms, and where each text column is."""
    choices = (layout.label,) if layout.label else _DEFAULT_LABELS
    kin, settled = {"id": layout.id, "group": layout.group}, layout.ranges is not None
    typed = list(map(str, layout.features))
    others = [*layout.categories, *filter(None, kin.values())]
    wanted = Wanted(layout.features if settled else list(map(split_unit, typed)), choices, others)
    table = read_table(upload, wanted, limits)
    features = layout.features if settled else [as_named(text, table.header) for text in typed]
    # Together, so that no column serves twice, and before the label, whose absence says less.
    used = find_named(table.header, [*typed, *layout.categories])
    label = find_label(table.header, choices)
    names = dict(zip(used[len(typed) :], layout.categories, strict=True))
    if label in names:
        raise InvalidInput(
            f"Column {quote(table.header[label])} is the label, so it cannot be a category too."
        )
    names[label] = str(layout.label) if settled else table.header[label]
    for role, name in kin.items():
        if name:
            (index,) = find_named(table.header, [name])
            if index == label or index in used[: len(typed)]:
                raise InvalidInput(
                    f"Column {quote(name)} is the label or a feature, so it cannot be the {role} too."
                )
            kin[role] = names.setdefault(index, name.strip())
    layout = replace(layout, features=features, label=names[label], id=kin["id"], group=kin["group"])
    return table, layout, {name: index for index, name in names.items()}


def _on_lost_classes(labels: Labels, before: Mask, values: Floats, kept: Mask) -> Iterator[str]:
    if np.array_equal(before, kept):
        return
    measured = before & ~np.logical_and.reduce(np.isnan(values).T)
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


def _on_marked_rows(table: Table, kept: Mask, used: Sequence[int]) -> Iterator[str]:
    if table.header_row and 0 not in used:
        marked = table.column(0).matching("^#") & kept
        if 0 < marked.sum() < kept.sum() / 2:
            yield (
                f"The # that starts {naming_rows(table.row_numbers[marked])} was ignored, since its column "
                "is not used. To leave a row out, put # before its label."
            )
