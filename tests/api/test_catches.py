"""Shift and counts over HTTP, from synthetic tables."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.bees import FEATURES, bees, scaled
from tests.samples import refusal
from tests.server import Server

CSV = {"Accept": "text/csv"}


@pytest.fixture(scope="module")
def post(server):
    server.train(bees(300).to_csv(index=False), model="bumblebees", features=FEATURES)
    return lambda path, table, headers=None, **options: server.post(
        path, table.to_csv(index=False), headers, model="bumblebees", **options
    )


@pytest.mark.parametrize("rows", [30, 12_000])  # on the event loop, and in a worker
@pytest.mark.parametrize("path", ["/predict", "/count", "/evaluate"])
def test_each_call_reports_a_shift_unless_told_not_to(post, path, rows):
    catch = bees(rows, 1)
    shift = post(path, scaled(catch, wing=0.1)).json()["shift"]
    assert shift["columns"] == [{"name": "wing", "ratio": pytest.approx(0.1, rel=0.03)}]
    assert "shift" not in post(path, catch).raise_for_status().json()
    assert "shift" not in post(path, scaled(catch, wing=0.1), check=False).raise_for_status().json()


@pytest.mark.parametrize("path", ["/predict", "/count"])
def test_a_csv_has_the_warning_in_every_row_and_in_a_header(post, path):
    reply = post(path, scaled(bees(30, 1), wing=0.1), CSV)
    cells = pd.read_csv(io.BytesIO(reply.content))["shift"]
    assert cells.notna().all() and "in cm" in cells[0] == json.loads(reply.headers["wingspan-shift"])
    assert "shift" not in post(path, bees(30, 1), CSV).raise_for_status().text


def test_the_table_of_counts_has_the_figures_of_the_json_and_holds_no_formula(post):
    catch = bees(90, 1).assign(count=["=1+1", "b", "b"] * 30)
    found = post("/count", catch, by="count").json()
    table = pd.read_csv(io.BytesIO(post("/count", catch, CSV, by="count").content))
    assert table["count"].unique().tolist() == ["'=1+1", "b"]
    counted = table[~table["unfamiliar"]][["label", "predicted_count", "low", "high", "named"]]
    assert counted.to_numpy().tolist() == [
        [each["label"], each["count"], *each["interval"], each["named"]]
        for group in found["groups"]
        for each in group["classes"]
    ]
    assert table["predicted_count"].sum() == pytest.approx(90, abs=0.3)


def test_bad_input_is_refused_as_for_a_prediction(post):
    for table in (bees(30, 1).drop(columns="wing [mm]"), bees(30, 1).assign(**{"mass [g]": "heavy"})):
        assert refusal(post("/count", table), 422) == refusal(post("/predict", table), 422)


def test_the_read_key_may_count_and_the_limits_hold(tmp_path):
    with Server(tmp_path, api_key="full-key", read_key="read-key", max_scores=400) as server:
        body, key = bees(90).to_csv(index=False), {"Authorization": "Bearer read-key"}
        server.post(
            "/train", body, {"Authorization": "Bearer full-key"}, features=FEATURES
        ).raise_for_status()
        assert server.post("/count", body, key).json()["rows"] == 90
        refusal(server.post("/count", body), 401)
        assert "MAX_SCORES" in refusal(server.post("/count", bees(200).to_csv(index=False), key), 413)


def test_a_released_version_counts_and_is_reviewed_by_what_it_holds(tmp_path):
    fixture = Path(__file__).parents[1] / "fixtures" / "format-2"
    with Server(shutil.copytree(fixture, tmp_path / "store")) as server:
        rows = pd.read_csv(io.BytesIO(server.http.get("/models/insects/versions/2/specimens").content))
        found = server.post("/count", rows.to_csv(index=False)).json()
        counts = {each["label"]: each["count"] for each in found["classes"]}
        assert counts == pytest.approx(rows["label"].value_counts().to_dict(), abs=3) and "shift" not in found

        week = rows.assign(tag="new " + rows["tag"], **{rows.columns[0]: rows.iloc[:, 0] * 10})
        stopped = server.post("/train", week.to_csv(index=False), add_to=2)
        assert "wing_span" in refusal(stopped, 409)
        again = server.post("/train", rows.drop(columns="tag").assign(tag="").to_csv(index=False), add_to=2)
        assert again.json()["code"] == "nothing_new"
