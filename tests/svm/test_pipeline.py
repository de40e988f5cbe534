"""A step that is added to the pipeline is fitted in each fold, stored, and seen by all that follows it."""

import numpy as np
import pytest

from tests.svm.fitting import fit, version_of
from wingspan.operations.decision_map import decision_map
from wingspan.schemas.options import MapOptions
from wingspan.svm import Classifier, pipeline
from wingspan.svm.preprocessing.step import Step


class Ratios(Step):
    """Each measurement over the first, which is dropped."""

    fitted_on = None

    @classmethod
    def fit(cls, rows, context):
        cls.fitted_on.append(len(rows))
        return cls()

    @classmethod
    def load(cls, stored):
        return cls()

    def stored(self):
        return {}

    def transform(self, columns):
        return columns[1:] / columns[:1]

    def inverse(self, columns):
        return np.vstack([np.ones(columns.shape[1]), columns])

    def names(self, before):
        return [f"{name} / {before[0]}" for name in before[1:]]


@pytest.fixture(autouse=True)
def with_ratios(monkeypatch):
    monkeypatch.setattr(pipeline, "MEASUREMENT_STEPS", (Ratios,))
    monkeypatch.setattr(Ratios, "fitted_on", [])


def photographed(rows=100, seed=0):
    """Four lengths at a magnification that differs from row to row, and a category."""
    random, labels = np.random.default_rng(seed), np.arange(rows) % 2
    lengths = np.exp(labels[:, None] * [0, 0.3, 0, -0.3] + random.normal(0, 0.05, (rows, 4)))
    return np.column_stack([lengths * random.uniform(1, 2, (rows, 1)), random.integers(2, size=rows)]), labels


def test_folds_gaps_novelty_and_the_map_see_its_output():
    values, labels = photographed()
    values[::7, 2] = np.nan
    version = version_of(values, labels, sizes=[2], basis="linear")
    assert sorted(Ratios.fitted_on) == [80] * 5 + [100]
    assert version.terms == ["x1 / x0", "x2 / x0", "x3 / x0", "c0 = 0", "c0 = 1", "1"]
    model = Classifier.load(version)
    plain, magnified = model.predict(values), model.predict(values * [64, 64, 64, 64, 1])
    np.testing.assert_array_equal(magnified.probabilities, plain.probabilities)
    assert magnified.unfamiliar.mean() < 0.03
    assert decision_map(version, MapOptions(separating=True)).agreement > 0.95


def test_repeats_are_found_in_its_output():
    values, labels = photographed()
    again = values[:, :4] * np.random.default_rng(1).uniform(1, 9, (100, 1))
    training = fit(np.vstack([values[:, :4], again]), np.tile(labels, 2))
    assert any("more than once" in note or "same as another" in note for note in training.notes)


def test_a_field_that_the_version_has_no_place_for_is_not_lost_in_silence(monkeypatch):
    monkeypatch.setattr(Ratios, "stored", lambda self: {"reference": 0})
    with pytest.raises(ValueError, match="reference"):
        version_of(*photographed(), sizes=[2], folds=0)
