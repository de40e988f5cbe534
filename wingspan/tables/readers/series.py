"""A column that polars holds, for formats that may have millions of rows."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl

from wingspan.arrays import Bools, Floats, Ints


class SeriesColumn:
    """All text, or all numbers."""

    def __init__(self, cells: pl.Series) -> None:
        self.cells, self._is_text = cells, cells.dtype == pl.String

    def floats(self, decimal_mark: str = ".") -> Floats:
        cells = self.cells
        if cells.dtype == pl.Float32:  # By its shortest text, so that its 0.1 is the 0.1 of a CSV.
            cells = cells.cast(pl.String)
        elif self._is_text and decimal_mark == ",":
            cells = cells.str.replace(",", ".", literal=True)
        numbers = cells.cast(pl.Float64, strict=False)
        values = numbers.to_numpy(writable=True)
        if numbers.null_count() > cells.null_count() and cells.str.contains(" ", literal=True).any():
            failed = np.flatnonzero(np.isnan(values))
            values[failed] = cells.gather(failed).str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
        return values

    def matching(self, pattern: str) -> Bools:
        if not self._is_text:
            return np.zeros(len(self.cells), np.bool_)
        found = self.cells.str.contains(pattern)
        return (found.fill_null(False) if found.has_nulls() else found).to_numpy(writable=True)

    def blank(self) -> Bools:
        if self._is_text and self.cells.null_count() < len(self.cells):
            return ~self.matching(r"\S")
        return self.cells.is_null().to_numpy(writable=True)

    def texts(self) -> pl.Series:
        return self.cells if self._is_text else self.cells.cast(pl.String)

    def distinct(self) -> tuple[Sequence[str], Ints]:
        categories = pl.Categories.random()
        texts = self.texts()
        which = (texts.fill_null("") if texts.has_nulls() else texts).cast(pl.Categorical(categories))
        return categories.to_series().to_list(), which.to_physical().to_numpy()

    def take(self, rows: slice | Ints) -> Self:
        return type(self)(self.cells[rows] if isinstance(rows, slice) else self.cells.gather(rows))

    def without(self, pattern: str) -> Self:
        return type(self)(self.cells.str.replace(pattern, "")) if self._is_text else self
