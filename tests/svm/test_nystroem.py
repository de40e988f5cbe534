"""Whitening, landmarks and the solver for a loose tolerance."""

import numpy as np
import pytest
from sklearn.covariance import ledoit_wolf
from sklearn.datasets import load_wine

from tests.problems import allometric
from tests.svm.fitting import fit, problem_of, version_of
from tests.svm.oracles import clarabel_optimum, loop_loss, standardised, with_bias
from wingspan.svm.solvers import augmented_lagrangian


def whitened(values, labels):
    z = standardised(values)
    means = np.array([z[labels == label].mean(axis=0) for label in np.unique(labels)])
    covariance, _ = ledoit_wolf(z - means[labels], assume_centered=True)
    return z @ np.linalg.cholesky(np.linalg.inv(covariance))


def shapes(rows, seed=0):
    """Size varies thirty times as much as the shape that tells three classes apart."""
    random = np.random.default_rng(seed)
    labels, centres = np.arange(rows) % 3, np.random.default_rng(0).normal(0, 0.006, (3, 12))
    noise = random.normal(0, 0.3, (rows, 1)) + random.normal(0, 0.01, (rows, 12))
    return np.exp(centres[labels] + noise), labels


def test_whitening_is_that_of_ledoit_and_wolf():
    values, labels = shapes(90)
    training = fit(values, labels, basis="linear", regularization=0.1, whiten=True, folds=0)
    assert training.loss == pytest.approx(clarabel_optimum(whitened(values, labels), labels, 0.1), rel=1e-6)


def test_nothing_is_whitened_unasked_once_basis_and_regularization_are_given():
    values, labels = shapes(90)
    assert fit(values, labels, regularization=0.1).options.whiten
    assert not fit(values, labels, basis="log", regularization=0.1).options.whiten


def test_a_class_of_several_clusters_gets_landmarks():
    values = np.random.default_rng(0).uniform(0, 4, (1500, 2))
    labels = values.astype(int).sum(axis=1) % 2  # a chessboard
    training = fit(values[:1000] - 2, labels[:1000])
    assert (training.options.basis, training.options.tolerance) == ("landmarks", 0.01)
    assert training.converged and training.gap <= 0.01
    assert np.mean(training.model.predict(values[1000:] - 2).label == labels[1000:]) > 0.85


@pytest.mark.parametrize("tolerance", [None, 1e-6])
def test_the_gap_for_landmarks_is_true_of_the_documented_loss(tolerance):
    values, labels = allometric(4, 100)
    version = version_of(
        values, labels, basis="landmarks", regularization=1e-3, whiten=False, folds=0, tolerance=tolerance
    )
    transform, theta = version.transform, np.array(version.theta)
    u, points = (np.log(values) - transform.centre) / transform.spread, np.array(transform.landmarks)

    def nearness(places):
        return np.exp(-np.square(places[:, None] - points).sum(axis=2))

    root = np.linalg.cholesky(nearness(points) + 1e-6 * np.eye(len(points)))
    terms = nearness(u @ transform.metric)
    optimum = clarabel_optimum(np.hstack([0.3 * u, 3 * np.linalg.solve(root, terms.T).T]), labels)
    penalty = 1e-3 / 2 * (np.square(theta[:2] / 0.3).sum() + np.square(root.T @ theta[2:-1] / 3).sum())
    loss = loop_loss(with_bias(np.hstack([u, terms])), labels, theta, 0)[0] + penalty

    assert version.loss == pytest.approx(loss, rel=1e-5)
    assert version.converged and version.gap <= (tolerance or 0.01)
    assert version.loss * (1 - version.gap) <= optimum * (1 + 1e-5) and optimum <= version.loss * (1 + 1e-5)


@pytest.mark.parametrize("class_weight", ["none", "balanced"])
@pytest.mark.parametrize(("classes", "regularization"), [(2, 1.0), (3, 1e-5), (25, 1e-3)])
def test_a_loose_fit_brackets_the_exact_one(classes, regularization, class_weight):
    values, labels = allometric(classes, 600)
    given = {"basis": "log", "regularization": regularization, "class_weight": class_weight, "folds": 0}
    exact, loose = fit(values, labels, **given), fit(values, labels, tolerance=0.01, **given)
    assert loose.converged
    assert loose.loss * (1 - loose.gap) <= exact.loss <= loose.loss * (1 + 1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_the_bound_holds_for_multipliers_that_break_the_bias_constraints(seed):
    random = np.random.default_rng(seed)
    values, labels = random.normal(size=(40, 2)), np.repeat([0, 1, 2], [30, 6, 4])
    optimum = clarabel_optimum(standardised(values), labels, regularization=10.0)
    bound = augmented_lagrangian.lower_bound(
        problem_of(values, labels, 10.0), random.uniform(0.5, 1, (3, 40))
    )
    assert 0.3 * optimum < bound <= optimum < 1.2  # unrepaired, these multipliers would claim about 1.5


def test_a_wide_table_of_many_classes_is_reported_truly_and_found_familiar():
    random = np.random.default_rng(0)
    labels = random.integers(32, size=4500)
    values = 0.7 * random.normal(size=(32, 50))[labels] + random.normal(size=(4500, 50))
    training = fit(values[:1500], labels[:1500], tolerance=0.01)
    prediction = training.model.predict(values[1500:])
    assert training.evaluation.accuracy == pytest.approx(np.mean(prediction.label == labels[1500:]), abs=0.05)
    assert prediction.unfamiliar.mean() <= 0.03


@pytest.mark.parametrize("regularization", [1e-4, 1e-9])
def test_classes_that_lie_apart_are_certified_however_weak_the_penalty(regularization):
    training = fit(*load_wine(return_X_y=True), basis="landmarks", regularization=regularization, folds=0)
    assert training.converged and training.gap <= 0.01
