"""What is said of a whole catch: its shift, and the reply of POST /count."""

import warnings
from typing import Literal

from pydantic import Field

from wingspan.errors import ShiftWarning
from wingspan.schemas.base import Schema, omitted_if_none

Cause = Literal["unit", "swap", "bias", "other"]
SHIFT = "Only where the rows were not measured as the training rows were."


class ShiftedColumn(Schema):
    name: str
    ratio: float | None = Field(description="Of its values to training's. Null where those lie around 0.")


class Shift(Schema):
    detail: str = Field(description="A sentence that names the columns, the factor and the likely cause.")
    cause: Cause = Field(description="The likeliest. A `bias` is a factor of under 1.5.")
    columns: list[ShiftedColumn]


class ClassCount(Schema):
    label: str
    count: float = Field(description="The estimate. Over all classes it sums to `rows` less `unfamiliar`.")
    interval: list[int] = Field(description="It holds the true count nine times in ten.")
    named: int = Field(description="How many familiar rows get this label.")


class Counted(Schema):
    rows: int = Field(description="Those that got an answer.")
    unfamiliar: int = Field(description="Rows that are unlike any trained on, and count for no class.")
    classes: list[ClassCount]


class Group(Counted):
    value: str | None = Field(description="Of the column `by`. Null for the rows that have none.")


class Count(Counted):
    model: str
    version: int
    by: str | None = omitted_if_none("The column whose values are the `groups`.")
    groups: list[Group] | None = omitted_if_none(
        "In the table's order if it is sorted by them, else ascending."
    )
    shift: Shift | None = omitted_if_none(SHIFT)
    notes: list[str]


def warn_of(shift: Shift | None) -> None:
    """At the line that called the public method that calls this."""
    if shift:
        warnings.warn(shift.detail, ShiftWarning, stacklevel=3)
