"""A collection that grows: rows are added, corrected and withdrawn, and none is lost unasked."""

import csv
import io
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.measurements import FOLDER, need_tasks
from tests.samples import BUTTERFLY, as_csv, partly_mislabelled, refusal, samples, tagged
from tests.server import Server, wait_until


def kept_rows(server, version):
    reply = server.http.get(f"/models/{version['model']}/versions/{version['version']}/specimens")
    return list(csv.DictReader(io.StringIO(reply.raise_for_status().content.decode("utf-8-sig"))))


def test_the_bees_of_a_season_give_the_theta_of_the_whole_file(server, model):
    task = need_tasks()["bees"]
    rows = list(csv.DictReader(io.StringIO((FOLDER / task["file"]).read_text("utf-8-sig"))))
    rows = [rows[at] for at in np.random.default_rng(0).permutation(len(rows))]
    columns = {"features": task["features"], "label": task["label"], "id": "QR Code"}

    def whole(body):
        return server.train(body, model=f"{model}-whole", promote=True, **columns)["theta"]

    grown = server.train(rows[:208], model=model, **columns)
    for start in range(208, 308, 20):
        grown = server.train(rows[start : start + 20], model=model, add_to="live")
    assert (grown["version"], grown["parent"], grown["live"]) == (6, 5, True)
    assert grown["theta"] == whole((FOLDER / task["file"]).read_bytes())

    rows[3] = rows[3] | {task["features"][0]: "7.5"}
    assert server.train([rows[3]], model=model, add_to="live")["theta"] == whole(rows) != grown["theta"]
    last = server.train([rows.pop(9) | {task["label"]: ""}], model=model, add_to="live")
    assert last["theta"] == whole(rows) and last["data"]["rows"] == 307


def test_an_addition_converts_units_and_inherits_options_and_categories(server, model):
    random = np.random.default_rng(1)
    rows = [
        {"w [cm]": row["wing_span"] + 9, "m": row["weight"], "sex": "fm"[at % 2], "kind": row["label"]}
        for at, row in enumerate(samples(20))
    ]
    rows[4]["m"] = rows[50]["sex"] = ""
    rows = [rows[at] for at in random.permutation(60)]
    given = {"features": ["w", "m"], "categories": "sex", "label": "kind", "class_weight": "balanced"}
    server.train(as_csv(rows[:50]), model=model, basis="log", **given)
    week = [{"Kind": r["kind"], "W (mm)": r["w [cm]"] * 10, "Sex": r["sex"], "m": r["m"]} for r in rows[50:]]
    grown = server.train(as_csv(week), model=model, add_to=1, seed=3, comment=" week\n2 ")
    whole = server.train(as_csv(rows), model=f"{model}-whole", basis="log", seed=3, **given)
    assert grown["options"] == whole["options"]
    assert np.allclose(grown["theta"], whole["theta"], atol=1e-4)
    entry = server.http.get(f"/models/{model}/versions").json()["versions"][0]
    assert (entry["label"], entry["parent"], entry["comment"]) == ("kind", 1, "week 2")
    lacking = server.post("/train", "w,m,kind\n9,1,Beetle", model=model, add_to="live")
    assert "no column 'sex'. An addition needs every column" in refusal(lacking, 422)
    for other in (
        {"label": "sex"},
        {"features": "w"},
        {"features": ["w [mm]", "m"]},
        {"id": "sex"},
        {"missing": "skip"},
    ):
        reply = server.post("/train", as_csv(week), model=model, add_to="live", **other)
        assert f"Leave out {next(iter(other))}=" in refusal(reply, 422)


def test_the_download_trains_the_same_theta_and_holds_no_formula(server, model):
    rows = [row | {"label": f"={row['label']}", "notes": "private"} for row in tagged(samples(15))]
    rows[2]["weight"], rows[3]["tag"] = None, "@home"
    version = server.train(rows, model=model, id="tag")
    kept = kept_rows(server, version)
    assert list(kept[0]) == ["wing_span", "weight", "label", "tag"]
    assert (kept[2]["weight"], kept[3]["tag"], kept[0]["label"][:2]) == ("", "'@home", "'=")
    again = server.train(kept, model=model, id="tag")
    assert (again["theta"], again["classes"]) == (version["theta"], version["classes"])


def test_ids_replace_and_withdraw_all_their_rows_and_blank_ones_name_nothing(server, model):
    rows = tagged(samples(10))
    rows[1]["tag"], rows[2]["tag"], rows[3]["tag"] = rows[0]["tag"], "", "T4"
    server.train(rows, model=model, id="tag", folds=0)
    new = [rows[0] | {"weight": 0.25}, rows[2] | {"weight": 0.5}, rows[4] | {"label": None}]
    version = server.train(new, model=model, add_to="live")
    assert sorted(row["tag"] for row in kept_rows(server, version)) == sorted(
        ["t0", "", "", "T4", *(row["tag"] for row in rows[5:])]
    )
    assert [version["review"][kind] for kind in ("added", "replaced", "withdrawn")] == [1, 1, 2]
    unknown = server.post("/train", [rows[4] | {"label": ""}], model=model, add_to="live")
    assert "no specimen 't4'" in refusal(unknown, 422)


