import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.problems import allometric, three_clusters
from tests.svm.fitting import fit, version_of
from wingspan.schemas.version import StoredVersion
from wingspan.svm import Classifier
from wingspan.svm.preprocessing.bases import BASES

VALUES, LABELS = allometric(4, 200)


@pytest.fixture(scope="module", params=BASES)
def training(request):
    return fit(VALUES, LABELS, basis=request.param, regularization=0.001)


def documented_answer():
    page = (Path(__file__).parents[2] / "docs" / "model.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    return names["answer"]


def test_the_stored_form_is_enough_to_compute_the_answers(training):
    text = version_of(VALUES, LABELS, basis=training.options.basis, regularization=0.001).model_dump_json()
    stored, rows = json.loads(text), np.vstack([VALUES[:20], [[0, -1]]])
    prediction = Classifier.load(StoredVersion.model_validate_json(text)).predict(rows)
    scores, probabilities = zip(*(documented_answer()(stored, row) for row in rows), strict=True)
    np.testing.assert_allclose(prediction.scores, scores, atol=1e-10)
    np.testing.assert_allclose(prediction.probabilities, probabilities, atol=1e-10)
    assert len(training.terms) == len(stored["theta"])
    assert training.terms[-1] == "1"
    for found, expected in zip(prediction, training.model.predict(rows), strict=True):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("basis", BASES)
def test_and_for_gaps_categories_and_whitening(basis):
    random = np.random.default_rng(0)
    table = np.column_stack([VALUES, random.normal(LABELS), random.integers(3, size=200), LABELS % 2])
    table[:, 1:][random.random((200, 4)) < 0.2] = np.nan
    text = version_of(table, LABELS, sizes=[3, 2], basis=basis, whiten=True).model_dump_json()
    model = Classifier.load(StoredVersion.model_validate_json(text))
    rows = [[*row[:3], *(None if np.isnan(code) else str(int(code)) for code in row[3:])] for row in table]
    scores, probabilities = zip(*(documented_answer()(json.loads(text), row) for row in rows), strict=True)
    prediction = model.predict(table)
    np.testing.assert_allclose(prediction.scores, scores, atol=1e-8)
    np.testing.assert_allclose(prediction.probabilities, probabilities, atol=1e-8)
    for alone, together in zip(
        zip(*(model.predict(row[None]) for row in table), strict=True), prediction, strict=True
    ):
        np.testing.assert_array_equal(np.concatenate(alone), together)


def test_scores_do_not_depend_on_the_batch(training):
    whole = training.model.predict(np.asfortranarray(VALUES)).scores
    for size in (1, 2, 7):
        parts = [training.model.predict(VALUES[i : i + size]).scores for i in range(0, len(VALUES), size)]
        np.testing.assert_array_equal(np.vstack(parts), whole)


@pytest.mark.parametrize("rows", [1, 2, 5, 33, 200])
def test_a_tie_goes_to_the_first_class(training, rows):
    tied = replace(training.model, theta=np.tile(training.model.theta[:, :1], 11))
    prediction = tied.predict(VALUES[:rows])
    assert not prediction.label.any()
    assert not prediction.probabilities.argmax(axis=1).any()


def test_the_likeliest_class_is_the_label_even_by_a_hair(training):
    theta = np.zeros_like(training.model.theta)
    theta[-1, 2] = 1e-30
    prediction = replace(training.model, theta=theta).predict(VALUES[:1])
    assert prediction.label[0] == prediction.probabilities.argmax() == 2


def test_absurd_values_are_unfamiliar_and_raise_no_warning(training):
    assert training.model.predict(np.array([[1e200, 1.0], [-1e308, 1e308], [0, 0]])).unfamiliar.all()


def test_no_rows_give_no_answers(training):
    assert training.model.predict(VALUES[:0]).scores.shape == (0, 4)


def test_a_large_offset_costs_a_quadratic_no_precision():
    values, labels, _ = three_clusters(50)
    near, far = (fit(values + offset, labels, basis="quadratic", folds=0).model for offset in (0, 1e8))
    np.testing.assert_allclose(far.predict(values + 1e8).scores, near.predict(values).scores, atol=1e-3)
