"""Whether a catch was measured as the training rows were. The tables are synthetic, unless they are named."""

import warnings

import numpy as np
import pandas as pd
import pytest

import wingspan
from tests import wings
from tests.bees import FEATURES, bees, exchanged, scaled
from tests.measurements import FOLDER, need_tasks

pytestmark = pytest.mark.filterwarnings("ignore::wingspan.ShiftWarning")


@pytest.fixture(scope="module")
def trained():
    return wingspan.train(bees(600), features=FEATURES)


def ratios(shift):
    return {column.name: column.ratio for column in shift.columns}


def with_gaps(table, seed=0):
    gaps = np.random.default_rng(seed).random((len(table), 3)) < 0.25
    return table.assign(**dict(table[FEATURES].mask(gaps).items()))


def test_sound_catches_of_any_mix_and_size_are_left_alone(trained):
    mixes = [(1, 1, 1), (1, 0, 0), (0, 1, 0), (0, 1, 9), (5, 0, 1)]
    catches = [bees(rows, seed, mix) for seed, mix in enumerate(mixes * 8, 1) for rows in (20, 60, 900)]
    catches += [with_gaps(catch) for catch in catches[:30]]
    assert sum(trained.predict(catch).shift is not None for catch in catches) <= 0.03 * len(catches)


@pytest.mark.parametrize("mix", [(1, 1, 1), (0, 1, 0)])
@pytest.mark.parametrize("mangle", [lambda table: table, with_gaps])
@pytest.mark.parametrize(
    ("factors", "cause", "words"),
    [
        ({"wing": 0.1}, "unit", "'wing' runs about 10 times lower. Is it in cm, where the model has mm?"),
        ({"mass": 1000}, "unit", "Is it in mg, where the model has g?"),
        ({"wing": 1 / 25.4, "tongue": 1 / 25.4}, "unit", "Are they in inches, where the model has mm?"),
        ({"wing": 2}, "other", "2 times higher"),
        ({"wing": 1.08}, "bias", "% higher"),
    ],
)
def test_the_columns_the_factor_and_the_cause_are_named(trained, mix, mangle, factors, cause, words):
    shift = trained.predict(mangle(scaled(bees(80, 1, mix), **factors))).shift
    assert ratios(shift) == pytest.approx(factors, rel=0.04)
    assert shift.cause == cause and words in shift.detail


def test_swapped_columns_are_named(trained):
    shift = trained.predict(exchanged(bees(25, 1), "wing [mm]", "tongue [mm]")).shift
    assert (shift.cause, list(ratios(shift))) == ("swap", ["wing", "tongue"])


def test_a_swap_of_columns_of_nearly_one_size_is_named_but_opposite_biases_are_not_taken_for_one():
    random = np.random.default_rng(0)
    centres = np.log([10, 11.5, 5, 20]) + random.normal(0, 0.15, (4, 1))

    def draw(rows):
        labels = random.integers(4, size=rows)
        values = np.exp(centres[labels] + random.normal(0, 0.1, (rows, 4)))
        return pd.DataFrame(values, columns=list("abcd")).assign(label=[f"Kind {at}" for at in labels])

    def causes(catches):
        return [shift and shift.cause for shift in (model.predict(each).shift for each in catches)]

    model, weeks = wingspan.train(draw(400), features=list("abcd")), [draw(25) for _ in range(30)]
    assert causes(week.assign(a=week.b, b=week.a) for week in weeks).count("swap") >= 27
    assert "swap" not in causes(week.assign(a=week.a / 1.15, b=week.b * 1.15) for week in weeks)


def test_a_factor_on_a_column_around_zero_shows_in_its_scatter():
    def with_angle(table, seed, factor=1):
        return table.assign(angle=factor * np.random.default_rng(seed).normal(0, 3, len(table)))

    model = wingspan.train(with_angle(bees(300), 0), features=[*FEATURES, "angle"])
    assert sum(bool(model.predict(with_angle(bees(40, seed), seed)).shift) for seed in range(1, 41)) <= 2
    assert "angle" in ratios(model.predict(with_angle(bees(40, 1), 1, factor=57)).shift)


def test_strays_repeats_and_copies_are_no_shift(trained):
    strays = pd.concat([bees(45, 1), scaled(bees(15, 2), wing=3)])
    assert trained.predict(strays).shift is None
    found = 0
    for seed in range(1, 21):
        repeats = bees(25, seed).loc[np.arange(25).repeat(6)]
        again = repeats[FEATURES] * np.random.default_rng(seed).normal(1, 0.001, (150, 3))
        found += bool(trained.predict(repeats).shift) + bool(trained.predict(again).shift)
    assert found <= 2


def test_it_changes_no_answer_and_needs_twenty_rows(trained):
    catch = scaled(bees(20, 1), wing=0.1)
    with pytest.warns(wingspan.ShiftWarning, match="10 times lower"):
        checked = trained.predict(catch)
    with warnings.catch_warnings(action="error"):
        assert trained.predict(catch, check=False).to_pandas().equals(checked.to_pandas())
        assert trained.predict(catch[1:]).shift is None


@pytest.mark.parametrize("value", [0, -5, 1e30, 1e-300, np.nan])
def test_absurd_columns_are_judged_without_failing(trained, value):
    shift = trained.predict(bees(30, 1).assign(**{"mass [g]": value})).shift
    assert shift is None if np.isnan(value) else "mass" in ratios(shift)


def test_a_model_file_gives_the_same_shift_and_counts(trained, tmp_path):
    trained.save(tmp_path / "bees.json")
    catch = scaled(bees(60, 1), wing=1.05)
    assert wingspan.load(tmp_path / "bees.json").count(catch) == trained.count(catch)


@pytest.mark.parametrize(
    ("name", "factors"),
    [("ants", [0.1] * 10), ("heliconius", [1.05**2, 1.05, 1.05, 1.05, 1.05, 1, 1])],
)
def test_real_lengths_in_another_unit_or_with_a_bias(name, factors):
    task = need_tasks()[name]
    table = pd.read_csv(FOLDER / task["file"], low_memory=False, **task["read"])
    table = table[[task["label"], *task["features"]]].dropna().sample(frac=1, random_state=0)
    model = wingspan.train(table[300:1300], label=task["label"], features=task["features"], folds=0)
    catch = table[task["features"]][:300]
    assert model.predict(catch).shift is None
    found = ratios(model.predict(catch * factors).shift)
    assert found[task["features"][1]] == pytest.approx(factors[1], rel=0.2 if name == "ants" else 0.03)


def test_landmarks_in_another_order_are_named_as_such_and_posing_or_losing_some_is_no_shift():
    def table(points, seed):
        return pd.DataFrame(wings.columns(wings.photographed(points, seed)), columns=wings.NAMES)

    points, labels = wings.wings(300)
    model = wingspan.train(table(points, 0).assign(label=labels), features=wings.NAMES)
    catch = wings.wings(60, seed=1)[0]
    gappy = table(catch, 1)
    gappy.loc[::2, ["x3", "y3"]] = gappy.loc[::3, ["x6", "y6"]] = np.nan
    assert model.predict(gappy).shift is None
    shift = model.predict(table(catch[:, [1, 0, *range(2, 8)]], 1)).shift
    assert "another order" in shift.detail and set(ratios(shift).values()) == {None}
