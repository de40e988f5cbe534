import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from tests.problems import allometric, three_clusters
from tests.svm.fitting import fit
from wingspan.svm.probabilities import softmax
from wingspan.svm.selection import search
from wingspan.svm.selection.metrics import evaluate, wilson_interval
from wingspan.svm.selection.temperature import fit_temperature


@pytest.mark.parametrize("seed", range(4))
def test_the_three_clusters_keep_the_plain_theta(seed):
    training = fit(*three_clusters(seed=seed)[:2])
    assert training.terms == ["x0", "x1", "1"]
    assert training.evaluation.accuracy == pytest.approx(0.98, abs=0.012)


def test_a_ring_gets_a_quadratic():
    values = np.random.default_rng(0).normal(size=(300, 2))
    training = fit(values, np.hypot(*values.T) > 1.1)
    assert training.options.basis == "quadratic"
    assert training.evaluation.accuracy > 0.95


def test_allometry_gets_logs_and_an_honest_report():
    values, labels = allometric(6, 5400, seed=1)
    training = fit(values[:400], labels[:400])
    prediction = training.model.predict(values[400:])
    accuracy = np.mean(prediction.label == labels[400:])
    assert training.options.basis.startswith("log")
    assert training.evaluation.accuracy == pytest.approx(accuracy, abs=0.05)
    assert prediction.probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


def test_noise_is_not_reported_as_skill():
    random = np.random.default_rng(0)
    values, labels = random.normal(size=(60, 40)), np.arange(60) % 2
    training = fit(values, labels)
    assert training.evaluation.accuracy < 0.7
    assert any("no better than" in note for note in training.notes)
    assert training.model.predict(random.normal(size=(200, 40))).probabilities.max(axis=1).mean() < 0.7


@pytest.mark.parametrize("option", [{"basis": "log"}, {"regularization": 0.37}])
def test_an_option_that_is_set_is_kept(option):
    training = fit(*allometric(3, 100), **option)
    ((name, value),) = option.items()
    assert getattr(training.options, name) == value
    assert len(training.selection) > 1
    assert {getattr(trial, name) for trial in training.selection} == {value}


def test_no_folds_means_plain_defaults():
    values, labels = allometric(3, 100)
    training = fit(values, labels, folds=0)
    assert (training.options.basis, training.options.regularization) == ("linear", 0.001)
    assert (training.selection, training.evaluation) == ([], None)
    assert training.model.predict(values).probabilities is None


@pytest.mark.parametrize("labels", [[0, 1], [0, 0, 1, 1], [0] * 11 + [1], list(range(12))])
def test_a_table_too_small_to_judge_still_trains(labels):
    training = fit(np.array(labels)[:, None] + 1.0, labels)
    assert training.converged
    assert training.evaluation is None
    assert any("too few rows" in note for note in training.notes)


def test_a_class_of_one_row_counts_as_wrong_and_keeps_its_column():
    values, labels, _ = three_clusters(30)
    values, labels = np.vstack([values, [[-9, 9]]]), np.append(labels + 1, 0)
    training = fit(values, labels)
    assert training.evaluation.classes[0].recall == 0
    assert training.evaluation.accuracy > 0.9
    assert min(trial.log_loss for trial in training.selection) < 0.38  # the lone row alone would add that
    assert training.model.predict(values[-1:]).label[0] == 0
    assert any("too small to judge" in note and "'0'" in note for note in training.notes)


def test_balance_holds_when_one_class_is_doubled():
    labels = np.repeat([0, 1], [600, 200])
    values = np.exp(np.random.default_rng(0).normal(size=(800, 2)) * (1 + labels[:, None]))
    doubled = np.vstack([values, values[labels == 0]]), np.append(labels, labels[labels == 0])
    fixed = {"class_weight": "balanced", "basis": "log_quadratic", "regularization": 0.01}
    once, twice = fit(values, labels, **fixed), fit(*doubled, **fixed)
    assert twice.loss == pytest.approx(once.loss, rel=2e-6)
    np.testing.assert_allclose(twice.model.theta, once.model.theta, atol=0.02)
    assert twice.selection[0].brier == pytest.approx(once.selection[0].brier, rel=0.06)
    assert twice.model.calibration.temperature == pytest.approx(once.model.calibration.temperature, rel=0.1)


def test_many_rows_are_sampled_for_choosing_only():
    values, labels, _ = three_clusters(5000)
    training = fit(values, labels, basis="linear", regularization=0.001)
    assert training.evaluation.rows <= search.MAX_ROWS
    assert any("stratified sample" in note for note in training.notes)
    assert training.loss == fit(values, labels, folds=0).loss


def test_the_budget_shrinks_the_grid_and_then_the_folds(monkeypatch):
    values, labels = allometric(8, 4000)
    monkeypatch.setattr(search, "CHOOSING_BUDGET", 1e6)
    training = fit(values, labels)
    assert ({trial.basis for trial in training.selection}, training.evaluation.rows) == ({"log"}, 4000)
    assert any("smaller grid" in note for note in training.notes)
    monkeypatch.setattr(search, "JUDGING_BUDGET", 1e3)
    training = fit(values, labels)
    assert training.evaluation.rows == 800
    assert any("only some folds" in note for note in training.notes)


def test_the_temperature_that_made_the_labels_is_recovered():
    random = np.random.default_rng(0)
    scores = 3 * random.normal(size=(4, 20_000))
    labels = (scores / 2.5 + random.gumbel(size=scores.shape)).argmax(axis=0)
    assert fit_temperature(scores, labels, np.full(20_000, 1 / 20_000), 1.0) == pytest.approx(2.5, rel=0.05)


def test_a_few_right_answers_do_not_give_certainty():
    scores, labels = np.tile(np.eye(2), 5), np.tile([0, 1], 5)
    assert 0.85 < softmax(scores, fit_temperature(scores, labels, np.full(10, 0.1), 1.0)).max() < 0.97


def test_evaluation_matches_scikit_learn():
    random = np.random.default_rng(0)
    truth, predicted = random.integers(0, 4, 200), random.integers(0, 3, 200)
    found = evaluate(truth, predicted, "abcd", np.arange(len(truth)))
    precision, recall, _, counts = metrics.precision_recall_fscore_support(truth, predicted, zero_division=0)
    assert found.confusion == metrics.confusion_matrix(truth, predicted).tolist()
    assert found.accuracy == metrics.accuracy_score(truth, predicted)
    assert found.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    assert found.baseline == counts.max() / 200
    assert [entry.precision for entry in found.classes] == [*precision[:3], None]
    assert [entry.recall for entry in found.classes] == list(recall)


@pytest.mark.parametrize("right", [0, 37, 45])
def test_the_interval_matches_scipy(right):
    expected = binomtest(right, 45).proportion_ci(method="wilson")
    assert wilson_interval(right / 45, 45) == pytest.approx(list(expected), abs=1e-6)
