"""A store in format 3 must keep working, so never regenerate this fixture once the format is released.

A real server made it from synthetic rows. Its version has a source, two calibrations, an unused id and a gap.
"""

import json
import shutil
from pathlib import Path

import pytest

from app.store import Report, check_store
from tests.server import Server

FIXTURES = Path(__file__).with_name("fixtures")
KNOWN = json.loads((FIXTURES / "format-3-answers.json").read_text())


def test_it_is_sound():
    assert check_store(str(FIXTURES / "format-3")) == Report(versions=1)


def test_a_copy_answers_as_it_did_and_grows(tmp_path):
    with Server(shutil.copytree(FIXTURES / "format-3", tmp_path / "moved")) as server:
        answers = server.predict(KNOWN["samples"])["predictions"]
        for given, known in zip(answers, KNOWN["predictions"], strict=True):
            numbers = {name: pytest.approx(known[name], rel=1e-9) for name in ("scores", "probabilities")}
            assert given == known | numbers
        grown = server.train([KNOWN["samples"][2] | {"a": 8.001, "label": "K0"}], add_to="live")
        assert (grown["found_id"], grown["source"]["values"][0]) == ("pin", "Elsewhere")
