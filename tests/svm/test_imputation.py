import numpy as np
import pytest

from tests.problems import allometric
from tests.svm.fitting import fit
from wingspan.svm.preprocessing.imputation import Imputer

COVARIANCE = 0.01 * np.array([[1, 0.9, 0.6], [0.9, 1, 0.5], [0.6, 0.5, 1]])


def test_a_gap_gets_the_conditional_mean_of_the_cloud_that_made_the_rows():
    random = np.random.default_rng(0)
    logs = random.multivariate_normal([1, 2, 3], COVARIANCE, 4000)
    values = np.exp(logs)
    values[logs[:, 0] > 1, 1] = np.nan  # not at random, which would bias the complete rows' mean
    values[random.random(4000) < 0.2, 2] = np.nan
    imputer = Imputer.of(values.T)

    row = imputer.transform(np.exp([[1.2, np.nan, np.nan]]).T).T
    assert np.log(row[0]) == pytest.approx([1.2, 2 + 0.9 * 0.2, 3 + 0.6 * 0.2], abs=0.012)


def sized(rows, seed):
    """Four classes, told apart well by the last of four measurements and poorly by the others."""
    random = np.random.default_rng(seed)
    labels = random.integers(4, size=rows)
    return np.exp(labels[:, None] * [0.05, 0.05, 0.05, 0.4] + random.normal(0, 0.1, (rows, 4))), labels


@pytest.mark.parametrize("lost", [[0], [3], [0, 1, 2], [1, 2, 3]])
@pytest.mark.parametrize("gaps_in_training", [0, 0.2])
def test_confidence_follows_what_is_missing(lost, gaps_in_training):
    (values, labels), (fresh, truth) = sized(800, 0), sized(4000, 1)
    values[:, 1:][np.random.default_rng(2).random((800, 3)) < gaps_in_training] = np.nan
    fresh[:, lost] = np.nan
    prediction = fit(values, labels).model.predict(fresh)
    accuracy = np.mean(prediction.label == truth)
    assert (accuracy < 0.6) == (3 in lost)
    assert prediction.probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.07)
    assert prediction.unfamiliar.mean() <= 0.03


def test_a_row_with_a_gap_is_unfamiliar_by_what_it_has():
    model = fit(*sized(400, 0)).model
    assert model.predict(np.array([[1, 1, np.nan, 1], [1, 10, np.nan, 1]])).unfamiliar.tolist() == [
        False,
        True,
    ]


def test_a_category_counts_and_a_gap_in_it_is_less_sure():
    random = np.random.default_rng(0)
    labels, sex = random.integers(2, size=(2, 600))
    size = np.exp(0.3 * (labels + sex) + random.normal(0, 0.03, 600))  # a small male is a large female's size
    training = fit(np.column_stack([size, sex]), labels, sizes=[2])
    assert training.evaluation.accuracy > 0.97 > 0.85 > fit(size[:, None], labels).evaluation.accuracy
    known, unknown = training.model.predict(np.array([[np.exp(0.3), 0], [np.exp(0.3), np.nan]])).probabilities
    assert known[1] > 0.95 > 0.8 > unknown.max()


@pytest.mark.parametrize("basis", ["log", "landmarks"])
def test_with_gaps_other_units_change_no_label(basis):
    values, labels = allometric(6, 900, seed=3)
    values[::4, 1] = np.nan
    plain, other = (
        fit(values[:400] * by, labels[:400], basis=basis).model.predict(values[400:] * by)
        for by in (1, np.array([1 / 25.4, 1e6]))
    )
    np.testing.assert_array_equal(other.label, plain.label)
    np.testing.assert_allclose(other.probabilities, plain.probabilities, atol=1e-4)
