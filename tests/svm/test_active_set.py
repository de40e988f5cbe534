import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine

from tests.problems import allometric, three_clusters
from tests.svm.fitting import fit, problem_of
from tests.svm.oracles import clarabel_optimum, loop_loss, standardised, with_bias
from wingspan.svm.solvers import active_set, interior_point, warm_start
from wingspan.svm.solvers.constraints import Constraints

KNOWN = {
    "three clusters": three_clusters()[:2],
    "iris": load_iris(return_X_y=True),
    "wine": load_wine(return_X_y=True),
    "rare classes": allometric(12, 700),
}


def assert_optimal(training, optimum):
    assert training.converged
    assert training.gap <= 1e-6
    assert training.loss == pytest.approx(optimum, rel=1e-6)
    assert training.loss * (1 - training.gap) <= optimum * (1 + 1e-8), "the bound must be a true one"


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("name", KNOWN)
def test_matches_clarabel(name, standardize):
    values, labels = KNOWN[name]
    optimum = clarabel_optimum(standardised(values) if standardize else values, labels)
    assert_optimal(fit(values, labels, standardize=standardize, folds=0), optimum)


def awkward(kind, random):
    classes = 2 if kind == "two classes" else random.integers(3, 6)
    labels = np.arange(random.choice([12, 90, 900])) % classes
    if kind == "classes of one row":
        labels = np.concatenate([labels, [classes, classes + 1]])
    features = 1 if kind == "one feature" else 3
    apart = {"separable": 30, "pure noise": 0}.get(kind, 1.5)
    values = apart * random.normal(size=(classes + 2, features))[labels]
    values += (
        random.standard_cauchy(values.shape) if kind == "heavy tails" else random.normal(size=values.shape)
    )
    if kind == "duplicate rows":
        values = values.round()
    if kind == "constant columns":
        values[:, 1:] = [0.1, 0]
    if kind == "repeated columns":
        values[:, 1] = 1000 * values[:, 0]
    return values, labels


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "kind",
    [
        *("two classes", "classes of one row", "separable", "duplicate rows", "constant columns"),
        *("repeated columns", "one feature", "pure noise", "heavy tails"),
    ],
)
def test_awkward_data_matches_clarabel(kind, seed):
    random = np.random.default_rng([seed, len(kind)])
    values, labels = awkward(kind, random)
    options = {"regularization": 10.0 ** random.integers(-4, 1), "delta": random.choice([0.5, 1, 3])}
    optimum = clarabel_optimum(standardised(values), labels, **options)
    assert_optimal(fit(values, labels, folds=0, **options), optimum)


@pytest.mark.parametrize("kind", ["classes of one row", "separable", "pure noise", "heavy tails"])
def test_the_estimate_for_a_large_theta_leads_to_the_same_optimum(kind, monkeypatch):
    monkeypatch.setattr(warm_start, "MANY_COEFFICIENTS", 0)
    monkeypatch.setattr(warm_start, "ROWS_WORTH_SAMPLING", np.inf)
    monkeypatch.setattr(active_set, "FEW_PAIRS", 0)
    values, labels = awkward(kind, np.random.default_rng(2))
    assert_optimal(fit(values, labels, folds=0), clarabel_optimum(standardised(values), labels))


def test_balanced_weights_match_clarabel():
    values, labels = allometric(5, 800)
    weights = 1 / (5 * np.bincount(labels)[labels])
    centred = values - weights @ values
    optimum = clarabel_optimum(centred / np.sqrt(weights @ centred**2), labels, weights=weights)
    assert_optimal(fit(values, labels, class_weight="balanced", folds=0), optimum)


