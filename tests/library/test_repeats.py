"""Specimens that were measured more than once must not flatter the accuracy. The tables are synthetic."""

import numpy as np
import pandas as pd
import pytest

import wingspan

FEATURES = list("abcdef")


def specimens(count, seed, times=lambda random, count: 1, error=0.0):
    """Of three faint classes."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 3
    values = 10 + random.normal(size=(count, 6)) + 0.2 * labels[:, None]
    rows = np.arange(count).repeat(times(random, count))
    table = pd.DataFrame(values[rows] + random.normal(0, error, (len(rows), 6)), columns=FEATURES)
    return table.assign(label=labels[rows].astype(str)), rows


def one_to_six(random, count):
    return random.integers(1, 7, count)


def a_third_thrice(random, count):
    return np.where(random.random(count) < 1 / 3, 3, 1)


def assert_honest(model):
    fresh, _ = specimens(3000, seed=99)
    low, high = model.version.evaluation.interval
    assert low <= np.mean(model.predict(fresh).label == fresh["label"]) <= high
    assert model.predict(fresh).unfamiliar.mean() <= 0.03


@pytest.mark.parametrize("times", [one_to_six, a_third_thrice])
@pytest.mark.parametrize("seed", range(2))
def test_repeats_of_uneven_number_are_found(times, seed):
    model = wingspan.train(specimens(90, seed, times, error=0.05)[0], features=FEATURES)
    assert "close sets of" in " ".join(model.version.notes)
    assert_honest(model)


@pytest.mark.parametrize(("name", "cell"), [("Specimen", lambda row: row // 3), ("pin", "P{}".format)])
def test_an_unused_id_shows_repeats_that_lie_too_far_apart_to_show_themselves(name, cell):
    table, rows = specimens(90, 0, one_to_six, error=0.45)
    assert "close" not in " ".join(wingspan.train(table, features=FEATURES).version.notes)
    table[name] = list(map(cell, rows))
    model = wingspan.train(table[:-40], features=FEATURES)
    assert (model.version.found_id, model.version.id) == (name, None)
    assert f"id='{name}'" in " ".join(model.version.notes)
    assert_honest(model)
    grown = wingspan.train(table[-40:], add_to=model).version
    assert grown.theta == wingspan.train(table, features=FEATURES).version.theta
    assert wingspan.train(table[-40:].drop(columns=name), add_to=model).version.found_id == name


def test_columns_that_are_no_ids_are_left_alone():
    table, _ = specimens(300, 0)
    by_size = table["a"].rank().astype(int)
    others = table.assign(
        sample_no=np.arange(300) // 9,  # rows that only follow each other
        mass=by_size // 4,  # a measurement in whole numbers
        length=table["a"].round(2),
        species=table["label"] + (by_size // 9).astype(str),
    )
    version = wingspan.train(others, features=FEATURES).version
    assert version.found_id is None
    assert version.theta == wingspan.train(table, features=FEATURES).version.theta
