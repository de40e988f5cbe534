"""Which rows are one specimen, or of one group, and so must stay on one side of every split."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.dataset import Dataset
from wingspan.svm.grouping.repeats import find_id, find_repeats
from wingspan.svm.pipeline import Pipeline
from wingspan.svm.rows import Rows

MAX_SEARCHED_ROWS = 30_000  # among more, few rows of the sample for choosing meet their repeats in it
BEYOND_CHANCE = 1.5


class Grouping(NamedTuple):
    groups: Ints  # for each row, the first row of its group
    copies: int  # rows that are the same as an earlier one
    repeats: int | None  # how often specimens seem to have been measured: 0 if it varies, None if once
    found_id: str | None  # an unused column that names the specimens


def find_groups(
    rows: Rows, features: int, declared: Sequence[Ints], possible_ids: Mapping[str, Ints]
) -> Grouping:
    """`rows` hold the pipeline's measurements. The numberings are as a `Dataset`'s."""
    numberings = [np.arange(len(rows)), *declared]
    copies = 0
    if (first := first_copies(rows.columns, rows.labels)) is not None:
        copies = int(np.count_nonzero(first != np.arange(len(rows))))
        numberings.append(first)
    repeats = found_id = None
    if possible_ids and (found := find_id(rows, features, possible_ids)):
        found_id = found[0]
        numberings.append(found[1])
    if len(rows) <= MAX_SEARCHED_ROWS:
        # One row for each set of values, since coarse ones coincide in rows that differ in a category too.
        distinct = distinct_rows(np.vstack([rows.labels, rows.columns[:features]]))
        # Uneven sets may as well be small clusters, so whoever names the specimens has the last word on them.
        if close := find_repeats(rows.take(distinct), features, may_be_uneven=not declared):
            sets = np.arange(len(rows))
            sets[distinct], repeats = distinct[close[0]], close[1]
            numberings.append(sets)
    return Grouping(joined(numberings), copies, repeats, found_id)


@np.errstate(all="ignore")
def groups_of(dataset: Dataset, pipeline: Pipeline) -> Ints:
    """Of rows that a model is tested on, as a training would find them."""
    if len(dataset.labels) > MAX_SEARCHED_ROWS:  # so many that only what is declared can matter
        return joined([np.arange(len(dataset.labels)), *dataset.groups])
    rows, order = Rows.sort(dataset.values, np.unique(dataset.labels, return_inverse=True)[1])
    measurements = rows.with_columns(pipeline.measurements(rows.columns))
    declared = [numbers[order] for numbers in dataset.groups]
    ids = {name: numbers[order] for name, numbers in dataset.possible_ids.items()}
    found = find_groups(measurements, len(measurements.columns) - pipeline.categories, declared, ids)
    return order[found.groups][np.argsort(order)]


def first_copies(columns: Floats, labels: Ints) -> Ints | None:
    """For each row, the first of which it is a copy. None if coarse measurements would coincide as often."""
    first = first_alike(np.vstack([labels, columns]))
    copies = np.count_nonzero(first != np.arange(len(labels)))
    return first if copies and copies > BEYOND_CHANCE * _copies_by_chance(columns, labels) else None


def first_alike(columns: Floats) -> Ints:
    """For each row, the first that has the very same values and gaps."""
    cells = np.ascontiguousarray(np.nan_to_num(columns.T, nan=np.inf) + 0.0)  # −0 is 0
    whole_rows = cells.view(np.dtype((np.void, cells.shape[1] * cells.itemsize))).ravel()
    _, first, which = np.unique(whole_rows, return_index=True, return_inverse=True)
    return first[which]


def distinct_rows(columns: Floats) -> Ints:
    """The position of the first row with each set of values and gaps."""
    return np.flatnonzero(first_alike(columns) == np.arange(columns.shape[1]))


def _copies_by_chance(columns: Floats, labels: Ints) -> int:
    """How many there are once each column is shuffled within its class."""
    random = np.random.default_rng(0)
    shuffled = [column[np.argsort(labels + random.random(len(labels)))] for column in columns]
    return len(labels) - len(distinct_rows(np.vstack([np.sort(labels), *shuffled])))


def joined(numberings: Sequence[Ints]) -> Ints:
    """Rows that share a number in any of them, directly or through others, get one."""
    groups = np.arange(len(numberings[0]))
    while True:
        before = groups.copy()
        for numbers in numberings:
            least = np.full(numbers.max() + 1, len(groups))
            np.minimum.at(least, numbers, groups)
            groups = least[numbers]
        groups = groups[groups]
        if np.array_equal(before, groups):
            return groups
