"""A collection to the specimens of a training: spellings become classes, and texts become numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.errors import InvalidInput, listing, quote
from app.options import FileOptions
from app.settings import Limits
from app.tables.categories import learn_category
from app.tables.cells import Floats, Integers
from app.tables.classes import to_classes
from app.tables.collection import Collection
from app.tables.labels import Labels, check_class_count, spelling_key, tidy
from app.tables.table import check_scores
from app.version import Category, Feature


@dataclass(slots=True)
class Specimens:
    features: list[Feature]
    categories: list[Category]
    label_column: str
    values: Floats  # A column for each feature, then one of value numbers for each category. A gap is NaN.
    classes: list[str]
    labels: Integers
    row_numbers: Integers
    skipped: int
    notes: list[str]
    ids: Labels | None = None
    groups: Labels | None = None

    def kin(self) -> list[Integers]:
        """A numbering by id and one by group. Ids that differ in letter case are not the same."""
        keyed = (self.ids, tidy), (self.groups, spelling_key)
        return [column.numbered(key) for column, key in keyed if column]


def to_specimens(collection: Collection, options: FileOptions, limits: Limits) -> Specimens:
    layout, values, labels = collection.layout, collection.values, collection.labels
    features, categories, notes = list(layout.features), [], list(collection.notes)
    for at, name in enumerate(layout.categories, len(features)):
        category, values[:, at], remarks = learn_category(name, collection.texts[name], options, limits)
        categories.append(category)
        notes += remarks
    classes, numbered, class_notes = to_classes(labels, labels.codes, options.literal_labels)
    check_class_count(labels.column, len(classes), len(values), limits)
    notes += [*class_notes, *_on_zeros(features, values), *_on_gaps(features, categories, values)]
    _check_size(labels.column, classes, len(values), notes, limits)
    return Specimens(
        features,
        categories,
        labels.column,
        values,
        classes,
        numbered,
        collection.row_numbers,
        collection.skipped,
        notes,
        ids=collection.texts[layout.id] if layout.id else None,
        groups=collection.texts[layout.group] if layout.group else None,
    )


def _check_size(column: str, classes: list[str], rows: int, notes: list[str], limits: Limits) -> None:
    if len(classes) < 2:
        raise InvalidInput(
            f"Training needs at least two classes, but every usable row of {quote(column)} is "
            f"{quote(classes[0])}. Add another class, or name another column with label=. "
            + " ".join(notes[:2])
        )
    check_scores(rows, len(classes), "Train on fewer rows or classes.", limits)


def _on_zeros(features: Sequence[Feature], values: Floats) -> Iterator[str]:
    """A size of nothing is seldom meant. Among counts, which go on with 1, it is."""
    suspect = []
    for feature, column in zip(features, values.T, strict=False):
        starts_at_zero = np.fmin.reduce(column) == 0 < np.fmax.reduce(column)
        if starts_at_zero and (column[column > 0].min() != 1 or (column % 1 > 0).any()):
            suspect.append(
                f"{quote(feature.name)} ({np.count_nonzero(column == 0):,} of {len(column):,} rows)"
            )
    if suspect:
        yield f"0 was taken as a value in {listing(suspect, len(suspect), 5)}. If it means missing, use na=0."


def _on_gaps(features: Sequence[Feature], categories: Sequence[Category], values: Floats) -> Iterator[str]:
    names = [*(feature.name for feature in features), *(category.name for category in categories)]
    counts = {name: np.count_nonzero(np.isnan(column)) for name, column in zip(names, values.T, strict=True)}
    if empty := [quote(name) for name, count in counts.items() if count == len(values)]:
        raise InvalidInput(
            f"Column {listing(empty, len(empty))} has no value in any usable row. Leave it out."
        )
    if gappy := sorted(filter(counts.__getitem__, counts), key=counts.__getitem__, reverse=True):
        shown = listing((f"{counts[name]:,} in {quote(name)}" for name in gappy), len(gappy), 5)
        yield f"Gaps were filled from the rest of their rows: {shown}. missing=skip leaves such rows out."
