"""Landmarks are aligned as one shape, so that nothing depends on how a wing lay."""

import json
from itertools import combinations

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes

from tests.svm.fitting import fit, version_of
from tests.svm.test_model import documented_answer
from tests.wings import NAMES, OUTLINE, columns, features, photographed, wings
from wingspan.errors import InvalidInput
from wingspan.operations.decision_map import decision_map
from wingspan.operations.model_file import export_version, import_version
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import MapOptions
from wingspan.schemas.version import Feature, StoredVersion
from wingspan.svm import Classifier
from wingspan.svm.preprocessing.bases import BASES
from wingspan.svm.preprocessing.procrustes import Procrustes
from wingspan.svm.shape import find_landmarks

POINTS, LABELS = wings()
FRESH, FRESH_LABELS = wings(300, seed=1)
RAW = columns(photographed(POINTS, 0))


@pytest.fixture(scope="module")
def training():
    return fit(RAW, LABELS, features=features())


def named(*names):
    return [Feature(name, None) for name in names]


def without(points, count, seed=0):
    """Each wing lacks so many landmarks."""
    lost = np.random.default_rng(seed).random(points.shape).argsort(axis=1) < count
    return np.where(lost, complex(np.nan, np.nan), points)


@pytest.mark.parametrize("pattern", ["{a}{n}", "{a}0{n}", "LM{n}{a}", "{A}.{n}", "{n}_{A}", "apex {n} {a}"])
def test_pairs_are_found_by_their_names_in_any_order(pattern):
    names = [pattern.format(a=axis, A=axis.upper(), n=number) for axis in "yx" for number in (1, 2, 3)]
    found = find_landmarks(named("thorax", *names), None)
    assert (found.x, found.y) == ([4, 5, 6], [1, 2, 3])


@pytest.mark.parametrize("names", ["x1 y1 x2 y2", "x1 x2 x3 x4 x5 x6", "x1 y2 x3 y4 x5 y6", "max may sex"])
def test_fewer_than_three_pairs_are_no_shape(names):
    assert find_landmarks(named(*names.split()), None) is None
    with pytest.raises(InvalidInput, match="three or more pairs"):
        find_landmarks(named(*names.split()), True)


def test_landmarks_in_three_dimensions_are_not_flattened():
    solid = named(*(f"{axis}{number}" for number in "1234" for axis in "xyz"))
    found = fit(RAW[:, :12], LABELS, features=solid, folds=0)
    assert not found.options.shape and any("have a z too" in note for note in found.notes)
    with pytest.raises(InvalidInput, match="only flat shapes"):
        find_landmarks(solid, True)


def test_coordinates_in_several_units_are_refused():
    with pytest.raises(InvalidInput, match="need one unit"):
        find_landmarks([Feature("x1", "cm"), *features(unit="mm")[1:]], None)


def test_raw_wings_are_told_apart_only_when_aligned(training):
    plain, fresh = fit(RAW, LABELS, features=features(), shape=False), columns(photographed(FRESH, 1))
    assert (training.options.shape, plain.options.shape) == (True, False)
    assert np.mean(training.model.predict(fresh).label == FRESH_LABELS) > 0.98
    assert np.mean(plain.model.predict(fresh).label == FRESH_LABELS) < 0.6
    assert training.model.predict(fresh).unfamiliar.mean() < 0.03


def test_the_alignment_is_scipys(training):
    reference = columns(training.model.pipeline.step(Procrustes).reference)
    for raw, residuals in zip(RAW, training.model.pipeline.measurements(RAW.T).T, strict=True):
        centred = raw.reshape(-1, 2) - raw.reshape(-1, 2).mean(axis=0)
        turn, agreement = orthogonal_procrustes(centred, reference)
        np.testing.assert_allclose(
            reference + residuals.reshape(-1, 2), centred @ turn / agreement, atol=1e-9
        )


def test_the_reference_is_fitted_inside_each_fold(monkeypatch):
    sizes, real = [], Procrustes.fit
    monkeypatch.setattr(
        Procrustes, "fit", lambda rows, context: sizes.append(len(rows)) or real(rows, context)
    )
    fit(RAW, LABELS, features=features())
    assert sorted(sizes) == [120] * 5 + [150]


