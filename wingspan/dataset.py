"""Labelled specimens as numbers: what `tables` makes of a file, and what `svm` trains on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from wingspan.arrays import Floats, Ints
from wingspan.schemas.version import Category, Feature

NO_VALUE = -1


@dataclass(frozen=True)
class Dataset:
    values: Floats  # (rows, columns): the features, then each category's value as a position. A gap is NaN.
    labels: Ints  # (rows,) positions in `classes`
    classes: list[str]
    features: list[Feature]
    categories: list[Category]
    row_numbers: Ints  # (rows,) as the person sees them
    groups: Sequence[Ints] = ()  # each numbers the rows, as by id. Rows of one number are held out together.
    # By name, text columns that a training may find a use for, as numberings. A gap is NO_VALUE.
    possible_sources: Mapping[str, Ints] = field(default_factory=dict)
    possible_ids: Mapping[str, Ints] = field(default_factory=dict)
    label_column: str = "label"
    skipped: int = 0  # rows of the file that were left out
    notes: Sequence[str] = ()  # on how the file was read

    @property
    def category_sizes(self) -> list[int]:
        return [len(category.values) for category in self.categories]
