"""A store in format 2 must keep working, so never regenerate this fixture once the format is released.

A real server made it from synthetic rows. In `insects`, version 1 has an id, a category and a gap; 2 was
added to it under an idempotency key, with a comment; and 3, of shuffled labels, was held back. `gone` was
deleted.
"""

import json
import shutil
from pathlib import Path

import pytest

from app.store import Report, check_store
from tests.samples import samples
from tests.server import Server

FIXTURES = Path(__file__).with_name("fixtures")
KNOWN = json.loads((FIXTURES / "format-2-answers.json").read_text())


def test_it_is_sound():
    assert check_store(str(FIXTURES / "format-2")) == Report(versions=3)


def test_a_copy_answers_remembers_and_grows(tmp_path):
    with Server(shutil.copytree(FIXTURES / "format-2", tmp_path / "moved")) as server:
        for given, known in zip(
            server.predict(KNOWN["samples"])["predictions"], KNOWN["predictions"], strict=True
        ):
            assert given["probabilities"] == pytest.approx(known["probabilities"], rel=1e-9)
        assert server.http.get("/models/insects/versions/2/specimens").text == KNOWN["specimens"]
        third, second, _ = server.http.get("/models/insects/versions").json()["versions"]
        assert third["held_back"] and (second["parent"], second["comment"]) == (1, "week 2")
        retry = server.post(
            "/train", KNOWN["week"], {"Idempotency-Key": "week-2"}, add_to="live", comment="week 2"
        )
        assert retry.json()["version"] == 2
        grown = server.train([KNOWN["samples"][0] | {"tag": "new", "label": "Beetle"}], add_to="live")
        assert grown["data"]["rows"] == second["rows"] + 1
        assert server.train(samples(), model="gone")["version"] == 2
