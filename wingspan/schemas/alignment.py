"""The options and the reply of POST /align."""

from pydantic import Field

from wingspan.schemas.base import Schema
from wingspan.schemas.options import FileOptions, VersionOptions

Point = tuple[float, float]


class AlignOptions(FileOptions, VersionOptions):
    id: str | None = Field(
        None, min_length=1, description="A column to hand back as each `id`. Default: the version's own."
    )


class AlignedWing(Schema):
    row: int = Field(description="Numbered as in errors.")
    id: str | int | float | None
    label: str
    unfamiliar: bool
    typicality: float | None
    features: list[float | None] = Field(description="Aligned, as a map's specimens are. Null is a gap.")
    landmarks: list[Point | None] = Field(description="On the consensus, whose centroid size is 1.")
    distances: list[float | None] = Field(description="Of each landmark from the mean shape of `label`.")
    mirrored: bool = Field(description="Whether `landmarks` lie as in the table only once y is negated.")
    angle: float = Field(description="The turn that they then need, in radians from x toward y.")


class Alignment(Schema):
    """Landmarks are in the order of the version's `transform.shape`. Without that, there are none."""

    rows: int = Field(description="How many got an answer.")
    wings: list[AlignedWing] = Field(description="The least typical first. A long table's are cut short.")
    means: dict[str, list[Point]] = Field(description="The mean shape of each class that `wings` names.")
