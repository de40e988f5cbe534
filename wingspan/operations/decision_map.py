"""A version's decision regions over two of its features, or two directions, for drawing.

The wings of a shape are drawn as they lie once aligned, so any point can be sent back as a specimen.
"""

from dataclasses import dataclass

import numpy as np

from wingspan import svm
from wingspan.arrays import Bools, Floats, Ints
from wingspan.errors import InvalidInput
from wingspan.schemas.decision_map import Axis, DecisionMap
from wingspan.schemas.options import MapOptions
from wingspan.schemas.version import PlottedRows, StoredVersion
from wingspan.svm.inspection.projection import Projection
from wingspan.svm.preprocessing.imputation import Imputer
from wingspan.svm.preprocessing.one_hot import OneHotEncoder
from wingspan.svm.preprocessing.scaling import LogScaler, as_list

STEPS = 200
MARGIN = 0.06
REACH = 4  # in steps: the standard deviation of the kernel by which a dot speaks for the cells around it
ROWS_AT_ONCE = 2_000
LABELS_ALONE = svm.Asked(probabilities=False, coverage=None, novelty=False)


@dataclass(frozen=True)
class _View:
    """What the axes are. A point is a value of each: of its feature, or along its direction."""

    projection: Projection
    features: list[int]  # empty for directions
    framed: Floats  # the specimens that the axes must span

    def points(self, values: Floats) -> Floats:
        return values[:, self.features] if self.features else self.projection.coordinates(values)

    def values(self, points: Floats) -> Floats:
        """The features of the likeliest specimens at these points."""
        if not self.features:
            return self.projection.values(points)
        known = np.ones((len(points), self.framed.shape[1]))
        known[:, self.features] = points
        values = self.projection.values(self.projection.coordinates(known))
        values[:, self.features] = points  # exactly, and below the floor too
        return values


@np.errstate(all="ignore")
def decision_map(version: StoredVersion, options: MapOptions) -> DecisionMap:
    model, sample = svm.Classifier.load(version), version.sample
    specimens = np.array(sample.values) if sample.values else _corners(version, model)
    view = _view(model, sample, specimens, options)
    held = _held_categories(model)

    axes = [_axis(view, at, version) for at in range(len(view.projection.weights))]
    grid = np.stack(np.meshgrid(*(axis.values for axis in axes)), axis=-1).reshape(-1, len(axes))
    regions, unfamiliar = _answers_at(grid, view, model, held)

    cells = sample.cells or [[*row, *held] for row in sample.values]
    agreement, borne_out = None, None
    if cells:
        own_answers = model.predict(np.array(cells, float), asked=LABELS_ALONE).label
        regions_of_dots, _ = _answers_at(view.points(specimens), view, model, held)
        agreement = np.mean(own_answers == regions_of_dots)
        if specimens.shape[1] + len(held) > len(axes):
            support = _borne_out(axes, view.points(specimens), own_answers, regions, unfamiliar)
            borne_out = support.reshape(-1, STEPS).tolist()
    scaler = view.projection.imputer.scaler
    return DecisionMap(
        x=axes[0],
        y=axes[1] if len(axes) > 1 else None,
        origin=scaler.centre.ravel().tolist(),
        floor=as_list(scaler.floor),
        categories=[
            None if at is None else each.values[at] for each, at in zip(version.categories, held, strict=True)
        ],
        medians=sample.medians,
        regions=regions.reshape(-1, STEPS).tolist(),
        unfamiliar=unfamiliar.reshape(-1, STEPS).tolist(),
        borne_out=borne_out,
        specimens=sample.values,
        specimen_classes=sample.classes,
        specimen_cells=cells,
        agreement=agreement,
    )


def _borne_out(axes: list[Axis], dots: Floats, answers: Ints, regions: Ints, unfamiliar: Bools) -> Bools:
    """A slice through more measurements can pass by the dots, and then says nothing true of them."""
    across, *others = (_nearness(axis, dots[:, at]) for at, axis in enumerate(axes))
    up = others[0] if others else np.ones((len(dots), 1))
    votes, agreeing = (up.T @ across).ravel(), np.zeros(len(regions))
    for label in np.unique(regions):
        own = answers == label
        np.copyto(agreeing, (up[own].T @ across[own]).ravel(), where=regions == label)
    is_near_a_dot = votes > np.exp(-2)  # within twice the reach
    return np.asarray((2 * agreeing > votes) & (is_near_a_dot | ~unfamiliar))


