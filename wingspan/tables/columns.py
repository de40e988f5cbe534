"""A column of typed cells. A cell that arrives as a number stays that number, and only text is parsed."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import time
from decimal import Decimal
from functools import cached_property
from itertools import count
from types import NoneType
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from wingspan.arrays import Bools, Floats, Ints

NUMBER_TYPES = {float, int, Decimal}  # Exact types, since a bool is an int too.
_MOST_DIGITS = 100  # of a decimal that is spelt out
_MOST_MEANT_PLACES = 8  # Beyond this, a decimal's last zeros are only its database's padding.
_is_plain_number = re.compile(r" *[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)? *").fullmatch


class Column(Protocol):
    """Work on a whole column at once. The rules look one by one only at the cells that stand out."""

    def floats(self, decimal_mark: str = ".") -> Floats:
        """A new array of the cells that are numbers. Text may count if it is a plain one; the rest is NaN."""

    def matching(self, pattern: str) -> Bools:
        """Which cells are text in which the regular expression is found."""

    def blank(self) -> Bools: ...

    def texts(self) -> Iterable[str | None]:
        """Every cell as a person would see it."""

    def distinct(self) -> tuple[Sequence[str], Ints]:
        """The different cells as text ("" if empty), and which of them each row holds."""

    def take(self, rows: slice | Ints) -> Self: ...

    def without(self, pattern: str) -> Self:
        """With what the regular expression finds taken out of each text."""


class ListColumn:
    """Cells as Python objects."""

    def __init__(self, cells: Sequence[Any]) -> None:
        self.cells = cells

    @classmethod
    def of(cls, texts: Sequence[str], which: Ints) -> Self:
        """The reverse of `distinct`."""
        return cls(np.array(texts, object)[which].tolist())

    @cached_property
    def _types(self) -> set[type]:
        """Most columns hold one type, and are spared a look at each cell."""
        return set(map(type, self.cells))

    def floats(self, decimal_mark: str = ".") -> Floats:
        cells = self.cells
        if self._types == {str}:
            texts = cells if decimal_mark == "." else [cell.replace(",", ".", 1) for cell in cells]
            cells = [float(text) if _is_plain_number(text) else None for text in texts]
        elif not self._types <= NUMBER_TYPES | {NoneType}:
            cells = [cell if type(cell) in NUMBER_TYPES else None for cell in cells]
        return np.array(cells, np.float64)

    def matching(self, pattern: str) -> Bools:
        if str not in self._types:
            return np.zeros(len(self.cells), np.bool_)
        search = re.compile(pattern).search
        return np.array([type(cell) is str and bool(search(cell)) for cell in self.cells], np.bool_)

    def blank(self) -> Bools:
        if self._types.isdisjoint({str, NoneType}):
            return np.zeros(len(self.cells), np.bool_)
        return np.array(
            [cell is None or (type(cell) is str and not cell.strip()) for cell in self.cells], bool
        )

    def texts(self) -> Sequence[str]:
        if self._types == {str}:
            return self.cells
        if self._types == {NoneType}:
            return [""] * len(self.cells)
        return [cell if type(cell) is str else _as_text(cell) for cell in self.cells]

    def distinct(self) -> tuple[Sequence[str], Ints]:
        texts, codes = self.texts(), defaultdict[str, int](count().__next__)
        which = np.fromiter(map(codes.__getitem__, texts), np.intp, len(texts))
        return list(codes), which

    def take(self, rows: slice | Ints) -> Self:
        cells = self.cells
        return type(self)(cells[rows] if isinstance(rows, slice) else [cells[row] for row in rows.tolist()])

    def without(self, pattern: str) -> Self:
        remove = re.compile(pattern).sub
        return type(self)([remove("", cell) if type(cell) is str else cell for cell in self.cells])


class ArrayColumn:
    """Numbers that numpy holds. NaN is an empty cell."""

    def __init__(self, cells: NDArray[Any]) -> None:
        self.cells = cells

    def floats(self, decimal_mark: str = ".") -> Floats:
        return self.cells.astype(np.float64)

    def matching(self, pattern: str) -> Bools:
        return np.zeros(len(self.cells), np.bool_)

    def blank(self) -> Bools:
        return np.asarray(np.isnan(self.cells))

    def texts(self) -> Sequence[str]:
        return ["" if math.isnan(cell) else str(cell) for cell in self.cells.tolist()]

    def distinct(self) -> tuple[Sequence[str], Ints]:
        values, which = np.unique(self.cells, return_inverse=True)
        return type(self)(values).texts(), which

    def take(self, rows: slice | Ints) -> Self:
        return type(self)(self.cells[rows])

    def without(self, pattern: str) -> Self:
        return self


def literally(text: str) -> str:
    """A pattern for this very text, which both Python and polars understand."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def texts_at(column: Column, rows: slice | Ints) -> list[str]:
    return [text or "" for text in column.take(rows).texts()]


def _as_text(cell: object) -> str:
    match cell:
        case None:
            return ""
        case float():
            return repr(float(cell)).removesuffix(".0")  # numpy's own repr names its type
        case Decimal() if abs(cell.adjusted()) < _MOST_DIGITS:
            whole, _, places = f"{cell:f}".partition(".")
            places = places.rstrip("0") if len(places) > _MOST_MEANT_PLACES else places
            return f"{whole}.{places}".removesuffix(".")
        case bool() | list() | dict():
            return json.dumps(cell, ensure_ascii=False, default=str)
        case time(second=0, microsecond=0):
            return cell.isoformat("minutes")
        case bytes():
            return cell.decode(errors="backslashreplace")
    return str(cell)
