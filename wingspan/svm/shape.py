"""Whether a training aligns a shape, and which features make it up."""

from collections.abc import Sequence

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.errors import InvalidInput, listing, quote
from wingspan.schemas.landmarks import FEWEST_LANDMARKS, Landmarks, coordinate_pairs, find_scale
from wingspan.schemas.version import Feature
from wingspan.units import is_length


def find_landmarks(features: Sequence[Feature], shape: bool | None) -> Landmarks | None:
    """`shape` is the option."""
    names = [feature.name for feature in features]
    pairs = coordinate_pairs(names)
    if shape and len(pairs) < FEWEST_LANDMARKS:
        raise InvalidInput(
            "shape=true needs three or more pairs of features whose names differ only in an x and a y, such "
            f"as x1 and y1. There are {len(pairs)} among {listing(map(quote, names), len(names), 8)}.",
            code="bad_option",
        )
    if shape and has_depth(names):
        raise InvalidInput(
            "These landmarks have a z too, and only flat shapes can be aligned. Leave out the z columns, or "
            "align the shapes first and give shape=false.",
            code="bad_option",
        )
    if shape is False or len(pairs) < FEWEST_LANDMARKS or has_depth(names):
        return None

    first, *others = (features[at] for pair in pairs.items() for at in pair)
    if other := next((each for each in others if each.unit != first.unit), None):
        raise InvalidInput(
            f"The coordinates of a shape need one unit, but {quote(first)} and {quote(other)} differ. State "
            "the same unit for each in features=, or give shape=false if they are no landmarks.",
            code="bad_unit",
        )
    in_lengths = is_length(first.unit)
    scale = None if in_lengths else find_scale(names)
    return Landmarks(x=list(pairs), y=list(pairs.values()), scale=scale, in_lengths=in_lengths)


def has_depth(names: Sequence[str]) -> bool:
    return len(coordinate_pairs(names).keys() & coordinate_pairs(names, "z").keys()) >= FEWEST_LANDMARKS


def shapeless(landmarks: Landmarks | None, measurements: Floats) -> Ints:
    """The positions of the rows that had too few landmarks to be aligned."""
    return np.flatnonzero(np.isnan(measurements[landmarks.x]).all(axis=0) if landmarks else [])
