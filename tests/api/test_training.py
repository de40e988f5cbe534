import hashlib
import json

import numpy as np
import pytest

from tests.samples import BUTTERFLY, as_csv, refusal, samples, scores_of
from wingspan.schemas.version import Version

SSE = {"Accept": "text/event-stream"}


def events_of(response):
    blocks = [
        dict(line.split(": ", 1) for line in block.splitlines()) for block in response.text.split("\n\n")
    ]
    return [(block["event"], json.loads(block["data"])) for block in blocks if "event" in block]


def test_the_reply_is_the_stored_version(server, model):
    body = as_csv(samples(300))
    response = server.post("/train", body, model=model)
    version = response.json()
    assert response.status_code == 201
    assert response.headers["location"] == f"/models/{model}/versions/1"
    assert server.http.get(response.headers["location"]).json() == version
    Version.model_validate_json(response.content, strict=True)
    assert version["classes"] == ["Beetle", "Butterfly", "Grasshopper"]
    assert version["terms"] == ["wing_span", "weight", "1"]
    assert version["data"] == {
        "rows": 900,
        "skipped": 0,
        "filled": 0,
        "kept": True,
        "sha256": hashlib.sha256(body.encode()).hexdigest(),
    }
    assert version["live"] and version["converged"] and not version["synthetic"]
    assert version["gap"] <= 1e-6
    assert version["evaluation"]["accuracy"] > 0.96


@pytest.mark.parametrize("standardize", [True, False])
def test_theta_gives_the_scores_in_the_callers_units(server, model, standardize):
    rows = [row | {"weight": row["weight"] * 40 + 300} for row in samples()]
    theta = server.train(rows, model=model, basis="linear", standardize=standardize)["theta"]
    expected = np.array([[row["wing_span"], row["weight"], 1] for row in rows]) @ theta
    np.testing.assert_allclose(scores_of(server.predict(rows, model=model)), expected, atol=1e-9)


def test_json_csv_and_column_order_give_one_theta(server, model):
    rows = samples()
    reordered = [dict(reversed(row.items())) for row in rows]
    thetas = [
        server.train(body, model=model)["theta"] for body in (rows, {"samples": rows}, as_csv(reordered))
    ]
    assert thetas[0] == thetas[1] == thetas[2]


def test_textbook_descent_has_a_falling_history(server, model):
    rows = samples(300)
    version = server.train(rows, model=model, solver="gradient_descent", standardize=False)
    history = server.http.get("/loss", params={"model": model}).json()["history"]
    losses = [entry["loss"] for entry in history]
    assert [entry["iteration"] for entry in history] == list(range(501))
    assert losses[::50] == sorted(losses[::50], reverse=True)
    assert losses[-1] == version["loss"] < losses[0] / 10
    assert version["gap"] is None
    labels = [prediction["label"] for prediction in server.predict(rows, model=model)["predictions"]]
    assert np.mean([label == row["label"] for label, row in zip(labels, rows, strict=True)]) > 0.97


def test_options_that_the_caller_sets_are_kept(server, model):
    options = {
        "basis": "quadratic",
        "regularization": 0.25,
        "delta": 2,
        "folds": 3,
        "class_weight": "balanced",
    }
    assert server.train(samples(), model=model, **options)["options"].items() >= options.items()


def test_an_option_without_effect_is_noted(server, model):
    assert any("step_size" in note for note in server.train(samples(), model=model, step_size=5)["notes"])


def test_a_skipped_row_is_left_out_and_named(server, model):
    rows = samples()
    rows[41]["weight"] = None
    version = server.train(rows, model=model, missing="skip")
    assert (version["data"]["rows"], version["data"]["skipped"]) == (89, 1)
    assert any("42" in note for note in version["notes"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lambda": 1}, "query string"),
        ({"regularization": "nan"}, "regularization"),
        ({"regularization": -1}, "regularization"),
        ({"delta": 1e-300}, "delta"),
        ({"solver": "magic"}, "gradient_descent"),
        ({"folds": 1}, "folds"),
        ({"seed": [1, 2]}, "twice"),
        ({"features": "antennae"}, "wing_span"),
        ({"solver": "gradient_descent", "iterations": 10**9}, "WINGSPAN_MAX_ITERATIONS"),
    ],
)
def test_a_bad_option_is_named_and_stores_nothing(server, model, options, cause):
    assert cause in refusal(server.post("/train", samples(), model=model, **options), 422)
    refusal(server.http.get(f"/models/{model}/versions"), 404)


