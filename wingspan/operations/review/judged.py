"""A sample of a table's rows, and what the earlier version makes of them."""

from typing import NamedTuple

import numpy as np

from wingspan import svm
from wingspan.arrays import Bools, Floats, Ints
from wingspan.schemas.version import StoredVersion
from wingspan.tables import Collection
from wingspan.tables.cleaning.categories import value_numbers
from wingspan.tables.cleaning.labels import spelling_key

RUNS, RUN_ROWS = 20, 100  # of a long table, only so many runs of rows are judged
MOST_SCORES = 500_000
FEW_ROWS = 5  # fewer show nothing as a whole
NEW_SOURCE = " Or the cause may be that these are from a new source."
NOT_KNOWN = -1


class Judged(NamedTuple):
    rows: Collection
    values: Floats
    labels: Ints  # among the version's classes, or NOT_KNOWN
    prediction: svm.Prediction
    probabilities: Floats | None  # by the mixture, where the version has none of its own
    is_from_new_source: Bools

    @property
    def excuse(self) -> str:
        return NEW_SOURCE if self.is_from_new_source.any() else ""


def judge(rows: Collection, chosen: Bools, version: StoredVersion, model: svm.Classifier) -> Judged | None:
    if not len(positions := np.flatnonzero(chosen)):
        return None
    length = int(np.clip(MOST_SCORES // (RUNS * len(version.classes)), 1, RUN_ROWS))
    if len(positions) > RUNS * length:
        positions = np.concatenate([run[:length] for run in np.array_split(positions, RUNS)])
    rows = rows.take(positions)
    values = rows.values.copy()
    for at, category in enumerate(version.categories, len(version.features)):
        values[:, at] = value_numbers(category.values, rows.texts[category.name])

    is_new = np.zeros(len(rows), np.bool_)
    if version.source and (sources := rows.texts.get(version.source.name)):
        is_new = sources.outside(set(map(spelling_key, version.source.values)))
    numbers = {label: at for at, label in enumerate(version.classes)}
    labels = np.array([numbers.get(text, NOT_KNOWN) for text in rows.labels.spellings])[rows.labels.codes]
    # A row that the version cannot answer is judged as far as it can be: it comes out unfamiliar.
    prediction = model.predict(values, is_new, svm.Asked(coverage=None))
    if (probabilities := prediction.probabilities) is None and model.likelihoods:
        probabilities = model.class_likelihoods(values, prediction.scores).T * model.likelihoods.means
    return Judged(rows, values, labels, prediction, probabilities, is_new)
