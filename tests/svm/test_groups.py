"""Rows of one specimen or group must not flatter the accuracy."""

import numpy as np
import pytest

from tests.problems import three_clusters
from tests.svm.fitting import fit, version_of
from wingspan.svm.selection.metrics import independent_rows, paired_difference


def faint_classes(rows=90, seed=0):
    """Wide enough for a model to learn its rows by heart."""
    random, labels = np.random.default_rng(seed), np.arange(rows) % 3
    return 10 + random.normal(size=(rows, 25)) + 0.25 * labels[:, None], labels


@pytest.mark.parametrize(("times", "noise"), [(2, 0), (4, 0), (2, 0.01), (3, 0.01), (6, 0.01)])
def test_listing_or_measuring_every_specimen_again_gains_nothing(times, noise):
    values, labels = faint_classes()
    again = np.tile(values, (times, 1)) * np.random.default_rng(1).normal(1, noise, (90 * times, 25))
    plain, repeated = fit(values, labels), fit(again, np.tile(labels, times))
    assert repeated.evaluation.accuracy < plain.evaluation.accuracy + 0.08
    assert repeated.evaluation.independent_rows < 100
    assert (f"sets of {times}" if noise else "the same as another") in " ".join(repeated.notes)


def test_coarse_measurements_that_coincide_are_no_copies():
    values, labels, _ = three_clusters(300, 0)
    assert fit(values.round(), labels).evaluation.independent_rows == 900
    with_sex = np.column_stack([values.round(), np.arange(900) % 2])
    assert fit(with_sex, labels, sizes=[2]).evaluation.independent_rows == 900


def test_a_group_is_held_out_whole():
    random, site = np.random.default_rng(0), np.arange(600) // 20
    values, labels = random.normal(size=(30, 6))[site] + random.normal(0, 0.1, (600, 6)), site % 2
    assert fit(values, labels).evaluation.accuracy > 0.95
    grouped = fit(values, labels, groups=[site]).evaluation
    assert grouped.accuracy < 0.75 and grouped.independent_rows < 45


@pytest.mark.parametrize(("groups", "folds"), [(1, None), (2, 2), (3, 3)])
def test_few_groups_make_few_folds_even_if_each_is_a_class(groups, folds):
    values, labels, _ = three_clusters(30, 0)
    evaluation = fit(values, labels, groups=[labels % groups]).evaluation
    assert (evaluation and evaluation.folds) == folds
    assert not evaluation or evaluation.accuracy == 0


def test_the_order_of_rows_changes_nothing():
    values, labels = faint_classes()
    order = np.random.default_rng(0).permutation(90)
    assert np.array_equal(fit(values, labels).model.theta, fit(values[order], labels[order]).model.theta)


@pytest.mark.parametrize("rows_per_class", [60, 5000])
def test_planted_labels_lead_the_suspects(rows_per_class):
    labels = np.arange(3 * rows_per_class) % 3
    values = np.random.default_rng(0).normal(size=(len(labels), 3)) + 6 * np.eye(3)[labels]
    planted, typed = np.arange(8) * 20 + 1, labels.copy()
    typed[planted] = (labels[planted] + 1) % 3
    suspects = version_of(values, typed).suspects
    assert {(each.row - 1, int(each.likelier)) for each in suspects[:8]} == {
        (at, labels[at]) for at in planted
    }
    assert [each.probability for each in suspects] == sorted(
        (each.probability for each in suspects), reverse=True
    )


def test_the_paired_interval_covers_the_true_difference():
    random, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        kind = random.choice(4, 60, p=[0.6, 0.05, 0.15, 0.2])  # both right, the first, the second, neither
        _, (low, high) = paired_difference(kind <= 1, kind % 2 == 0, np.arange(60))
        covered += low <= 0.1 <= high
    assert 930 <= covered <= 975


def test_rows_that_fare_alike_count_as_one():
    assert independent_rows(np.repeat(np.arange(50) % 3 == 0, 4), np.arange(200) // 4) == 50
