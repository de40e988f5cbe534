"""A version's decision regions over two of its features, or two directions, for drawing."""

import numpy as np
from pydantic import Field

from app import svm
from app.errors import InvalidInput
from app.options import MapOptions
from app.schema import Schema
from app.svm.inputs import Filler
from app.svm.planes import Plane
from app.svm.rows import Bools, Floats, Ints, Rows
from app.version import StoredVersion

STEPS = 200
MARGIN = 0.06
ROWS_AT_ONCE = 2_000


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
    specimens: list[list[float]] = Field(description="A stratified sample of the training rows, gaps filled.")
    specimen_classes: list[int]
    specimen_cells: list[list[float | None]] = Field(
        description="As they came: features, then each category's value as a position. Null is a gap."
    )
    agreement: float | None = Field(
        description="The share of `specimens` that lie in the region of the answer that they get."
    )


@np.errstate(all="ignore")
def decision_map(version: StoredVersion, options: MapOptions) -> DecisionMap:
    model, sample, count = svm.Model.load(version), version.sample, len(version.features)
    specimens = np.array(sample.values or np.transpose(version.known_ranges()))
    cloud = model.inputs.filler or _stand_in_cloud(version, specimens)
    features, framed = _features(options, count), np.ones(len(specimens), np.bool_)
    if options.separating and count > 2 and sample.values:
        # A few mistyped rows would else take the directions, and most of the picture, for themselves.
        wild = model.familiar.excludes(specimens.T)
        framed = ~wild if np.count_nonzero(~wild) > 2 else framed
        plane, features = Plane.separating(cloud, specimens[framed], np.array(sample.classes)[framed]), []
    else:
        plane = Plane.of_features(cloud, features)
    # Where a row with a gap gets no answer, a category cannot be left open.
    held = [None if model.inputs.filler else int(shares.argmax()) for shares in model.inputs.shares]

    def answers(points: Floats) -> tuple[Ints, Bools]:
        """The class at each point, and whether it is unfamiliar."""
        values = np.ones((len(points), count))
        if features:
            values[:, features] = points
        values = plane.values(plane.coordinates(values) if features else points)
        if features:
            values[:, features] = points  # exactly, and below the floor too
        found = model.predict(np.hstack([values, np.tile(np.array(held, float), (len(points), 1))]), False)
        return found.label, np.asarray(found.unfamiliar)

    places, floors = (
        specimens[:, features] if features else plane.coordinates(specimens),
        version.transform.floor,
    )
    axes = []
    for at, feature in enumerate(features or [None, None]):
        logs = feature is not None and bool(
            floors and floors[feature] is not None and places[:, at].min() > 0
        )
        steps = np.exp(_steps(np.log(places[:, at]))) if logs else _steps(places[framed, at])
        along = {"values": steps, "weights": plane.weights[at], "moves": plane.moves[at]}
        axes.append(
            Axis(feature=feature, logarithmic=logs, **{name: v.tolist() for name, v in along.items()})
        )
    grid = np.stack(np.meshgrid(*(axis.values for axis in axes)), axis=-1).reshape(-1, len(axes))
    blocks = (answers(grid[at : at + ROWS_AT_ONCE]) for at in range(0, len(grid), ROWS_AT_ONCE))
    regions, unfamiliar = (
        np.concatenate(each).reshape(-1, STEPS).tolist() for each in zip(*blocks, strict=True)
    )

    cells = sample.cells or [[*row, *held] for row in sample.values]
    own = model.predict(np.array(cells, float), False).label if cells else None
    return DecisionMap(
        x=axes[0],
        y=axes[1] if count > 1 else None,
        origin=cloud.centre.tolist(),
        floor=cloud.stored().floor,
        categories=[
            None if at is None else each.values[at] for each, at in zip(version.categories, held, strict=True)
        ],
        medians=sample.medians,
        regions=regions,
        unfamiliar=unfamiliar,
        specimens=sample.values,
        specimen_classes=sample.classes,
        specimen_cells=cells,
        agreement=None if own is None else np.mean(own == answers(places)[0]),
    )


def _features(options: MapOptions, count: int) -> list[int]:
    x, y = options.x, options.y
    if y is None and count > 1:
        y = (x + 1) % count
    if x == y or max(x, y or 0) >= count:
        raise InvalidInput(f"x and y must be two different positions in features, from 0 to {count - 1}.")
    return [x] if y is None else [x, y]


def _stand_in_cloud(version: StoredVersion, specimens: Floats) -> Filler:
    """For a version that fills no gaps. Without its specimens, the other features stay at their medians."""
    if version.sample.values:
        return Filler.fit(Rows(specimens.T, np.array([len(specimens)])))
    count = len(version.features)
    return Filler(np.full(count, np.nan), np.array(version.sample.medians), np.ones(count), np.eye(count))


def _steps(places: Floats) -> Floats:
    margin = MARGIN * (np.ptp(places) or abs(places[0]) or 1)
    return np.linspace(places.min() - margin, places.max() + margin, STEPS)
