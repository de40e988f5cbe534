"""A `Collection` to a `Dataset`: spellings become classes, and texts become numbers."""

from collections.abc import Iterator, Sequence

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.dataset import Dataset
from wingspan.errors import InvalidInput, listing, quote
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import FileOptions
from wingspan.schemas.version import Category, Feature
from wingspan.tables.cleaning.categories import learn_category, value_numbers
from wingspan.tables.cleaning.classes import positions_among, spelt_like, to_classes
from wingspan.tables.cleaning.coordinates import scale_position
from wingspan.tables.cleaning.ids import on_several_labels
from wingspan.tables.cleaning.labels import check_class_count, spelling_key, tidy
from wingspan.tables.collection import Collection
from wingspan.tables.table import check_scores


def to_dataset(collection: Collection, options: FileOptions, limits: Limits) -> Dataset:
    """For a training, which finds the classes and each category's values in these rows."""
    spec, values, labels = collection.spec, collection.values, collection.labels
    features, categories, notes = list(spec.features), [], list(collection.notes)
    for at, name in enumerate(spec.category_names, len(features)):
        category, values[:, at], remarks = learn_category(name, collection.texts[name], options, limits)
        categories.append(category)
        notes += remarks
    classes, numbered, class_notes = to_classes(labels, labels.codes, options.literal_labels)
    check_class_count(labels.column, len(classes), len(values), limits)
    notes += [*class_notes, *_on_zeros(features, values), *_on_gaps(features, categories, values)]
    if spec.id:
        notes += on_several_labels(collection.texts[spec.id], numbered, collection.row_numbers)
    _check_size(labels.column, classes, len(values), notes, limits)
    return Dataset(
        values=values,
        labels=numbered,
        classes=classes,
        features=features,
        categories=categories,
        row_numbers=collection.row_numbers,
        groups=_groups(collection),
        possible_sources={
            name: collection.texts[name].numbered_but_gaps(spelling_key)
            for name in collection.possible_sources
        },
        possible_ids={
            name: collection.texts[name].numbered_but_gaps(tidy) for name in collection.possible_ids
        },
        label_column=labels.column,
        skipped=collection.skipped,
        notes=notes,
    )


def to_test_dataset(collection: Collection, rows: Ints, known: Sequence[str], limits: Limits) -> Dataset:
    """These rows as a version takes them. The classes are its `known` ones, then any that it lacks."""
    spec, values, labels = collection.spec, collection.values[rows], collection.labels
    for at, category in enumerate(spec.categories, len(spec.features)):
        values[:, at] = value_numbers(category.values, collection.texts[category.name])[rows]
    find = spelt_like if labels.literal else positions_among
    truth = np.array(find(known, labels.spellings), float)[labels.codes[rows]]
    unknown = np.isnan(truth)
    lacking, numbers, _ = to_classes(
        labels, labels.codes[rows[unknown]], literal=False, taxa=not labels.literal
    )
    if len(lacking) > limits.max_classes:
        check_class_count(labels.column, len(lacking), len(rows), limits)
    truth[unknown] = len(known) + numbers
    found_ids = {name: each for name, each in collection.texts.items() if name == spec.found_id}
    return Dataset(
        values=values,
        labels=truth.astype(np.intp),
        classes=[*known, *lacking],
        features=list(spec.features),
        categories=list(spec.categories),
        row_numbers=collection.row_numbers[rows],
        groups=[numbers[rows] for numbers in _groups(collection)],
        possible_ids={name: found.numbered_but_gaps(tidy)[rows] for name, found in found_ids.items()},
    )


def _groups(collection: Collection) -> list[Ints]:
    """A numbering by id and one by group. Ids that differ in letter case are not the same."""
    keys = (collection.spec.id, tidy), (collection.spec.group, spelling_key)
    return [collection.texts[name].numbered(key) for name, key in keys if name]


def _check_size(column: str, classes: list[str], rows: int, notes: list[str], limits: Limits) -> None:
    if len(classes) < 2:
        raise InvalidInput(
            f"Training needs at least two classes, but every usable row of {quote(column)} is "
            f"{quote(classes[0])}. Add another class, or name another column with label=. "
            + " ".join(notes[:2]),
            code="too_few_classes",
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
            f"Column {listing(empty, len(empty))} has no value in any usable row. Leave it out.",
            code="empty_column",
        )
    if (scale := scale_position(features)) is not None:
        del counts[names[scale]]
    if gappy := sorted(filter(counts.__getitem__, counts), key=counts.__getitem__, reverse=True):
        shown = listing((f"{counts[name]:,} in {quote(name)}" for name in gappy), len(gappy), 5)
        yield f"Gaps were filled from the rest of their rows: {shown}. missing=skip leaves such rows out."
