"""Gaps and categories, through every way in. The table is synthetic."""

import csv
import io
from contextlib import closing

import numpy as np
import pytest
import tritonclient.http as triton

from tests.samples import as_csv, refusal, scores_of

FEMALE = {"wing_span": 13.5, "weight": 2.7, "Sex": "F"}


def bees():
    random, rows = np.random.default_rng(0), []
    for number in range(120):
        large, male = number % 2, number // 2 % 2
        size = np.exp(0.3 * (large + male) + random.normal(0, 0.03, 2))
        rows.append(
            {"wing_span": 10 * size[0], "weight": 2 * size[1], "Sex": "FM"[male], "label": "AB"[large]}
        )
    rows[0]["weight"], rows[1]["Sex"], rows[2]["Sex"] = "", "?", " m"
    return [*rows, {"wing_span": "", "weight": "NA", "Sex": "F", "label": "A"}]


@pytest.fixture(scope="module")
def version(server):
    return server.train(as_csv(bees()), model="sexed", categories="sex")


def test_rows_with_gaps_are_trained_on(server, version, model):
    assert version["categories"] == [{"name": "sex", "values": ["F", "M"]}]
    assert [feature["name"] for feature in version["features"]] == ["wing_span", "weight"]
    assert [version["data"][count] for count in ("rows", "filled", "skipped")] == [120, 2, 1]
    assert any("missing=skip" in note for note in version["notes"])
    assert server.train(bees(), model=model, categories="sex")["theta"] == version["theta"]


def test_an_answer_says_what_was_filled(server, version):
    rows = [
        FEMALE,
        FEMALE | {"Sex": " m "},
        FEMALE | {"Sex": "queen", "weight": ""},
        dict.fromkeys(FEMALE, "") | {"Sex": "F"},
    ]
    answers = server.predict(rows, model="sexed")["predictions"]
    assert [answer["label"] for answer in answers[:2]] == ["B", "A"]
    assert [answer.get("filled") for answer in answers] == [None, None, ["weight", "sex"], None]
    assert "no measurement" in answers[3]["error"]
    table = server.post("/predict", as_csv(rows), {"Accept": "text/csv"}, model="sexed").content
    assert [row["filled"] for row in csv.DictReader(io.StringIO(table.decode("utf-8-sig")))] == [
        "",
        "",
        "weight, sex",
        "",
    ]
    assert "'sex'" in refusal(server.post("/predict", {"wing_span": 1, "weight": 1}, model="sexed"), 422)


def test_skip_leaves_them_out_and_gives_no_answer_later(server, model):
    data = server.train(bees(), model=model, categories="sex", missing="skip")["data"]
    assert (data["rows"], data["filled"], data["skipped"]) == (118, 0, 3)
    rows = [FEMALE, FEMALE | {"weight": None}, FEMALE | {"Sex": "queen"}]
    assert ["error" in answer for answer in server.predict(rows, model=model)["predictions"]] == [
        False,
        True,
        True,
    ]
    tensors = [
        {"name": name, "shape": [1], "datatype": "FP64", "data": [value]} for name, value in rows[1].items()
    ]
    assert (
        "no finite value for 'weight'" in server.post(f"/v2/models/{model}/infer", {"inputs": tensors}).text
    )


@pytest.mark.parametrize("binary", [True, False])
def test_tensors_give_the_same_answers(server, version, binary):
    values, sexes = np.array([[13.5, 2.7], [13.5, -999], [13.5, 2.7]]), [b"f", b"M", b""]
    rows = [
        dict(zip(FEMALE, [*row, sex.decode()], strict=True))
        for row, sex in zip(values.tolist(), sexes, strict=True)
    ]
    inputs = [
        triton.InferInput("x", [3, 2], "FP64").set_data_from_numpy(values, binary),
        triton.InferInput("Sex", [3], "BYTES").set_data_from_numpy(np.array(sexes, object), binary),
    ]
    with closing(triton.InferenceServerClient(server.url.removeprefix("http://"))) as client:
        result, metadata = client.infer("sexed", inputs), client.get_model_metadata("sexed")
    assert (result.as_numpy("scores") == scores_of(server.predict(rows, model="sexed"))).all()
    assert np.argwhere(result.as_numpy("filled")).tolist() == [[1, 1], [2, 2]]
    assert [tensor["name"] for tensor in metadata["inputs"]] == ["measurements", "sex"]


@pytest.mark.parametrize(
    ("categories", "cause"),
    [
        ("tag", "like an ID"),
        ("label", "is the label"),
        ("weight", "two"),
        ("blank", "no value"),
        ("site", "no column"),
    ],
)
def test_what_cannot_be_a_category_is_refused_with_the_reason(server, model, categories, cause):
    rows = [row | {"tag": f"S{number}", "blank": ""} for number, row in enumerate(bees())]
    assert cause in refusal(server.post("/train", rows, model=model, categories=categories), 422)


def test_other_categories_do_not_replace_the_live_version_unasked(server, version):
    assert "'sex'" in refusal(server.post("/train", bees(), model="sexed"), 409)


def test_the_map_draws_a_model_with_gaps_and_categories(server, version):
    drawn = server.http.get("/models/sexed/versions/1/map").json()
    assert np.isfinite(drawn["specimens"]).all() and set(np.ravel(drawn["regions"])) == {0, 1}