def _nearness(axis: Axis, places: Floats) -> Floats:
    """(dots, steps): 1 at a dot's own step."""
    steps = np.arange(STEPS)
    offsets = np.interp(places, axis.values, steps)[:, None] - steps
    return np.asarray(np.exp(-0.5 * np.square(offsets / REACH)))


def _corners(version: StoredVersion, model: svm.Classifier) -> Floats:
    """Rows that frame a version that kept no specimens."""
    if not version.transform.shape:
        return np.array(version.known_ranges()).T
    # The ranges of coordinates say only where the wings lay, so go twice as far out as the classes' centres.
    centres = model.pipeline.features(model.ellipsoids.middles()).T
    return np.asarray(2 * centres - np.array(version.sample.medians))


def _measurements(model: svm.Classifier, values: Floats, held: list[int | None]) -> Floats:
    categories = np.array(held, float)[:, None].repeat(len(values), axis=1)
    return model.pipeline.measurements(np.vstack([values.T, categories]))


def _view(model: svm.Classifier, sample: PlottedRows, specimens: Floats, options: MapOptions) -> _View:
    if model.pipeline.measurement_steps:  # its own imputer is not one of features
        imputer = Imputer.of(specimens.T)
    else:
        imputer = model.pipeline.step(Imputer) or _stand_in_imputer(sample)
    features = _features(options, specimens.shape[1])
    if not (options.separating and specimens.shape[1] > 2 and sample.values):
        return _View(Projection.onto_features(imputer, features), features, specimens)
    # A few mistyped rows would else take the directions, and most of the picture, for themselves.
    measurements = model.pipeline.without_categories(_measurements(model, specimens, _held_categories(model)))
    framed = model.ellipsoids.distances(measurements).min(axis=0) < 1
    if np.count_nonzero(framed) <= 2:
        framed[:] = True
    labels = np.array(sample.classes)[framed]
    return _View(Projection.onto_discriminants(imputer, specimens[framed], labels), [], specimens[framed])


def _features(options: MapOptions, count: int) -> list[int]:
    x, y = options.x, options.y
    if y is None and count > 1:
        y = (x + 1) % count
    if x == y or max(x, y or 0) >= count:
        raise InvalidInput(
            f"x and y must be two different positions in features, from 0 to {count - 1}.", code="bad_option"
        )
    return [x] if y is None else [x, y]


def _stand_in_imputer(sample: PlottedRows) -> Imputer:
    """For a version that fills no gaps. Without its specimens, the other features stay at their medians."""
    if sample.values:
        return Imputer.of(np.array(sample.values).T)
    medians = np.array(sample.medians)[:, None]
    scaler = LogScaler(floor=np.full_like(medians, np.nan), centre=medians, spread=np.ones_like(medians))
    return Imputer(scaler, precision=np.eye(len(medians)))


def _held_categories(model: svm.Classifier) -> list[int | None]:
    """Each is left open or, where a row with a gap gets no answer, held at its commonest value."""
    encoder, fills = model.pipeline.step(OneHotEncoder), model.pipeline.step(Imputer) is not None
    return [None if fills else int(shares.argmax()) for shares in encoder.shares] if encoder else []


def _axis(view: _View, at: int, version: StoredVersion) -> Axis:
    feature, floors = view.features[at] if view.features else None, version.transform.floor
    places = view.points(view.framed)[:, at]
    model_takes_log = feature is not None and floors is not None and floors[feature] is not None
    logarithmic = model_takes_log and bool(places.min() > 0)
    values = np.exp(_steps(np.log(places))) if logarithmic else _steps(places)
    return Axis(
        feature=feature,
        logarithmic=logarithmic,
        values=values.tolist(),
        weights=view.projection.weights[at].tolist(),
        moves=view.projection.moves[at].tolist(),
    )


def _steps(places: Floats) -> Floats:
    margin = MARGIN * (np.ptp(places) or abs(places[0]) or 1)
    return np.linspace(places.min() - margin, places.max() + margin, STEPS)


def _answers_at(
    points: Floats, view: _View, model: svm.Classifier, held: list[int | None]
) -> tuple[Ints, Bools]:
    """The class at each point, and whether it is unfamiliar."""
    labels, unfamiliar = [], []
    for start in range(0, len(points), ROWS_AT_ONCE):
        measurements = _measurements(model, view.values(points[start : start + ROWS_AT_ONCE]), held)
        scores = model.scores(measurements)
        labels.append(scores.argmax(axis=0))
        unfamiliar.append(model.novelty(measurements, scores)[0])
    return np.concatenate(labels), np.concatenate(unfamiliar)
