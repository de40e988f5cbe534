"""A collection: labelled rows, with only the columns that count and their text as typed.

It is what a version keeps of its specimens, and what an addition is merged with.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.errors import listing, quote
from wingspan.schemas.version import Category
from wingspan.tables.cleaning.classes import positions_among, spelt_like
from wingspan.tables.cleaning.labels import Labels, tidy
from wingspan.tables.cleaning.names import header_key
from wingspan.tables.precision import Precision, precision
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
    # Among the `texts`, those that training has yet to choose from.
    possible_sources: Sequence[str] = ()
    possible_ids: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.values)

    def only(self, kept: Bools) -> Self:
        """The other rows count as skipped."""
        return self if kept.all() else replace(self.take(np.flatnonzero(kept)), skipped=int((~kept).sum()))

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            values=self.values.T.take(rows, axis=1).T,
            texts={name: replace(each, codes=each.codes[rows]) for name, each in self.texts.items()},
            row_numbers=self.row_numbers[rows],
        )

    def spelt_as(self, classes: Sequence[str], categories: Sequence[Category]) -> Self:
        """With a version's own spelling of each class and value that it knows."""
        known = {header_key(category.name): category.values for category in categories}
        texts, notes = dict(self.texts), list(self.notes)
        for name in (str(self.spec.label), *self.spec.category_names):
            column, is_label = texts[name], name == self.spec.label
            if column.literal:
                continue
            values = classes if is_label else known.get(header_key(name), [])
            positions = (positions_among if is_label else spelt_like)(values, column.spellings)
            pairs = zip(column.spellings, positions, strict=True)
            texts[name] = replace(
                column, spellings=[text if at is None else values[at] for text, at in pairs]
            )
            notes += _on_respelt(column.spellings, texts[name].spellings)
        return replace(self, texts=texts, notes=notes)

    def settled(self, source: str | None, found_id: str | None) -> Self:
        """With the columns that training chose, and without the other candidates."""
        spec = replace(self.spec, source=source, found_id=found_id)
        used = {spec.label, *spec.category_names, spec.id, spec.group, source, found_id}
        texts = {name: each for name, each in self.texts.items() if name in used}
        return replace(self, spec=spec, texts=texts, possible_sources=(), possible_ids=())

    @property
    def labels(self) -> Labels:
        return self.texts[str(self.spec.label)]

    @property
    def measurements(self) -> Floats:
        """(rows, features)."""
        return self.values[:, : len(self.spec.features)]

    @cached_property
    def precisions(self) -> list[Precision]:
        """Of each feature."""
        return list(map(precision, self.measurements.T))

    @property
    def is_measured(self) -> Bools:
        return np.asarray(~np.logical_and.reduce(np.isnan(self.measurements.T)))


def _on_respelt(typed: Sequence[str], spelt: Sequence[str]) -> Iterator[str]:
    changed = ((tidy(old), tidy(new)) for old, new in zip(typed, spelt, strict=True) if old != new)
    pairs = [pair for pair in changed if pair[0] != pair[1]]
    if pairs:
        shown = listing((" as ".join(map(quote, pair)) for pair in pairs), len(pairs), 5)
        yield f"The model keeps its own spellings, and read {shown}."
