"""Calibrating typicality on held-out rows, and judging how well it would catch a new class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.svm.inspection.envelope import fit_envelope
from wingspan.svm.inspection.typicality import Signs, Typicality
from wingspan.svm.selection.folds import Fold

FEWEST_ROWS = 8


class Novelty(NamedTuple):
    typicality: Typicality
    new_class_caught: float


def calibrate_typicality(folds: Sequence[Fold], scores: Sequence[Floats | None]) -> Novelty | None:
    """`scores` are each fold's, of its held-out rows. Without them, only distances count."""
    parts = [_signs(fold, own) for fold, own in zip(folds, scores, strict=True)]
    as_they_are, as_if_new, labels = zip(*parts, strict=True)
    if sum(map(len, labels)) < FEWEST_ROWS:
        return None
    typicality = Typicality.fit(_joined(as_they_are))
    caught, classes = typicality.unfamiliar(_joined(as_if_new)), np.concatenate(labels)
    counts = np.bincount(classes)
    return Novelty(typicality, float(np.mean(np.bincount(classes, caught)[counts > 0] / counts[counts > 0])))


def _signs(fold: Fold, scores: Floats | None) -> tuple[Signs, Signs, Ints]:
    """Of the held-out rows of known classes; the same, with each row's class hidden; and their labels."""
    labels, envelope = fold.table.labels[fold.held], fit_envelope(fold.prepared)
    measurements = fold.prepared.pipeline.without_categories(fold.held_measurements)
    is_known = np.isin(labels, fold.classes) & ~np.isnan(measurements).all(axis=0)
    labels, measurements = labels[is_known], measurements[:, is_known]
    distances = envelope.ellipsoids.distances(measurements)
    to_others = np.where(fold.classes[envelope.classes, None] == labels, np.inf, distances)
    of_others = None
    if scores is not None:
        scores = scores[:, is_known]
        of_others = np.where(np.arange(len(scores))[:, None] == labels, -np.inf, scores)
    return Signs.of(measurements, distances, scores), Signs.of(measurements, to_others, of_others), labels


def _joined(parts: Sequence[Signs]) -> Signs:
    arrays = (np.broadcast_arrays(*part) for part in parts)
    return Signs(*(np.concatenate(each) for each in zip(*arrays, strict=True)))
