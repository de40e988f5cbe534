"""Labelled specimens as numbers: what `tables` makes of a file, and what `svm` trains on."""

from collections.abc import Sequence
from dataclasses import dataclass

from wingspan.arrays import Floats, Ints
from wingspan.schemas.version import Category, Feature


@dataclass(frozen=True)
class Dataset:
    values: Floats  # (rows, columns): the features, then each category's value as a position. A gap is NaN.
    labels: Ints  # (rows,) positions in `classes`
    classes: list[str]
    features: list[Feature]
    categories: list[Category]
    row_numbers: Ints  # (rows,) as the person sees them
    groups: Sequence[Ints] = ()  # each numbers the rows, as by id. Rows of one number are held out together.
    label_column: str = "label"
    skipped: int = 0  # rows of the file that were left out
    notes: Sequence[str] = ()  # on how the file was read

    @property
    def category_sizes(self) -> list[int]:
        return [len(category.values) for category in self.categories]
