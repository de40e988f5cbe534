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


def test_many_features_for_few_rows():
    values = np.random.default_rng(0).normal(size=(900, 200))
    training = survey(values[:600], np.arange(600) % 3)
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


@pytest.mark.parametrize("folds", [0, 5])
def test_typicality_is_the_share_of_real_rows_that_look_stranger(folds):
    values, labels = allometric(6, 9000)
    prediction = fit(values[:1000], labels[:1000], folds=folds).model.predict(values[1000:])
    for share in (0.02, 0.1, 0.5, 0.9):
        assert np.mean(prediction.typicality < share) == pytest.approx(share, abs=0.01 + 0.08 * share)
    assert (prediction.unfamiliar == (prediction.typicality < 0.005)).all()


@pytest.mark.parametrize("apart", [1, 2.5, 6])
def test_a_version_foretells_how_much_of_a_new_class_it_would_catch(apart):
    random, labels = np.random.default_rng(0), np.arange(1200) % 12
    values = apart * np.eye(12)[labels] + random.normal(size=(1200, 12))
    training = fit(values[labels < 10], labels[labels < 10])
    caught = unfamiliar(training, values[labels >= 10])
    assert training.evaluation.new_class_caught == pytest.approx(caught, abs=0.12)
    assert (caught > 0.8) == (apart == 6)


def test_a_rare_morph_is_familiar_to_its_class():
    values, labels = allometric(3, 900)
    winged = np.arange(900) % 12 == 0
    wings = np.where(winged, np.random.default_rng(0).normal(8, 0.5, 900), 0)
    table = np.column_stack([values, wings])
    training = survey(table[:600], labels[:600])
    assert unfamiliar(training, table[600:][winged[600:]]) <= 0.08
    assert unfamiliar(training, table[600:] * [10, 1, 1]) >= 0.95
    assert unfamiliar(training, table[winged] * [1, 1, 0.5]) >= 0.95


def test_a_mirrored_wing_is_unfamiliar_though_each_of_its_many_coordinates_is_in_range():
    random = np.random.default_rng(0)
    labels, shape = np.arange(400) % 4, random.normal(0, 30, (20, 2))
    wings = shape + random.normal(0, 2, (4, 20, 2))[labels] + random.normal(0, 1, (400, 20, 2))
    wings += random.uniform(500, 1500, (400, 1, 2))  # where each lay in its photograph
    training = survey(wings[:300].reshape(300, -1), labels[:300])
    assert unfamiliar(training, wings[300:].reshape(100, -1)) <= 0.03
    assert unfamiliar(training, (wings[300:] * [-1, 1] + [2000, 0]).reshape(100, -1)) == 1


def test_heavy_tails_in_a_wide_table_of_many_classes():
    random = np.random.default_rng(0)
    labels, widths = random.integers(32, size=4500), random.uniform(0.5, 1.5, 32)
    values = random.normal(size=(32, 50))[labels] + widths[labels, None] * random.standard_t(4, (4500, 50))
    training = fit(values[:1500], labels[:1500], folds=0, tolerance=0.1)
    assert unfamiliar(training, values[1500:]) <= 0.03


def test_a_wide_margin_does_not_excuse_a_row_that_lies_far_out():
    values, labels, _ = three_clusters()
    behind_its_class = [[-4.7, -4.7], [2, 7.2], [3, -8.2]]  # each by 5.2 deviations
    assert unfamiliar(fit(values, labels), behind_its_class) == 1


@pytest.mark.parametrize(("features", "spread"), [(1, 0.4), (1, 0.6), (2, 0.3), (2, 0.5)])
@pytest.mark.parametrize("seed", range(3))
def test_whole_numbers_that_take_few_values(features, spread, seed):
    labels = np.arange(3600) % 3
    values = np.random.default_rng(seed).normal(10 + 3 * labels[:, None], spread, (3600, features)).round()
    prediction = fit(values[:600], labels[:600]).model.predict(values[600:])
    assert prediction.unfamiliar.mean() <= 0.03
    if spread >= 0.5:  # with less, most rows of a class are one and the same
        assert prediction.typicality.mean() == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("rows", [10, 15])
def test_a_tiny_table_still_sees_a_wrong_unit(rows):
    for seed in range(12):
        labels = np.arange(rows) % 3
        values = np.random.default_rng(seed).normal(20 + labels[:, None], 1, (rows, 2)).round(1)
        assert unfamiliar(fit(values, labels), values * [1000, 1]) == 1
