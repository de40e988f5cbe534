import numpy as np
import pytest

from benchmarks.accuracy import held_out
from benchmarks.tables import read
from tests.measurements import FOLDER, need_tasks
from tests.svm.fitting import fit


@pytest.fixture(autouse=True)
def real_files():
    need_tasks()


@pytest.mark.parametrize(
    ("name", "whole", "least"),
    [("bees", False, 59), ("pollinators", False, 61), ("penguins", True, 86), ("grasshoppers", True, 66)],
)
def test_defaults_are_accurate_honest_and_wary(name, whole, least):
    found = held_out(FOLDER, name, whole)
    assert found["right"] >= least
    assert (found["reported"], found["confidence"]) == pytest.approx((found["right"],) * 2, abs=5)
    assert found["unfamiliar"] <= 3
    if name == "grasshoppers":
        assert found["confidence, with gaps"] == pytest.approx(found["right, with gaps"], abs=7)
    else:
        assert found["x10"] >= 95


def test_shape_tells_wings_apart():
    assert held_out(FOLDER, "orthetrum_wings")["right"] >= 70


def test_the_two_mistyped_dragonflies_are_named():
    values, names, _ = read(FOLDER, "dragonflies")
    first, second = sorted(np.argsort(values[:, 1])[-2:] + 1)
    assert any(note.startswith(f"Rows {first}, {second} lie far") for note in fit(values, names).notes)
