from pathlib import Path

import numpy as np
import pytest

from tests.svm.fitting import fit
from tests.svm.measurements import folds, read

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "data"

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the real measurements are not in ../shared/data")


def held_out(name, **options):
    """Pooled means of: right, reported accuracy, confidence, unfamiliar, unfamiliar with the wing × 10."""
    values, names = read(FOLDER, name)
    found = np.empty((5, len(names)))
    for inside, held in folds(len(names)):
        training = fit(values[inside], names[inside], **options)
        prediction = training.model.predict(values[held])
        found[0, held] = np.unique(names[inside])[prediction.label] == names[held]
        found[1, held] = training.evaluation.accuracy
        found[2, held] = prediction.probabilities.max(axis=1)
        found[3, held] = prediction.unfamiliar
        found[4, held] = training.model.predict(values[held] * [10, 1]).unfamiliar
    return found.mean(axis=1)


def test_the_plain_model_names_most_bees():
    assert held_out("bees", basis="linear", regularization=0.001)[0] >= 0.6


@pytest.mark.parametrize(("name", "least"), [("bees", 0.59), ("pollinators", 0.6), ("penguins", 0.79)])
def test_defaults_are_accurate_honest_and_wary(name, least):
    right, reported, confidence, real, stretched = held_out(name)
    assert right >= least
    assert (reported, confidence) == pytest.approx((right, right), abs=0.05)
    assert real <= 0.03
    assert stretched >= 0.95


def test_the_two_mistyped_dragonflies_are_named():
    values, names = read(FOLDER, "dragonflies")
    first, second = sorted(np.argsort(values[:, 1])[-2:] + 1)
    assert any(note.startswith(f"Rows {first}, {second} lie far") for note in fit(values, names).notes)
