import json
import os
import pwd
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from app.cli import reports
from tests.needs import need_program
from tests.samples import BUTTERFLY, refusal, samples
from tests.server import WINGSPAN, Server, clean_environment


def listed(server, model, **page):
    return server.http.get(f"/models/{model}/versions", params=page).json()["versions"]


def test_list_roll_back_and_delete(server, model):
    for seed in range(3):
        server.train(samples(seed=seed), model=model, folds=0)
    assert {"name": model, "live": 3} in server.http.get("/models").json()["models"]
    assert [(entry["version"], entry["live"]) for entry in listed(server, model)] == [
        (3, True),
        (2, False),
        (1, False),
    ]
    assert [entry["version"] for entry in listed(server, model, limit=1, before=3)] == [2]
    refusal(server.http.delete(f"/models/{model}/versions/3"), 409)

    live = server.http.put(f"/models/{model}/live", json={"version": 1}).json()
    assert live == server.http.get(f"/models/{model}/live").json()
    assert [entry["version"] for entry in live["history"]] == [1, 3, 2, 1]
    assert server.predict(BUTTERFLY, model=model)["version"] == live["version"] == 1
    assert server.predict(BUTTERFLY, model=model, version=3)["version"] == 3

    assert server.http.delete(f"/models/{model}/versions/3").status_code == 204
    refusal(server.post("/predict", BUTTERFLY, model=model, version=3), 404)
    refusal(server.http.put(f"/models/{model}/live", json={"version": 3}), 404)
    assert server.train(samples(), model=model, folds=0)["version"] == 4


def test_the_list_counts_the_serious_findings_of_each_review(server, model):
    for options in ({}, {}, {"features": ["weight"], "promote": True}):
        server.train(samples(), model=model, folds=0, **options)
    entries = listed(server, model)
    assert [entry["serious_findings"] for entry in entries] == [1, 0, 0]
    lines = reports.versions({"versions": entries})
    assert ["serious_findings" in line for line in lines] == [False, True, False, False]


def test_a_dry_run_quotes_rows_but_a_stored_review_does_not(server, model):
    server.train(samples(), model=model)
    slip = [row | {"weight": row["weight"] + 50} for row in samples(seed=1)]
    options = {"model": model, "add_to": 1, "promote": True}
    found = server.post("/train", slip, dry_run=True, **options).json()["review"]["findings"]
    assert [each["row"] for each in found[0]["excerpt"]["rows"]] == found[0]["rows"][:10]
    server.train(slip, **options)
    stored = server.http.get(f"/models/{model}/versions/2").json()["review"]["findings"]
    assert ["excerpt" in each for each in stored] == [False] * len(found)


def test_a_finding_on_stored_rows_quotes_those_and_not_the_tables(server, model):
    rows = samples()
    server.train(rows, model=model)
    again = [*rows[1:], *samples(1, seed=1)]
    found = server.post("/train", again, model=model, add_to=1, dry_run=True).json()["review"]["findings"]
    ((shown,),) = (each["excerpt"]["rows"] for each in found if each["kind"] == "not_sent_again")
    assert (shown["row"], float(shown["cells"][1])) == (2, pytest.approx(rows[0]["wing_span"]))


@pytest.mark.parametrize(
    "body", [b"", b"[]", b'{"version": true}', b'{"version": 1.5}', b'{"v": 1}', b"\xff"]
)
def test_a_bad_promotion_shows_a_good_one(server, body):
    assert '{"version": 1}' in refusal(server.http.put("/models/insects/live", content=body), 422)


@pytest.mark.parametrize("name", ["..", "../outside", "Insects", "a\n", "a\0", "a" * 65, ""])
def test_a_name_never_leaves_the_store(server, name):
    before = set(server.store.parent.iterdir())
    assert "model" in refusal(server.post("/train", samples(), model=name), 422)
    escaped = "".join(f"%{byte:02x}" for byte in name.encode())
    for path in (f"/models/{escaped}/versions", f"/v2/models/{escaped}"):
        assert server.http.get(path).status_code in (404, 422)
    assert set(server.store.parent.iterdir()) == before


def test_unknown_paths_and_methods_are_problems_too(server):
    assert "/docs" in refusal(server.http.get("/nothing"), 404)
    response = server.http.get("/predict")
    refusal(response, 405)
    assert response.headers["allow"] == "POST"


def test_every_worker_serves_a_change_at_once(tmp_path):
    with Server(tmp_path, workers=4) as server:

        def served():
            def ask(_):
                return unpooled.post("/predict", json=BUTTERFLY).json()["version"]

            with ThreadPoolExecutor(8) as threads:
                return list(threads.map(ask, range(100)))

        with httpx.Client(base_url=server.url, headers={"Connection": "close"}, timeout=60) as unpooled:
            for version in (1, 2):
                server.train(samples(seed=version), folds=0)
                assert served() == [version] * 100
            server.http.put("/models/insects/live", json={"version": 1})
            assert served() == [1] * 100


def test_scores_survive_a_restart_and_damage_gets_no_stand_in(tmp_path):
    with Server(tmp_path) as server:
        for seed in range(3):
            server.train(samples(seed=seed), folds=0)
        before = [server.predict(BUTTERFLY, version=version) for version in (1, 3)]
        server.http.put("/models/insects/live", json={"version": 2})
        events = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
        assert [(event["event"], event["version"]) for event in events] == [
            *(("trained", version) for version in (1, 2, 3)),
            ("promoted", 2),
        ]
        server.stop()

        def check():
            command = [*WINGSPAN, "check", "--store", tmp_path]
            return subprocess.run(command, capture_output=True, text=True, env=clean_environment())

        assert check().returncode == 0
        damaged = tmp_path / "insects/versions/000002.json"
        damaged.write_bytes(damaged.read_bytes()[:500])
        report = check()
        assert report.returncode == 1 and "000002.json" in report.stdout

        server.start()
        assert [server.predict(BUTTERFLY, version=version) for version in (1, 3)] == before
        assert [entry["damaged"] for entry in listed(server, "insects")] == [False, True, False]
        detail = refusal(server.post("/predict", BUTTERFLY), 503)
        assert "2" in detail and str(tmp_path) not in detail
        assert (server.http.get("/health").status_code, server.http.get("/ready").status_code) == (200, 503)
        assert server.train(samples(), folds=0)["live"]
        assert server.http.get("/ready").status_code == 200
        assert server.http.delete("/models/insects/versions/2").status_code == 204
        assert '"event":"deleted"' in server.log and '"event":"error"' in server.log


def test_a_read_only_store_still_predicts_and_says_why_it_cannot_train(tmp_path):
    with Server(tmp_path) as server:
        server.train(samples(), folds=0)
        before = server.predict(BUTTERFLY)
    # Root ignores permissions unless it gives that power up.
    launcher = [] if os.geteuid() else [need_program("setpriv"), "--bounding-set", "-dac_override"]
    subprocess.run(["chmod", "-R", "a-w", tmp_path], check=True)
    try:
        with Server(tmp_path, launcher=launcher) as server:
            assert str(tmp_path) in server.log and pwd.getpwuid(os.geteuid()).pw_name in server.log
            assert server.predict(BUTTERFLY) == before
            detail = refusal(server.post("/train", samples()), 503)
            assert "read-only" in detail and str(tmp_path) not in detail
    finally:
        subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)