def test_a_bad_estimate_costs_only_rounds(monkeypatch):
    values, labels, _ = three_clusters(1500)
    expected = active_set.solve(problem_of(values, labels))
    monkeypatch.setattr(active_set, "warm_starts", lambda *_: [np.random.default_rng(0).normal(size=(3, 3))])
    found = active_set.solve(problem_of(values, labels))
    assert found.converged
    assert found.history[-1].total == pytest.approx(expected.history[-1].total, rel=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_the_bound_holds_for_multipliers_that_break_the_bias_constraints(seed):
    random = np.random.default_rng(seed)
    values, labels = random.normal(size=(40, 2)), np.repeat([0, 1], [34, 6])
    problem = problem_of(values, labels, regularization=10.0)
    pairs = Constraints(problem.rows.columns, np.full(40, 1 / 40), problem.rows.labels, problem.class_pairs)
    alpha = random.uniform(0.3, 0.7, 40) / 40
    optimum = clarabel_optimum(standardised(values), labels, regularization=10.0)
    assert alpha.sum() > 1.3 * optimum, "unrepaired, these multipliers would claim too much"
    assert interior_point.lower_bound(problem, pairs, np.array([alpha, 1 / 40 - alpha])) <= optimum


def test_says_when_it_did_not_converge(monkeypatch):
    monkeypatch.setattr(interior_point, "MAX_ITERATIONS", 2)
    training = fit(*KNOWN["iris"], folds=0)
    assert not training.converged
    assert 1e-6 < training.gap <= 1
    assert any("relative gap" in note for note in training.notes)


def test_history_falls_from_zero_to_the_stored_theta():
    values, labels, _ = three_clusters()
    training = fit(values, labels, standardize=False, folds=0)
    losses = [entry.loss for entry in training.history]
    assert len(losses) > 4
    assert (np.diff(losses) < 0).all()
    assert losses[0] == pytest.approx(loop_loss(with_bias(values), labels, np.zeros((3, 3)), 0.001)[0])
    assert losses[-1] == pytest.approx(loop_loss(with_bias(values), labels, training.model.theta, 0.001)[0])


def test_repeating_every_row_leaves_the_optimum():
    values, labels, _ = three_clusters(1000)
    many = fit(np.tile(values, (60, 1)), np.tile(labels, 60), folds=0)
    assert_optimal(many, clarabel_optimum(standardised(values), labels))


@pytest.mark.parametrize("shape", ["many classes", "many features", "two rows among many"])
def test_large_shapes_converge(shape):
    values, labels, _ = three_clusters(20_000)
    if shape == "many classes":
        values, labels = allometric(150, 1200)
    elif shape == "many features":
        values, labels = np.random.default_rng(0).normal(size=(600, 200)), labels[:600]
    else:
        labels[:2] = 3
    assert fit(values, labels, folds=0).gap <= 1e-6


@pytest.mark.parametrize("class_weight", ["none", "balanced"])
@pytest.mark.parametrize("kind", ["lopsided", "very lopsided", "noise", "rounded"])
def test_pairs_that_crowd_the_hinge_are_solved_in_few_rows(kind, class_weight, monkeypatch):
    random = np.random.default_rng(len(kind))
    shares = {"lopsided": [0.98, 0.01, 0.01], "very lopsided": [0.9996, 2e-4, 2e-4]}.get(kind)
    labels = random.choice(3, 100_000, p=shares)
    values = 0.7 * (kind != "noise") * random.normal(size=(3, 4))[labels] + random.normal(size=(100_000, 4))
    sizes, minimise = [], active_set.minimise
    monkeypatch.setattr(
        active_set, "minimise", lambda *given: sizes.append(len(given[1].costs)) or minimise(*given)
    )
    given = {"class_weight": class_weight, "folds": 0}
    values = values.round() if kind == "rounded" else values
    training, by_another_route = fit(values, labels, **given), fit(values, labels, tolerance=0.01, **given)
    assert training.converged and max(sizes) < 20_000
    assert (
        by_another_route.loss * (1 - by_another_route.gap)
        <= training.loss
        <= by_another_route.loss * (1 + 1e-6)
    )


def test_merged_groups_reach_the_optimum_that_single_pairs_do(monkeypatch):
    random = np.random.default_rng(0)
    labels = random.choice(3, 3000, p=[0.96, 0.02, 0.02])
    values = 0.5 * labels[:, None] + random.normal(size=(3000, 2))
    reduction = active_set.WorkingSet
    monkeypatch.setattr(
        active_set, "WorkingSet", lambda problem, band, room: reduction(problem, band, room=100)
    )
    assert_optimal(fit(values, labels, folds=0), clarabel_optimum(standardised(values), labels))
