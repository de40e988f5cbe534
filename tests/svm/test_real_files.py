import numpy as np
import pytest

from benchmarks.accuracy import held_out, right_on_wings, wingspan_on
from benchmarks.doubt import on_new_sources
from benchmarks.tables import RAW_WINGS, procrustes_lda, read, read_wings
from tests.measurements import FOLDER, need_tasks
from tests.svm.fitting import fit
from wingspan.svm.grouping.groups import find_groups
from wingspan.svm.rows import Rows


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


def test_genera_of_several_species_are_not_taken_for_repeated_specimens():
    values, names, _ = read(FOLDER, "ants")
    rows, _ = Rows.sort(values, np.unique(names, return_inverse=True)[1])
    with np.errstate(all="ignore"):
        assert find_groups(rows, values.shape[1], [], {}).repeats is None


def test_a_new_population_is_foretold_and_answered_honestly():
    new, known, found = on_new_sources(FOLDER, "drosophila")
    assert found == {"Population"}
    assert (new["reported"], new["confidence"]) == pytest.approx((new["right"],) * 2, abs=3)
    assert known["confidence"] == pytest.approx(known["right"], abs=3)


def test_shape_tells_wings_apart():
    assert held_out(FOLDER, "orthetrum_wings")["right"] >= 70


def test_raw_wings_are_named_as_well_as_by_the_fields_own_method():
    found = []
    for name in RAW_WINGS:
        values, names, features = read_wings(FOLDER, name)
        found.append(
            [right_on_wings(each, values, names) for each in (wingspan_on(features), procrustes_lda)]
        )
    ours, theirs = np.mean(found, axis=0)
    assert ours >= 85 and ours >= theirs - 1, found


def test_the_two_mistyped_dragonflies_are_named():
    values, names, _ = read(FOLDER, "dragonflies")
    first, second = sorted(np.argsort(values[:, 1])[-2:] + 1)
    assert any(note.startswith(f"Rows {first}, {second} lie far") for note in fit(values, names).notes)
