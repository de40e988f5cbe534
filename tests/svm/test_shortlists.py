import numpy as np
import pytest

from tests.problems import allometric
from tests.svm.fitting import fit
from wingspan.svm import Asked

VALUES, LABELS = allometric(25, 12_000, seed=1)
SEEN = 2000


@pytest.fixture(scope="module")
def training():
    return fit(VALUES[:SEEN], LABELS[:SEEN])


def covered(prediction, labels):
    own = prediction.scores[np.arange(len(labels)), labels]
    return (prediction.scores > own[:, None]).sum(axis=1) < prediction.shortlist


@pytest.mark.parametrize("coverage", [0.8, 0.9, 0.955, 0.99])
def test_shortlists_hold_the_truth_as_often_as_asked(training, coverage):
    prediction = training.model.predict(VALUES[SEEN:], asked=Asked(coverage=coverage))
    assert covered(prediction, LABELS[SEEN:]).mean() == pytest.approx(coverage, abs=0.02)
    assert prediction.shortlist.min() == 1


def test_a_model_that_is_right_more_often_than_that_gives_one_name_but_for_a_toss_up(training):
    assert training.evaluation.accuracy > 0.55
    prediction = training.model.predict(VALUES, asked=Asked(coverage=0.5))
    is_toss_up = np.sort(prediction.probabilities)[:, -2] >= 0.4
    assert is_toss_up.any() and np.array_equal(prediction.shortlist, 1 + is_toss_up)


def test_too_few_rows_to_promise_so_much_list_every_class():
    model = fit(VALUES[:30], np.arange(30) % 3).model
    assert (model.predict(VALUES[:50], asked=Asked(coverage=0.99)).shortlist == 3).all()


def test_the_table_of_certainties_foretells_fresh_rows(training):
    prediction = training.model.predict(VALUES[SEEN:])
    for row in training.evaluation.coverage[:4]:
        named = prediction.probabilities.max(axis=1) >= row.probability
        right = (prediction.label == LABELS[SEEN:])[named]
        assert (named.mean(), right.mean()) == pytest.approx((row.named, row.right), abs=0.05)