@pytest.mark.parametrize("gaps", [0, 2])
def test_how_a_wing_lies_changes_no_answer(training, gaps):
    one, other = (
        training.model.predict(columns(photographed(without(FRESH, gaps), seed))) for seed in (1, 2)
    )
    for found, expected in zip(one, other, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_nor_does_how_the_training_wings_lay_or_their_order():
    points, labels = wings(apart=0.03)
    points[::9], order = without(points[::9], 1), np.random.default_rng(0).permutation(len(points))
    one = fit(columns(photographed(points, 1)), labels, features=features())
    other = fit(columns(photographed(points, 2))[order], labels[order], features=features())
    assert one.evaluation.accuracy < 1 and one.evaluation.confusion == other.evaluation.confusion
    assert one.options == other.options
    answers = [each.model.predict(columns(FRESH)).probabilities for each in (one, other)]
    np.testing.assert_allclose(*answers, atol=1e-4)


def test_a_wing_that_is_listed_again_in_another_pose_is_held_out_with_itself():
    twice = np.vstack([RAW, columns(photographed(POINTS, 5))])
    found = fit(twice, np.tile(LABELS, 2), features=features())
    assert any(note.startswith("50% of rows are the same") for note in found.notes)


def test_two_landmarks_in_the_wrong_order_are_unfamiliar(training):
    for pair in map(list, combinations(range(len(OUTLINE)), 2)):
        swapped = FRESH.copy()
        swapped[:, pair] = FRESH[:, pair[::-1]]
        assert training.model.predict(columns(photographed(swapped, 3))).unfamiliar.all(), pair


def test_such_a_training_wing_is_named_and_blinds_nothing():
    points = POINTS.copy()
    points[6, [0, 4]] = points[6, [4, 0]]
    found = fit(columns(photographed(points, 0)), LABELS, features=features())
    assert any(note.startswith("Row 7 lies far") for note in found.notes)
    assert found.model.predict(columns(points[6:7])).unfamiliar.all()
    assert np.mean(found.model.predict(columns(FRESH)).label == FRESH_LABELS) > 0.98


def test_size_counts_only_where_it_is_real():
    points, labels = wings(apart=0)
    sized = photographed(points * (1 + 0.2 * labels[:, None]), 0, magnify=False)
    scale = np.random.default_rng(0).uniform(0.002, 0.02, len(points))
    pixels = sized / scale[:, None]
    with_scale = fit(columns(pixels, scale), labels, features=features("SCALE"))
    in_mm = fit(columns(sized), labels, features=features(unit="mm"))
    for found in (with_scale, in_mm):
        assert found.evaluation.accuracy > 0.98 and "centroid size" in found.terms[len(NAMES)]
    by_hand = np.sqrt(np.square(np.abs(sized - sized.mean(axis=1, keepdims=True))).sum(axis=1))
    np.testing.assert_allclose(with_scale.model.pipeline.measurements(columns(pixels, scale).T)[-1], by_hand)
    for unit in (None, "px"):
        assert fit(columns(sized), labels, features=features(unit=unit)).evaluation.accuracy < 0.5


def test_one_scale_for_all_is_not_called_useless():
    found = fit(columns(POINTS, np.full(len(POINTS), 0.01)), LABELS, features=features("SCALE"), folds=0)
    assert not any("never vary" in note for note in found.notes)


def test_wings_with_gaps_are_familiar_and_honestly_named():
    """The classes lie far apart, so a missing landmark is not where the reference has it."""
    points, labels = wings(240, classes=12, apart=0.3)
    model = fit(columns(photographed(points, 0)), labels, features=features()).model
    fresh, truth = wings(600, seed=1, classes=12, apart=0.3)
    of_whole = model.predict(columns(fresh)).unfamiliar.mean()
    for lost, least in {1: 0.97, 3: 0.85, 5: 0.3}.items():
        answers = model.predict(columns(photographed(without(fresh, lost), 1)))
        right = np.mean(answers.label == truth)
        assert right > least and answers.unfamiliar.mean() < of_whole + 0.02
        assert answers.probabilities.max(axis=1).mean() == pytest.approx(right, abs=0.07)


def test_no_training_wing_need_be_whole():
    found = fit(columns(photographed(without(POINTS, 1), 0)), LABELS, features=features())
    answers = found.model.predict(columns(FRESH))
    assert np.mean(answers.label == FRESH_LABELS) > 0.97 and answers.unfamiliar.mean() < 0.05


def test_half_a_landmark_is_a_gap_in_both(training):
    half, both = columns(FRESH), columns(FRESH)
    half[:, 2], both[:, 2:4] = np.nan, np.nan
    np.testing.assert_array_equal(*(training.model.predict(each).probabilities for each in (half, both)))


@pytest.mark.parametrize("lost", [6, 7, 8])
def test_too_few_landmarks_are_unfamiliar(training, lost):
    answers = training.model.predict(columns(without(FRESH, lost)))
    assert answers.unfamiliar.all() and not answers.typicality.any()


def test_training_rows_with_too_few_landmarks_are_named():
    points = POINTS.copy()
    points[[3, 10]] = without(points[[3, 10]], 6)
    found = fit(columns(points), LABELS, features=features())
    assert [note[-6:] for note in found.notes if note.startswith("Row")] == ["4, 11."]
    assert found.model.predict(columns(FRESH)).unfamiliar.mean() < 0.03


@pytest.mark.parametrize("missing", ["fill", "skip"])
def test_landmarks_in_one_spot_or_beyond_computing_are_unfamiliar(missing):
    model = fit(columns(POINTS), LABELS, features=features(unit="mm"), missing=missing).model
    answers = model.predict(columns(np.array([0 * OUTLINE, 0 * OUTLINE + 5, 1e90 * OUTLINE])))
    assert answers.unfamiliar.all() and np.isfinite(answers.scores).all()


def mixed_version(size, **options):
    """A shape with gaps, beside a mass and a category. Also its rows."""
    random = np.random.default_rng(0)
    others = [np.exp(random.normal(LABELS, 0.5)), *([random.normal(1, 0.02, 150)] * (size == "SCALE"))]
    table = columns(photographed(POINTS, 0, magnify=False), *others, random.integers(2, size=150))
    table[random.random(table.shape) < 0.03] = np.nan
    table[0, 4:16] = np.nan
    given = features("mass", "SCALE") if size == "SCALE" else features("mass", unit=size)
    return version_of(table, LABELS, sizes=[2], features=given, **options), table


@pytest.mark.parametrize(
    ("size", "basis"), [("SCALE", basis) for basis in BASES] + [("mm", "linear"), (None, None)]
)
def test_the_documented_recipe_gives_the_same_answers(size, basis):
    version, table = mixed_version(size, basis=basis)
    text, answer = version.model_dump_json(), documented_answer()
    model = Classifier.load(StoredVersion.model_validate_json(text))
    rows = [[*row[:-1], None if np.isnan(row[-1]) else str(int(row[-1]))] for row in table]
    scores, probabilities = zip(*(answer(json.loads(text), row) for row in rows), strict=True)
    together = model.predict(table)
    np.testing.assert_allclose(together.scores, scores, atol=1e-4)
    np.testing.assert_allclose(together.probabilities, probabilities, atol=1e-4)
    np.testing.assert_array_equal([model.predict(row[None]).scores[0] for row in table], together.scores)


@pytest.mark.parametrize("size", ["SCALE", "mm", None])
def test_the_map_is_of_wings_that_can_be_sent_back(size):
    version, table = mixed_version(size)
    model, drawn = Classifier.load(version), decision_map(version, MapOptions(separating=True))
    assert drawn.agreement > 0.95 and len(drawn.origin) == len(version.features)
    dots = model.predict(np.array(drawn.specimen_cells, float))
    np.testing.assert_allclose(dots.scores[1:], model.predict(table).scores[1:], atol=1e-4)
    for x, y in [(40, 60), (100, 100), (150, 90)]:
        z = (
            drawn.origin
            + drawn.x.values[x] * np.array(drawn.x.moves)
            + drawn.y.values[y] * np.array(drawn.y.moves)
        )
        point = np.where([floor is None for floor in drawn.floor], z, np.exp(z))
        assert model.predict(np.append(point, np.nan)[None]).label[0] == drawn.regions[y][x]


@pytest.mark.parametrize("size", ["SCALE", "mm", None])
def test_a_model_file_answers_alike_and_has_a_map(size):
    version, table = mixed_version(size)
    copy = import_version(export_version(version), Limits())
    np.testing.assert_array_equal(*(Classifier.load(each).predict(table).scores for each in (version, copy)))
    drawn = decision_map(copy, MapOptions())
    assert drawn.x.values[0] < version.sample.medians[0] < drawn.x.values[-1]
    assert not np.all(drawn.unfamiliar)


@pytest.mark.parametrize("damage", [{"x": [0] * 8}, {"scale": 3}, {"reference": [(0.0, 1.0)]}])
def test_a_model_file_whose_shape_does_not_fit_is_refused(damage):
    version = version_of(RAW, LABELS, features=features(), folds=0)
    transform = version.transform.model_copy(
        update={"shape": version.transform.shape.model_copy(update=damage)}
    )
    with pytest.raises(InvalidInput, match="'shape' does not fit"):
        import_version(export_version(version.model_copy(update={"transform": transform})), Limits())
