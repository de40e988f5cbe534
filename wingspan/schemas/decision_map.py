"""The reply of GET /models/{name}/versions/{version}/map."""

from pydantic import Field

from wingspan.schemas.base import Schema


class Axis(Schema):
    feature: int | None = Field(description="A position in the version's `features`. Null for a direction.")
    logarithmic: bool
    values: list[float]
    weights: list[float] = Field(description="A row's coordinate is weights · (z − origin).")
    moves: list[float] = Field(description="What a unit of the coordinate adds to a point's z.")


class DecisionMap(Schema):
    """Classes are positions in the version's `classes`. z is a feature or, if it has a `floor`, its log."""

    x: Axis
    y: Axis | None = Field(description="Null for a model of one feature.")
    origin: list[float] = Field(description="The z at which both coordinates are 0.")
    floor: list[float | None] = Field(description="A feature is raised to this before its log is taken.")
    categories: list[str | None] = Field(description="What each is held at. Null is a gap.")
    medians: list[float] = Field(description="Of the features.")
    regions: list[list[int]] = Field(description="A row for each value of y, a column for each of x.")
    unfamiliar: list[list[bool]]
    borne_out: list[list[bool]] | None = Field(
        description="Where most of the nearby `specimens` get the region's answer. Null if there are none, "
        "or if the axes are all that the model takes."
    )
    specimens: list[list[float]] = Field(description="A stratified sample of the training rows, gaps filled.")
    specimen_classes: list[int]
    specimen_cells: list[list[float | None]] = Field(
        description="Features, then each category's value as a position. Null is a gap. A shape is aligned."
    )
    agreement: float | None = Field(
        description="The share of `specimens` that lie in the region of the answer that they get."
    )