def test_a_row_that_differs_only_in_its_category_is_new(server, model):
    rows = [row | {"sex": "fm"[at % 2]} for at, row in enumerate(samples())]
    server.train(rows, model=model, categories="sex", folds=0)
    assert server.train([rows[0] | {"sex": "m"}], model=model, add_to="live")["data"]["rows"] == 91


def test_with_no_id_the_same_rows_are_not_added_twice(server, model):
    server.train(samples(), model=model, folds=0)
    assert "already" in refusal(server.post("/train", samples()[:5], model=model, add_to="live"), 409)
    version = server.train(samples()[:2] + samples(1, seed=1), model=model, add_to="live")
    assert (version["data"]["rows"], version["review"]["unchanged"]) == (93, 2)


@pytest.mark.parametrize("how", ["rolled back", "not promoted", "held back"])
def test_added_rows_are_not_left_behind_unasked(server, model, how):
    server.train(samples(60), model=model)
    week = samples(60, seed=1)
    if how == "held back":
        week = partly_mislabelled(week)
    second = server.train(
        week, model=model, add_to="live", **{"promote": False} if how == "not promoted" else {}
    )
    assert second["live"] == (how == "rolled back")
    server.http.put(f"/models/{model}/live", json={"version": 1}).raise_for_status()
    detail = refusal(server.post("/train", samples(2, seed=2), model=model, add_to="live"), 409)
    assert "add_to=2 to keep them" in detail and "add_to=1 to leave" in detail
    third = server.train(samples(2, seed=2), model=model, add_to=1)
    assert third["data"]["rows"] == 186 and "added in version 2" in " ".join(third["notes"])
    assert server.train(samples(2, seed=3), model=model, add_to="live")["parent"] == 3


def test_a_version_that_kept_no_rows_says_so_and_shows_none(server, model):
    version = server.train(samples(), model=model, keep_specimens=False)
    assert not version["data"]["kept"] and not (server.store / model / "specimens").exists()
    assert "kept no rows" in refusal(server.post("/train", samples(2), model=model, add_to="live"), 409)
    assert "kept no rows" in refusal(server.http.get(f"/models/{model}/versions/1/specimens"), 404)
    assert server.http.get(f"/models/{model}/versions/1/map").raise_for_status().json()["specimens"] == []


def test_predicting_needs_no_specimens_and_adding_names_their_loss(tmp_path):
    with Server(tmp_path) as server:
        server.train(samples())
    shutil.rmtree(tmp_path / "insects" / "specimens")
    with Server(tmp_path) as server:
        assert server.predict(BUTTERFLY)["version"] == 1
        assert "missing or damaged" in refusal(server.post("/train", samples(2), add_to="live"), 503)


def test_deleting_erases_specimens_and_no_number_returns(server, model):
    def files():
        return sorted(path.name for path in (server.store / model).glob("[sv]*/*"))

    for seed in (1, 2):
        server.train(samples(seed=seed), model=model, folds=0)
    server.predict(BUTTERFLY, model=model)
    assert server.http.delete(f"/models/{model}/versions/1").status_code == 204
    assert files() == ["000002.json", "000002.parquet"]
    assert server.http.delete(f"/models/{model}").status_code == 204
    assert files() == [] and model not in [
        each["name"] for each in server.http.get("/models").json()["models"]
    ]
    for reply in (
        server.post("/predict", BUTTERFLY, model=model, version=2),
        server.post("/train", samples(), model=model, add_to=2),
        server.http.get(f"/models/{model}/versions"),
        server.http.delete(f"/models/{model}"),
    ):
        assert "no model" in refusal(reply, 404)
    assert server.train(samples(), model=model, features="weight")["version"] == 3
    assert [each["version"] for each in server.http.get(f"/models/{model}/live").json()["history"]] == [3]


def test_one_key_makes_one_version(server, model):
    def send(body, **options):
        return server.post("/train", body, {"Idempotency-Key": model}, **{"model": model} | options)

    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(send, [samples()] * 3))
    assert {(reply.status_code, reply.json()["version"]) for reply in replies} == {(201, 1)}
    for reply in (send(samples(seed=1)), send(samples(), seed=1), send(samples(), model=f"{model}-other")):
        assert "Idempotency-Key" in refusal(reply, 422)


@pytest.mark.parametrize("accept", ["application/json", "text/event-stream"])
def test_a_training_with_a_key_outlives_its_client(tmp_path, accept):
    body = as_csv(samples())
    head = f"POST /train HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/csv\r\nAccept: {accept}\r\n"
    with Server(tmp_path) as server:
        with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as client:
            client.sendall(f"{head}Idempotency-Key: k\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            wait_until(server.children)  # its worker, which takes a while to start
        wait_until(lambda: server.http.get("/models/insects/live").is_success)
        assert server.post("/train", body, {"Idempotency-Key": "k"}).json()["version"] == 1
