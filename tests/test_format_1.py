"""A store that an earlier Wingspan wrote must keep working, so never regenerate this fixture.

A real server made it from 30 synthetic rows: it trained versions 1 (linear), 2 (log_quadratic) and 3, then
rolled back to 2 and deleted 3. The answers are what that server predicted.
"""

import json
import shutil
from pathlib import Path

import pytest

from app.store import Report, check_store
from tests.samples import refusal, samples
from tests.server import Server

FIXTURES = Path(__file__).with_name("fixtures")
KNOWN = json.loads((FIXTURES / "format-1-answers.json").read_text())


@pytest.fixture(scope="module")
def old_server(tmp_path_factory):
    copy = shutil.copytree(FIXTURES / "format-1", tmp_path_factory.mktemp("moved") / "Käfer & co")
    with Server(copy) as server:
        yield server


def test_it_is_sound():
    assert check_store(str(FIXTURES / "format-1")) == Report(versions=2)


@pytest.mark.parametrize(("options", "version"), [({"version": 1}, 1), ({}, 2)])
def test_a_copy_predicts_the_known_answers(old_server, options, version):
    reply = old_server.predict(KNOWN["samples"], **options)
    assert reply["version"] == version
    for given, known in zip(reply["predictions"], KNOWN["predictions"][str(version)], strict=True):
        for field, value in known.items():
            assert given[field] == (pytest.approx(value, rel=1e-9) if isinstance(value, dict) else value)


def test_a_row_with_a_gap_still_gets_no_answer(old_server):
    first, second = old_server.predict([KNOWN["samples"][0], {"wing_span": 5, "weight": None}])["predictions"]
    assert first["label"] and "'weight'" in second["error"]


def test_its_versions_can_be_read_and_added_to(old_server):
    assert old_server.http.get("/loss").json()["history"]
    assert old_server.http.get("/models/insects/versions/1").json()["terms"] == ["wing_span", "weight", "1"]
    assert old_server.train(samples(), folds=0, promote=False)["version"] == 4
    listed = old_server.http.get("/models/insects/versions").json()["versions"]
    assert [version["version"] for version in listed] == [4, 2, 1]
    assert "kept no rows" in refusal(old_server.post("/train", samples(2), add_to="live"), 409)
    for file in (FIXTURES / "format-1").glob("*/*/*.json"):
        assert (old_server.store / file.relative_to(FIXTURES / "format-1")).read_bytes() == file.read_bytes()
