import numpy as np
import pytest

from tests.problems import three_clusters
from tests.svm.fitting import fit
from tests.svm.oracles import loop_loss, with_bias
from wingspan.errors import InvalidInput
from wingspan.svm.rows import Rows
from wingspan.svm.solvers.problem import Problem


def random_case(seed, rows=40):
    random = np.random.default_rng(seed)
    x, labels = with_bias(random.normal(size=(rows, 2))), random.permutation(np.arange(rows) % 4)
    problem = Problem(Rows.sort(x, labels)[0], np.full(4, 1 / rows), regularization=0.3, delta=0.7)
    return x, labels, problem, random.normal(size=(3, 4))


def test_known_scores_give_the_known_loss():
    scores = np.array([[16.77187651, 19.85518302, 22.05848935, 18.11694353]])
    only_class_1 = np.array([0.0, 1.0, 0.0, 0.0])
    problem = Problem(Rows(np.ones((1, 4)), np.ones(4, dtype=int)), only_class_1, 0.001, delta=1.0)
    assert problem.loss(scores).total == pytest.approx(3.2033063, abs=1e-7)


@pytest.mark.parametrize(("seed", "rows"), [(0, 4), (1, 40), (2, 40_000)])
def test_loss_and_subgradient_match_a_plain_loop(seed, rows):
    x, labels, problem, theta = random_case(seed, rows)
    loss, gradient = loop_loss(x, labels, theta, 0.3, delta=0.7)
    assert problem.loss(theta).total == pytest.approx(loss, rel=1e-10)
    np.testing.assert_allclose(problem.subgradient(theta), gradient, atol=1e-10)


@pytest.mark.parametrize("seed", range(3))
def test_subgradient_matches_finite_differences(seed):
    _, _, problem, theta = random_case(seed)
    nudges = 1e-7 * np.eye(theta.size).reshape(-1, *theta.shape)
    slopes = [(problem.loss(theta + h).total - problem.loss(theta - h).total) / 2e-7 for h in nudges]
    np.testing.assert_allclose(problem.subgradient(theta).ravel(), slopes, atol=1e-6)


def test_penalty_spares_the_last_row_and_not_the_last_column():
    _, _, problem, _ = random_case(0)
    theta = np.zeros((3, 4))
    theta[-1] = 5
    assert problem.loss(theta).penalty == 0
    theta[0, -1] = 2
    assert problem.loss(theta).penalty == pytest.approx(0.3 / 2 * 4)


def test_descent_takes_the_textbook_steps():
    values, labels, _ = three_clusters(10)
    theta = 0.01 * np.random.default_rng(7).standard_normal((3, 3))
    losses = []
    for _ in range(20):
        loss, gradient = loop_loss(with_bias(values), labels, theta, 0.001)
        losses.append(loss)
        theta -= 0.1 * gradient
    training = fit(values, labels, solver="gradient_descent", standardize=False, iterations=20, seed=7)
    np.testing.assert_allclose(training.model.theta, theta, atol=1e-12)
    np.testing.assert_allclose([entry.loss for entry in training.history[:-1]], losses)


def test_descent_learns_the_three_clusters():
    values, labels, _ = three_clusters()
    training = fit(values, labels, solver="gradient_descent", standardize=False)
    losses = [entry.loss for entry in training.history]
    assert len(losses) == 501
    assert losses[0] == pytest.approx(2, abs=0.1)
    assert (np.diff(losses) < 0).all()
    assert np.mean(training.model.predict(values).label == labels) == pytest.approx(0.98, abs=0.01)
    assert (training.gap, training.options.basis, training.options.regularization) == (None, "linear", 0.001)


def test_descent_that_diverges_is_refused_or_noted():
    values, labels, _ = three_clusters(10)
    wild = {"solver": "gradient_descent", "regularization": 1.0, "step_size": 100.0, "folds": 0}
    with pytest.raises(InvalidInput, match="step_size"):
        fit(values, labels, **wild)
    assert any("higher loss" in note for note in fit(values, labels, iterations=5, **wild).notes)
