"""A column of typed cells. A cell that arrives as a number stays that number, and only text is parsed."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import time
from decimal import Decimal
from math import nan
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]
Mask = NDArray[np.bool_]

NUMBER_TYPES = {float, int, Decimal}  # Exact types, since a bool is an int too.


class Column(Protocol):
    """Work on a whole column at once. The rules look one by one only at the cells that stand out."""

    def floats(self, decimal_mark: str = ".") -> Floats:
        """A new array of the cells that are numbers. Text may count if it is a plain one; the rest is NaN."""

    def matching(self, pattern: str) -> Mask:
        """Which cells are text in which the regular expression is found."""

    def blank(self) -> Mask: ...

    def texts(self) -> Iterable[str | None]:
        """Every cell as a person would see it."""

    def distinct(self) -> tuple[Sequence[str], Integers]:
        """The different cells as text ("" if empty), and which of them each row holds."""

    def take(self, rows: slice | Integers) -> Self: ...

    def without(self, pattern: str) -> Self:
        """With what the regular expression finds taken out of each text."""


class ListColumn:
    """Cells as Python objects."""

    def __init__(self, cells: Sequence[Any]) -> None:
        self.cells = cells

    def floats(self, decimal_mark: str = ".") -> Floats:
        return np.array([cell if type(cell) in NUMBER_TYPES else nan for cell in self.cells], np.float64)

    def matching(self, pattern: str) -> Mask:
        search = re.compile(pattern).search
        return np.array([type(cell) is str and bool(search(cell)) for cell in self.cells], np.bool_)

    def blank(self) -> Mask:
        return np.array(
            [cell is None or (type(cell) is str and not cell.strip()) for cell in self.cells], bool
        )

    def texts(self) -> list[str]:
        return [cell if type(cell) is str else _as_text(cell) for cell in self.cells]

    def distinct(self) -> tuple[Sequence[str], Integers]:
        codes: dict[str, int] = {}
        which = np.array([codes.setdefault(text, len(codes)) for text in self.texts()], np.intp)
        return list(codes), which

    def take(self, rows: slice | Integers) -> Self:
        cells = self.cells
        return type(self)(cells[rows] if isinstance(rows, slice) else [cells[row] for row in rows.tolist()])

    def without(self, pattern: str) -> Self:
        remove = re.compile(pattern).sub
        return type(self)([remove("", cell) if type(cell) is str else cell for cell in self.cells])


def literally(text: str) -> str:
    """A pattern for this very text, which both Python and polars understand."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def texts_at(column: Column, rows: slice | Integers) -> list[str]:
    return [text or "" for text in column.take(rows).texts()]


def _as_text(cell: object) -> str:
    match cell:
        case None:
            return ""
        case float():
            return repr(cell).removesuffix(".0")
        case bool() | list() | dict():
            return json.dumps(cell, ensure_ascii=False, default=str)
        case time(second=0, microsecond=0):
            return cell.isoformat("minutes")
        case bytes():
            return cell.decode(errors="backslashreplace")
    return str(cell)
