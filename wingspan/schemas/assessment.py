"""The reply of POST /evaluate."""

from pydantic import Field

from wingspan.schemas.base import Schema, omitted_if_none
from wingspan.schemas.catch import SHIFT, Shift
from wingspan.schemas.version import Figures


class VersionFigures(Figures):
    version: int
    mean_confidence: float | None = Field(description="Of the labels given. Null with no probabilities.")


class Comparison(Schema):
    better: int | None = Field(description="A version's number, only if `interval` excludes zero.")
    difference: float = Field(description="The second version's accuracy less the first's.")
    interval: list[float]


class Assessment(Schema):
    model: str
    rows: int = Field(description="Rows that were judged.")
    seen: int = Field(description="Rows left out because one of the versions was trained on them.")
    unknown_classes: dict[str, int] = Field(description="Rows by class, where a version lacks the class.")
    versions: list[VersionFigures]
    comparison: Comparison | None = Field(description="Only for two versions.")
    shift: Shift | None = omitted_if_none(SHIFT)
    notes: list[str]
