import numpy as np
import pytest

from tests.problems import allometric, three_clusters
from tests.svm.fitting import fit


def survey(values, labels):
    """The region does not depend on the fit, so make that cheap."""
    return fit(values, labels, folds=0, regularization=1.0)


def unfamiliar(training, values):
    return training.model.predict(np.array(values, dtype=float)).unfamiliar.mean()


@pytest.mark.parametrize("mistyped", [0, 8])
@pytest.mark.parametrize("classes", [3, 12, 80])
def test_real_rows_are_familiar_and_slips_are_not(classes, mistyped):
    values, labels = allometric(classes, 1600, seed=classes)
    seen, unseen = values[:800].copy(), values[800:]
    seen[:mistyped, 0] *= 10
    training = survey(seen, labels[:800])
    assert unfamiliar(training, unseen) <= 0.03
    assert unfamiliar(training, unseen * [10, 1]) >= 0.95
    assert unfamiliar(training, unseen * [1, 1000]) >= 0.95
    assert unfamiliar(training, unseen[:, ::-1]) >= 0.95
    assert unfamiliar(training, [[unseen[:, 0].max(), unseen[:, 1].min()]]) == 1


def test_signed_columns_and_the_space_between_classes():
    values, labels, _ = three_clusters()
    values[labels == 0] += 30
    training = survey(values, labels)
    assert unfamiliar(training, values) <= 0.01
    assert unfamiliar(training, [[15, 15]]) == 1


def test_a_signed_column_beside_a_size():
    values, labels = allometric(3, 300)
    values[:, 1] = np.random.default_rng(0).normal(size=300)
    training = survey(values, labels)
    assert unfamiliar(training, values) <= 0.01
    assert unfamiliar(training, values * [100, 1]) == unfamiliar(training, values + np.array([0, 20])) == 1


def test_many_features_keep_the_stored_region_small():
    values = np.random.default_rng(0).normal(size=(900, 200))
    training = survey(values[:600], np.arange(600) % 3)
    assert len(training.model.novelty.stored().model_dump_json()) < 40_000
    assert unfamiliar(training, values[600:]) <= 0.03
    assert unfamiliar(training, 3 * values[600:]) == 1


def test_mistyped_rows_are_named_and_clean_rows_are_not():
    values, labels = allometric(3, 60)
    assert survey(values, labels).notes == []
    values[[4, 41], 1] *= [10, 0.1]
    (note,) = survey(values, labels).notes
    assert note.startswith("Rows 5, 42 lie far")


def test_a_mistyped_row_is_found_beyond_the_sample():
    values, labels = allometric(3, 100_000)
    values[77_776, 1] *= 10
    (note,) = survey(values, labels).notes
    assert note.startswith("Row 77777 lies far")
