"""Writing a CSV that Excel opens correctly, and in which text stays text."""

import io
from codecs import BOM_UTF8
from collections.abc import Sequence

import polars as pl

from app.tables.labels import FORMULA
from app.tables.numbers import ANY_NUMBER


def write_csv(
    header: Sequence[str], columns: Sequence[pl.Series], separator: str = ",", decimal_comma: bool = False
) -> bytes:
    output = io.BytesIO()
    output.write(BOM_UTF8)  # Without it Excel reads the text as Windows-1252.
    for part in ([pl.Series([name]) for name in header], columns):
        pl.DataFrame({str(index): _guarded(cells) for index, cells in enumerate(part)}).write_csv(
            output,
            include_header=False,
            separator=separator,
            line_terminator="\r\n",
            decimal_comma=decimal_comma,
        )
    return output.getvalue()


def _guarded(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells
    is_formula = cells.str.contains(f"^{FORMULA}") & ~cells.str.contains(ANY_NUMBER)
    return pl.select(pl.when(is_formula).then("'" + cells).otherwise(cells).replace("", None)).to_series()