@pytest.mark.parametrize("number", ["NaN", "1e999", "-Infinity", "true", '"heavy"'])
@pytest.mark.parametrize("path", ["/train", "/predict"])
def test_what_is_no_finite_number_is_refused(server, path, number):
    body = json.dumps(samples(1)).replace('"weight": ', f'"weight": {number}, "was": ', 1)
    refusal(server.post(path, body, {"Content-Type": "application/json"}), 422)


@pytest.mark.parametrize("word", ["heavy", "重" * 500, "\x01" * 500])
def test_ten_thousand_bad_cells_give_a_short_reply(server, model, word):
    response = server.post("/train", [row | {"weight": word} for row in samples(3334)[:10_000]], model=model)
    refusal(response, 422)
    assert response.json()["total_errors"] == 10_000
    assert 1 <= len(response.json()["errors"]) <= 20
    assert response.json()["errors"][0].items() >= {"row": 1, "column": "weight"}.items()


@pytest.mark.parametrize("path", ["/train", "/predict", "/columns"])
@pytest.mark.parametrize("headers", [{}, {"Content-Type": "application/x-www-form-urlencoded"}])
def test_a_missing_content_type_is_named(server, path, headers):
    assert "Content-Type" in refusal(server.http.post(path, content=b"{}", headers=headers), 415)


@pytest.mark.parametrize("path", ["/train", "/predict"])
def test_a_file_that_lost_its_line_ends_is_explained(server, path):
    assert "--data-binary" in refusal(server.post(path, as_csv(samples()).replace("\n", "")), 422)


def test_a_charset_parameter_is_accepted(server, model):
    headers = {"Content-Type": "text/csv; charset=UTF-8"}
    assert server.post("/train", as_csv(samples()), headers, model=model).status_code == 201


@pytest.mark.parametrize(
    ("cell", "options"), [(1e200, {}), (1.0, {"solver": "gradient_descent", "step_size": 1e12})]
)
def test_overflow_never_breaks_the_live_model(server, model, cell, options):
    rows = samples()
    server.train(rows, model=model)
    rows[0]["weight"] = cell
    assert server.post("/train", rows, model=model, **options).status_code in (201, 422)
    assert np.isfinite(scores_of(server.predict(BUTTERFLY, model=model))).all()


def test_other_features_do_not_replace_the_live_version_unasked(server, model):
    server.train(samples(), model=model)
    for features in (["weight"], ["wing_span [cm]", "weight"]):
        detail = refusal(server.post("/train", samples(), model=model, features=features), 409)
        assert "model=" in detail and "promote=true" in detail
    aside = server.train(samples(), model=model, features="weight", promote=False)
    assert (aside["version"], aside["live"]) == (2, False)
    assert server.train(samples(), model=model, features="weight", promote=True)["live"]


def test_progress_streams_and_ends_in_the_version(server, model):
    response = server.post("/train", samples(), SSE, model=model)
    *progress, (last, version) = events_of(response)
    assert response.headers["content-type"].startswith("text/event-stream")
    assert {event for event, _ in progress} == {"progress"}
    fractions = [data["fraction"] for _, data in progress]
    assert fractions == sorted(fractions) and fractions[0] == 0 and 0.5 < fractions[-1] <= 1
    assert (last, version) == ("version", server.http.get(f"/models/{model}/versions/1").json())


def test_a_stream_ends_in_the_error(server, model):
    event, problem = events_of(server.post("/train", "a,b\n1,2\n", SSE, model=model))[-1]
    assert (event, problem["status"]) == ("error", 422)
    assert "wing_span" in problem["detail"]
