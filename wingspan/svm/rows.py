"""Labelled rows in the one layout that the package uses.

Rows are sorted by class and stored a column at a time, so that a class is a slice and a pass over it
reads memory in order.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wingspan.arrays import Floats, Ints

CACHED_CELLS = 65_536  # a temporary array of this many numbers stays in the processor's cache
MAX_ORDERED_ROWS = 100_000


@dataclass(frozen=True)
class Rows:
    columns: Floats  # (columns, rows)
    counts: Ints  # (classes,) rows in each class, at least one

    @classmethod
    def sort(
        cls,
        values: Floats,
        labels: Ints,
        ties: Sequence[Ints] = (),
        keys: Callable[[Floats], Floats] = np.asarray,
    ) -> tuple[Self, Ints]:
        """The rows of `values` by class, and where each came from. `keys` gives the columns to sort by."""
        counts = np.bincount(labels)
        narrow = labels.astype(np.min_scalar_type(len(counts)))  # which numpy sorts in linear time
        if len(labels) <= MAX_ORDERED_ROWS:
            # By value too, so that the order in which rows came changes no fold. In 32 bits, so that
            # the rounding of a converted unit does not either.
            order = np.lexsort([*ties, *keys(values.T)[::-1].astype(np.float32), narrow])
        else:
            order = narrow.argsort(kind="stable")
        columns = np.empty(values.shape[::-1])
        for source, column in zip(values.T, columns, strict=True):
            source.take(order, out=column, mode="clip")  # the default mode copies twice
        return cls(columns, counts), order

    def with_columns(self, columns: Floats) -> Self:
        """The same rows, after a step has transformed them."""
        return type(self)(columns, self.counts)

    def __len__(self) -> int:
        return int(self.columns.shape[1])

    @property
    def starts(self) -> Ints:
        return np.cumsum(self.counts, dtype=np.intp) - self.counts

    @cached_property
    def labels(self) -> Ints:
        return np.arange(len(self.counts)).repeat(self.counts)

    def weights(self, class_weight: str) -> Floats:
        """The weight of one row of each class. Over all rows they sum to 1."""
        if class_weight == "balanced":
            return 1 / (len(self.counts) * self.counts)
        return np.full(len(self.counts), 1 / len(self))

    def blocks(self, width: int) -> Iterator[tuple[int, slice]]:
        """Runs of rows of one class, short enough for `width` numbers a row to stay in cache."""
        length = max(CACHED_CELLS // width, 256)
        start = 0
        for label, end in enumerate(self.counts.cumsum().tolist()):
            for first in range(start, end, length):
                yield label, slice(first, min(first + length, end))
            start = end

    def take(self, index: Ints) -> Self:
        """The rows at ascending positions `index`. A class left with no row is dropped."""
        counts = np.diff(index.searchsorted(self.counts.cumsum()), prepend=0)
        return type(self)(self.columns.take(index, axis=1), counts[counts > 0])

    def sample(self, size: int, seed: int, at_least: int = 1) -> Ints:
        """Ascending positions of about `size` rows: a like share of each class, or `at_least` of its rows."""
        quotas = np.minimum(self.counts, np.maximum(self.counts * size // len(self), at_least))
        # One row from each of `quota` equal stretches of the class, which needs no shuffle of all rows.
        random, chosen = np.random.default_rng(seed), []
        for start, count, quota in zip(self.starts, self.counts, quotas, strict=True):
            edges = np.arange(quota + 1) * count // quota
            offsets = random.random(quota) * (edges[1:] - edges[:-1])
            chosen.append(start + edges[:-1] + offsets.astype(np.intp))
        return np.concatenate(chosen)
