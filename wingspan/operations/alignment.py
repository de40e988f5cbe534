"""Wings as they lie once aligned, beside the mean shapes of the classes that they are named as."""

import numpy as np

from wingspan import svm
from wingspan.answers import concatenate
from wingspan.arrays import Bools, Floats
from wingspan.errors import Conflict
from wingspan.operations.prediction import Predictor
from wingspan.schemas.alignment import AlignedWing, Alignment, AlignOptions
from wingspan.schemas.limits import Limits
from wingspan.svm.preprocessing.procrustes import Procrustes
from wingspan.tables import Upload, read_queries

MOST_WINGS, MOST_CELLS = 1_000, 100_000


@np.errstate(all="ignore")
def align(upload: Upload, options: AlignOptions, predictor: Predictor, limits: Limits) -> Alignment:
    queries = read_queries(upload, predictor.spec, limits, id_column=options.id)
    model, values = predictor.classifier, queries.values
    answers = concatenate(predictor.answer(queries, limits, svm.Asked(coverage=None)))
    answered = np.flatnonzero(~answers.unanswered)
    oddest_first = answered
    if answers.typicality is not None:
        oddest_first = answered[np.argsort(answers.typicality[answered], kind="stable")]
    rows = oddest_first[: min(MOST_WINGS, MOST_CELLS // values.shape[1] + 1)]

    pipeline = model.pipeline
    measurements = pipeline.without_categories(pipeline.measurements(values[rows].T))
    features, points = pipeline.features(measurements).T, _landmarks(model, measurements)
    means = dict(zip(answers.classes, _landmarks(model, _class_means(model)), strict=True))
    mirrored, angles = _poses(model, values[rows], points)
    wings = [
        AlignedWing(
            row=row + 1 if answers.row is None else answers.row[row],
            id=None if answers.id is None else answers.id[row],
            label=answers.label[row],
            unfamiliar=answers.unfamiliar[row],
            typicality=None if answers.typicality is None else answers.typicality[row],
            features=_with_gaps(features[at]),
            landmarks=[tuple(point) if np.isfinite(point).all() else None for point in points[at]],
            distances=_with_gaps(np.linalg.norm(points[at] - means[answers.label[row]], axis=1)),
            mirrored=mirrored[at],
            angle=angles[at],
        )
        for at, row in enumerate(rows)
    ]
    named = {wing.label: means[wing.label].tolist() for wing in wings}
    return Alignment(rows=len(answered), wings=wings, means=named)


def _class_means(model: svm.Classifier) -> Floats:
    """(measurements, classes). From the mixture, which a version has even if it kept no specimens."""
    if not (mixture := model.mixture):
        raise Conflict(
            "This version was stored by an earlier Wingspan, without its classes' means. Train it again.",
            code="no_specimens",
        )
    weights = np.eye(model.theta.shape[1])[mixture.classes] * mixture.rows[:, None]
    return np.asarray(mixture.components.middles() @ weights / weights.sum(axis=0))


def _landmarks(model: svm.Classifier, measurements: Floats) -> Floats:
    """(rows, landmarks, 2)."""
    if not (step := model.pipeline.step(Procrustes)):
        return np.empty((measurements.shape[1], 0, 2))
    points = step.reference + measurements[step.landmarks.x] + 1j * measurements[step.landmarks.y]
    return np.stack([points.real.T, points.imag.T], axis=2)


def _poses(model: svm.Classifier, values: Floats, points: Floats) -> tuple[Bools, Floats]:
    """The mirroring and the turn that lay each wing's aligned `points` as it lay in `values`."""
    if not (step := model.pipeline.step(Procrustes)):
        return np.zeros(len(values), np.bool_), np.zeros(len(values))
    given, aligned = values[:, step.landmarks.x] + 1j * values[:, step.landmarks.y], points @ [1, 1j]
    known = np.isfinite(given + aligned)
    centroids = np.where(known, given, 0).sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True)
    direct, flipped = (
        np.where(known, (given - centroids) * each, 0).sum(axis=1) for each in (aligned.conj(), aligned)
    )
    mirrored = np.abs(flipped) > np.abs(direct)
    return mirrored, np.nan_to_num(np.angle(np.where(mirrored, flipped, direct)))


def _with_gaps(values: Floats) -> list[float | None]:
    return [value if np.isfinite(value) else None for value in values.tolist()]
