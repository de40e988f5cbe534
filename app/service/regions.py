"""A version's decision regions over two of its features, for drawing."""

import numpy as np
from pydantic import Field

from app import svm
from app.errors import InvalidInput
from app.schema import Schema
from app.version import StoredVersion

STEPS = 200
MARGIN = 0.06


class Axis(Schema):
    feature: int = Field(description="A position in the version's `features`.")
    logarithmic: bool
    values: list[float]


class DecisionMap(Schema):
    """Classes are given as positions in the version's `classes`."""

    x: Axis
    y: Axis | None = Field(description="Null for a model of one feature.")
    medians: list[float] = Field(
        description="Features on neither axis are held at these, and categories at their commonest."
    )
    regions: list[list[int]] = Field(description="A row for each value of y, a column for each of x.")
    unfamiliar: list[list[bool]]
    specimens: list[list[float]] = Field(description="A stratified sample of the training rows.")
    specimen_classes: list[int]


def decision_map(version: StoredVersion, x: int, y: int | None) -> DecisionMap:
    count = len(version.features)
    if y is None and count > 1:
        y = (x + 1) % count
    if x == y or max(x, y or 0) >= count:
        raise InvalidInput(f"x and y must be two different positions in features, from 0 to {count - 1}.")

    sample = version.sample
    specimens = np.array(sample.values or np.transpose(version.known_ranges()))
    floors = version.transform.floor or [None] * count
    across = _axis(specimens, x, floors[x] is not None)
    up = None if y is None else _axis(specimens, y, floors[y] is not None)

    model = svm.Model.load(version)
    commonest = [shares.argmax() for shares in model.inputs.shares]
    line = np.tile([*sample.medians, *commonest], (STEPS, 1))
    line[:, x] = across.values
    regions, unfamiliar = [], []
    for height in up.values if up else [None]:
        if up:
            line[:, y] = height
        prediction = model.predict(line)
        regions.append(prediction.label.tolist())
        unfamiliar.append(np.asarray(prediction.unfamiliar).tolist())
    return DecisionMap(
        x=across,
        y=up,
        medians=sample.medians,
        regions=regions,
        unfamiliar=unfamiliar,
        specimens=sample.values,
        specimen_classes=sample.classes,
    )


def _axis(specimens: np.ndarray, feature: int, logs: bool) -> Axis:
    column = specimens[:, feature]
    logarithmic = logs and bool(column.min() > 0)
    if logarithmic:
        column = np.log(column)
    margin = MARGIN * (np.ptp(column) or abs(column[0]) or 1)
    values = np.linspace(column.min() - margin, column.max() + margin, STEPS)
    values = np.exp(values) if logarithmic else values
    return Axis(feature=feature, logarithmic=logarithmic, values=values.tolist())
