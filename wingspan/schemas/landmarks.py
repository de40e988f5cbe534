"""Which of a model's features are the coordinates of landmarks, going by their names."""

from collections.abc import Sequence

from pydantic import Field, NonNegativeInt

from wingspan.schemas.base import Schema

FEWEST_LANDMARKS = 3  # any two points have the same shape
SCALE = "SCALE"  # the length of one unit of the coordinates, as a TPS file gives it


class Landmarks(Schema):
    """Positions are in the version's `features`."""

    x: list[NonNegativeInt] = Field(description="The position of each landmark's x.")
    y: list[NonNegativeInt] = Field(description="And of its y.")
    scale: NonNegativeInt | None = Field(description="Of `SCALE`, whose place the centroid size takes.")
    in_lengths: bool = Field(description="If so, the centroid size follows the last feature.")


def coordinate_pairs(names: Sequence[str], other_axis: str = "y") -> dict[int, int]:
    """The position of each x, with that of its y: two names that differ in that one letter alone."""
    keys = [name.casefold() for name in names]
    free, pairs = {key: at for at, key in enumerate(keys)}, {}
    for key in keys:
        partners = (key[:at] + other_axis + key[at + 1 :] for at, letter in enumerate(key) if letter == "x")
        if key in free and (partner := next(filter(free.__contains__, partners), None)):
            pairs[free.pop(key)] = free.pop(partner)
    return pairs


def find_scale(names: Sequence[str]) -> int | None:
    return next((at for at, name in enumerate(names) if name.upper() == SCALE), None)
