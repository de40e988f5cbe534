"""Writing a CSV that Excel opens correctly, and in which text stays text.

A column is an array of floats, in which NaN is an empty cell, or a list, in which None is.
"""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import orjson

from wingspan.tables.cleaning.labels import FORMULA
from wingspan.tables.cleaning.names import name_key
from wingspan.tables.cleaning.numbers import ANY_NUMBER

_needs_guard = re.compile(f"(?={FORMULA})(?!{ANY_NUMBER})").match
_NOT_TEXT = {None: "", True: "true", False: "false"}


def csv_header(names: Sequence[str], separator: str = ",") -> bytes:
    """With the mark without which Excel reads the text as Windows-1252."""
    return BOM_UTF8 + few_rows([[name] for name in names], separator)


def few_rows(columns: Sequence[Any], separator: str = ",", decimal_comma: bool = False) -> bytes:
    def texts(cells: Any) -> list[str]:
        if isinstance(cells, np.ndarray):
            numbers = orjson.dumps(cells.tolist()).decode()[1:-1].replace("null", "").replace(",", " ")
            return (numbers.replace(".", ",") if decimal_comma else numbers).split(" ")
        plain: Iterable[Any] = map(_NOT_TEXT.get, cells, cells)
        return [f"'{text}" if _needs_guard(text) else text for text in plain]

    output = io.StringIO()
    csv.writer(output, delimiter=separator).writerows(zip(*map(texts, columns), strict=True))
    return output.getvalue().encode()


def many_rows(columns: Sequence[Any], separator: str = ",", decimal_comma: bool = False) -> bytes:
    """The same bytes, from polars: several times as quick for each cell, and slow to start."""
    import polars as pl

    frame = pl.DataFrame({str(at): pl.Series(cells, nan_to_null=True) for at, cells in enumerate(columns)})
    text, output = pl.col(pl.String), io.BytesIO()
    is_formula = text.str.contains(f"^{FORMULA}") & ~text.str.contains(ANY_NUMBER)
    guarded = pl.when(is_formula).then("'" + text).when(text != "").then(text)  # "" would get quotes
    frame.with_columns(guarded.name.keep()).write_csv(
        output, include_header=False, separator=separator, line_terminator="\r\n", decimal_comma=decimal_comma
    )
    return output.getvalue()


def free_names(added: list[str], header: list[str]) -> list[str]:
    """Names for the added columns that cannot be taken for the caller's own."""
    own = set(map(name_key, header))
    taken = own | set(map(name_key, added))
    names = []
    for name in added:
        if name_key(name) in own:
            while name_key(name) in taken:
                name = f"predicted_{name}"
            taken.add(name_key(name))
        names.append(name)
    return names
