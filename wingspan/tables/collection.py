"""A collection: labelled rows, with only the columns that count and their text as typed.

It is what a version keeps of its specimens, and what an addition is merged with.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from wingspan.arrays import Bools, Floats, Ints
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
    # Among the `texts`, those that training has yet to choose from.
    possible_sources: Sequence[str] = ()
    possible_ids: Sequence[str] = ()

    def only(self, kept: Bools) -> Self:
        """The other rows count as skipped."""
        if kept.all():
            return self
        return replace(
            self,
            values=self.values.T.compress(kept, axis=1).T,
            texts={name: replace(each, codes=each.codes[kept]) for name, each in self.texts.items()},
            row_numbers=self.row_numbers[kept],
            skipped=int((~kept).sum()),
        )

    def settled(self, source: str | None, found_id: str | None) -> Self:
        """With the columns that training chose, and without the other candidates."""
        spec = replace(self.spec, source=source, found_id=found_id)
        used = {spec.label, *spec.category_names, spec.id, spec.group, source, found_id}
        texts = {name: each for name, each in self.texts.items() if name in used}
        return replace(self, spec=spec, texts=texts, possible_sources=(), possible_ids=())

    @property
    def labels(self) -> Labels:
        return self.texts[str(self.spec.label)]
