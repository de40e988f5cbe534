"""A column that polars holds, for formats that may have millions of rows."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl

from app.tables.cells import Floats, Integers, Mask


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

    def matching(self, pattern: str) -> Mask:
        if not self._is_text:
            return np.zeros(len(self.cells), np.bool_)
        return self.cells.str.contains(pattern).fill_null(False).to_numpy(writable=True)

    def blank(self) -> Mask:
        cells = self.texts()
        # Most cells start with a visible letter, which is far quicker to see than stripping them.
        blank = (~cells.is_between(pl.lit("!"), pl.lit("~"))).fill_null(True).to_numpy(writable=True)
        blank[blank] = (cells.filter(blank).str.strip_chars().fill_null("") == "").to_numpy()
        return blank

    def texts(self) -> pl.Series:
        return self.cells if self._is_text else self.cells.cast(pl.String)

    def distinct(self) -> tuple[Sequence[str], Integers]:
        categories = pl.Categories.random()
        which = self.texts().fill_null("").cast(pl.Categorical(categories))
        return categories.to_series().to_list(), which.to_physical().to_numpy()

    def take(self, rows: slice | Integers) -> Self:
        return type(self)(self.cells[rows] if isinstance(rows, slice) else self.cells.gather(rows))

    def without(self, pattern: str) -> Self:
        return type(self)(self.cells.str.replace(pattern, "")) if self._is_text else self
