import numpy as np
import pytest

from tests.samples import four_measurements, refusal, samples

NAMES = list("abcd")
CELLS = [(row, column) for row in range(0, 200, 22) for column in range(0, 200, 22)]


def drawn(server, model, **options):
    return server.http.get(f"/models/{model}/versions/1/map", params=options).raise_for_status().json()


def assert_regions_are_answers(server, version, map_, rows):
    answers = server.predict(rows, model=version["model"])["predictions"]
    assert [each["label"] for each in answers] == [
        version["classes"][map_["regions"][y][x]] for y, x in CELLS
    ]
    assert {each["label"] for each in answers} == set(version["classes"])
    return answers


def test_with_two_features_it_shows_what_predict_answers(server, model):
    version, map_ = server.train(samples(300), model=model), drawn(server, model, separating=True)
    rows = [{"wing_span": map_["x"]["values"][x], "weight": map_["y"]["values"][y]} for y, x in CELLS]
    answers = assert_regions_are_answers(server, version, map_, rows)
    assert [each["unfamiliar"] for each in answers] == [map_["unfamiliar"][y][x] for y, x in CELLS]
    assert len(map_["specimens"]) == len(map_["specimen_classes"]) == 900 and map_["agreement"] == 1
    refusal(server.http.get(f"/models/{model}/versions/1/map?x=1&y=1"), 422)


def test_other_columns_are_filled_as_gaps_are(server, model):
    version = server.train(four_measurements(), model=model, features=NAMES, categories="sex")
    map_, empty = drawn(server, model, x=3, y=1), dict.fromkeys([*NAMES, "sex"])
    rows = [empty | {"d": map_["x"]["values"][x], "b": map_["y"]["values"][y]} for y, x in CELLS]
    assert_regions_are_answers(server, version, map_, rows)


@pytest.mark.parametrize("missing", ["fill", "skip"])
def test_the_separating_directions_follow_their_formula_and_beat_two_features(server, model, missing):
    table = four_measurements()
    version = server.train(table, model=model, features=NAMES, categories="sex", missing=missing)
    map_ = drawn(server, model, separating=True)
    points = np.array([[map_["x"]["values"][x], map_["y"]["values"][y]] for y, x in CELLS])
    z = points @ [map_[axis]["moves"] for axis in "xy"]
    np.testing.assert_allclose(z @ np.transpose([map_[axis]["weights"] for axis in "xy"]), points, atol=1e-9)
    values = np.exp(map_["origin"] + z).tolist()
    rows = [dict(zip(NAMES, row, strict=True)) | {"sex": map_["categories"][0]} for row in values]
    assert_regions_are_answers(server, version, map_, rows)
    assert map_["agreement"] > 0.95 > drawn(server, model)["agreement"]
    assert map_["specimen_cells"][-1] == [*(table[-1][name] for name in NAMES), 1]


def test_with_no_specimens_it_falls_back_to_features(server, model):
    server.train(four_measurements(), model=model, features=NAMES, missing="skip", keep_specimens=False)
    map_ = drawn(server, model, separating=True)
    assert (map_["x"]["feature"], map_["specimen_cells"], map_["agreement"]) == (0, [], None)


def test_a_region_is_borne_out_only_where_the_dots_get_its_answer(server, model):
    """The classes differ in c and d alone, so the regions over a and b say little of the dots."""
    server.train(four_measurements(), model=model, features=NAMES)
    shown = {}
    for view, options in {"poor": {}, "good": {"separating": True}}.items():
        map_ = drawn(server, model, **options)
        specimens = np.array(map_["specimens"])
        z = np.log(specimens) - map_["origin"]
        x, y = (
            np.searchsorted(axis["values"], z @ axis["weights"] if options else specimens[:, axis["feature"]])
            for axis in (map_["x"], map_["y"])
        )
        is_true = np.array(map_["regions"])[y, x] == map_["specimen_classes"]
        is_shown = np.array(map_["borne_out"])[y, x]
        assert is_true[is_shown].mean() > 0.7
        shown[view] = is_shown.mean()
    assert shown["good"] > 0.95 and shown["poor"] < 0.6
    assert drawn(server, "insects")["borne_out"] is None
