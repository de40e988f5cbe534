"""A version's decision regions over two of its features, for drawing."""

from typing import Any

import numpy as np

from app import svm
from app.errors import InvalidInput

STEPS = 200
MARGIN = 0.06


def decision_map(document: dict[str, Any], x: int, y: int | None) -> dict[str, Any]:
    count = len(document["features"])
    if y is None and count > 1:
        y = (x + 1) % count
    if x == y or max(x, y or 0) >= count:
        raise InvalidInput(f"x and y must be two different positions in features, from 0 to {count - 1}.")

    sample = document["sample"]
    specimens = np.array(sample["values"])
    logs = document["options"]["basis"].startswith("log")
    across = _axis(specimens, x, logs)
    up = None if y is None else _axis(specimens, y, logs)

    model = svm.Model.from_dict(document)
    line = np.tile(sample["medians"], (STEPS, 1))
    line[:, x] = across["values"]
    regions, unfamiliar = [], []
    for height in up["values"] if up else [None]:
        if up:
            line[:, y] = height
        prediction = model.predict(line)
        regions.append(prediction.labels.tolist())
        unfamiliar.append(prediction.unfamiliar.tolist())
    return {
        "x": across,
        "y": up,
        "medians": sample["medians"],
        "regions": regions,
        "unfamiliar": unfamiliar,
        "specimens": sample["values"],
        "specimen_classes": sample["classes"],
    }


def _axis(specimens: np.ndarray, feature: int, logs: bool) -> dict[str, Any]:
    column = specimens[:, feature]
    logarithmic = logs and bool(column.min() > 0)
    if logarithmic:
        column = np.log(column)
    margin = MARGIN * (np.ptp(column) or abs(column[0]) or 1)
    values = np.linspace(column.min() - margin, column.max() + margin, STEPS)
    return {
        "feature": feature,
        "logarithmic": logarithmic,
        "values": (np.exp(values) if logarithmic else values).tolist(),
    }
