"""Counting a catch. The tables are synthetic."""

import numpy as np
import pandas as pd
import pytest

import wingspan
from tests.bees import FEATURES, SPECIES, bees, scaled

SCATTER = 0.2  # so that the species overlap


@pytest.fixture(scope="module")
def trained():
    return wingspan.train(bees(1500, mix=(8, 1, 1), scatter=SCATTER), features=FEATURES)


def column(found, name):
    return np.array([getattr(each, name) for each in found.classes])


def truth(model, catch):
    return (
        catch["species"][~model.predict(catch, check=False).unfamiliar]
        .value_counts()
        .reindex(SPECIES, fill_value=0)
    )


def test_counts_beat_the_tally_and_their_intervals_hold(trained):
    random, errors, held = np.random.default_rng(0), np.zeros(2), []
    for seed in range(1, 41):
        catch = bees(200, seed, random.dirichlet([1, 1, 1]), scatter=SCATTER)
        found, true = trained.count(catch, check=False), truth(trained, catch).to_numpy()
        errors += [np.abs(column(found, name) - true).sum() for name in ("count", "named")]
        low, high = column(found, "interval").T
        held.extend((low <= true) & (true <= high))
        assert column(found, "count").sum() == pytest.approx(200 - found.unfamiliar, abs=0.2)
    assert errors[0] < 0.5 * errors[1] and 0.85 <= np.mean(held) <= 0.99


def test_named_is_the_tally_of_familiar_rows_and_the_rest_are_counted_apart(trained):
    catch = pd.concat([bees(100, 1, scatter=SCATTER), scaled(bees(7, 2), wing=100)], ignore_index=True)
    catch.loc[3, FEATURES] = np.nan
    found, answers = trained.count(catch), trained.predict(catch)
    labels = pd.Series(answers.label[~answers.unfamiliar]).value_counts()
    assert column(found, "named").tolist() == labels.reindex(SPECIES, fill_value=0).tolist()
    assert (found.rows, found.unfamiliar) == (106, answers.unfamiliar.sum()) and found.unfamiliar >= 7
    assert "Not counted: row 4" in found.notes[0]


def test_a_catch_of_nothing_familiar_counts_none(trained):
    found = trained.count(scaled(bees(3, 1), wing=100))
    assert (found.unfamiliar, column(found, "interval").tolist()) == (3, [[0, 0]] * 3)


def test_a_long_catch_whose_classes_take_turns_is_counted_by_all_its_rows(trained):
    parts = [bees(30_000, at + 1, mix, scatter=SCATTER) for at, mix in enumerate(np.eye(3)[1:])]
    catch = pd.concat(parts).sort_index(kind="stable")
    found, true = trained.count(catch), truth(trained, catch).to_numpy()
    low, high = column(found, "interval").T
    assert np.abs(column(found, "count") - true).max() < 4_000 and ((low <= true) & (true <= high)).sum() >= 2


@pytest.mark.parametrize(
    ("weeks", "expected"),
    [([52] * 10 + [1] * 10, ["52", "1"]), ([10, None, 9, 1] * 5, ["1", "9", "10", None])],
)
def test_groups_keep_the_order_of_a_sorted_table_and_else_ascend(trained, weeks, expected):
    catch = bees(20, 1).assign(week=pd.array(weeks, "Int64"))
    assert [group.value for group in trained.count(catch, by="week").groups] == expected


def test_groups_have_their_own_mixes_and_leave_the_whole_as_it_is(trained):
    traps = {"north": (1, 0, 0), "South": (0, 0, 1), None: (0, 1, 0)}
    parts = [
        bees(150, at + 1, mix, scatter=SCATTER).assign(trap=trap)
        for at, (trap, mix) in enumerate(traps.items())
    ]
    catch = pd.concat(parts, ignore_index=True)
    catch.loc[160, "trap"] = "south "
    found = trained.count(catch, by="trap")
    assert [(group.value, group.rows) for group in found.groups] == [(trap, 150) for trap in traps]
    counts = np.array([column(group, "count") for group in found.groups])
    assert (counts[np.array(list(traps.values())) == 1] > 120).all()
    assert found.classes == trained.count(catch).classes


def test_a_column_that_cannot_group_is_refused(trained):
    catch = bees(2_100, 1, first_id=1)
    with pytest.raises(wingspan.NoSuchColumn, match="'week'"):
        trained.count(catch, by="week")
    with pytest.raises(wingspan.InvalidInput, match="at most 2,000 groups"):
        trained.count(catch, by="id")


def test_classes_that_cannot_be_told_apart_get_wide_intervals_and_a_note():
    table = bees(900)
    table.loc[(table["species"] == SPECIES[0]) & (table["sex"] == "F"), "species"] = "Bombus cryptarum"
    found = wingspan.train(table, features=FEATURES).count(bees(300, 1, mix=(2, 1, 0)))
    widths = {each.label: np.ptp(each.interval) for each in found.classes}
    assert min(widths["Bombus cryptarum"], widths[SPECIES[0]]) > 150 and widths[SPECIES[1]] < 10
    assert "'Bombus cryptarum' and 'Bombus lucorum'" in found.notes[0] and "pascuorum" not in found.notes[0]


def test_rows_listed_four_times_make_no_interval_surer(trained):
    catch = bees(100, 1, scatter=SCATTER)
    once, often = (
        np.ptp(column(trained.count(each), "interval"), axis=1) for each in (catch, pd.concat([catch] * 4))
    )
    assert often == pytest.approx(4 * once, rel=0.2)


def test_a_model_with_no_probabilities_counts_too():
    found = wingspan.train(bees(300), features=FEATURES, folds=0).count(catch := bees(90, 1, mix=(0, 1, 2)))
    assert column(found, "count")[1] == pytest.approx((catch["species"] == SPECIES[1]).sum(), abs=2)
