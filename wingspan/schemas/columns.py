"""The reply of POST /columns."""

from typing import Literal

from pydantic import Field

from wingspan.schemas.base import Schema


class Column(Schema):
    name: str
    kind: Literal["number", "text", "empty"] = Field(description="What most of its filled cells hold.")
    numeric: bool = Field(description="Whether `kind` is `number`.")
    unit: str | None
    gaps: float = Field(description="The share of rows with no value.")
    distinct: int = Field(description="How many different values it has.")
    counts_rows: bool = Field(description="It only numbers the rows, so it is no measurement.")
    looks_like_id: bool = Field(description="Its values are too many for it to be a label or a category.")
    examples: list[str]


class Row(Schema):
    row: int
    cells: list[str] = Field(description="One for each of `columns`, cut at 40 characters.")


class Columns(Schema):
    sheets: list[str]
    sheet: str | None
    header_row: int | None = Field(description="Null for JSON, Parquet and TPS.")
    rows: int
    columns: list[Column]
    features: list[str] = Field([], description="Those that a training takes unasked, as from a TPS file.")
    first_rows: list[Row]
    notes: list[str]
