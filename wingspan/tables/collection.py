"""A collection: labelled rows, with only the columns that count and their text as typed.

It is what a version keeps of its specimens, and what an addition is merged with.
"""

from dataclasses import dataclass, field

from wingspan.arrays import Floats, Ints
from wingspan.tables.cleaning.labels import Labels
from wingspan.tables.spec import ColumnSpec

FIRST_ROW = 2  # of a version's specimens as a CSV, below its header


@dataclass
class Collection:
    spec: ColumnSpec
    values: Floats  # A column for each feature, with NaN for a gap, then an unset one for each category.
    texts: dict[str, Labels]  # By the names in `spec`.
    row_numbers: Ints
    skipped: int = 0
    notes: list[str] = field(default_factory=list)
    withdrawn: set[str] = field(default_factory=set)  # The ids of rows with no label.

    @property
    def labels(self) -> Labels:
        return self.texts[str(self.spec.label)]
