"""Counting, the warning of a shift and the review on the command line, from synthetic tables."""

import json
import subprocess

import pandas as pd
import pytest

from tests.bees import FEATURES, bees, scaled
from tests.server import WINGSPAN, clean_environment


@pytest.fixture
def run(server, model, tmp_path):
    server.train(bees(200).to_csv(index=False), model=model, features=FEATURES)
    week = bees(40, 1).assign(trap=["north", "south"] * 20)
    week.to_csv(tmp_path / "week.csv", index=False)
    scaled(week, wing=0.1).to_csv(tmp_path / "cm.csv", index=False)

    def run(*arguments):
        named = [] if "--model-file" in arguments else ["--model", model]
        environment = clean_environment(WINGSPAN_URL=server.url)
        command = [*WINGSPAN, *arguments, *named]
        return subprocess.run(command, capture_output=True, cwd=tmp_path, env=environment, text=True)

    return run


def test_a_catch_is_counted_by_a_server_or_a_model_file(run, tmp_path):
    shown = run("count", "week.csv", "--by", "trap", "-o", "counts.csv")
    assert "trap south: 20 rows" in shown.stdout and "90% interval" in shown.stdout and not shown.stderr
    assert pd.read_csv(tmp_path / "counts.csv")["count"].sum() == pytest.approx(40, abs=0.3)
    run("export", "-o", "bees.json")
    here, there = (run("count", "week.csv", "--json", *more) for more in (["--model-file", "bees.json"], []))
    assert json.loads(here.stdout) == json.loads(there.stdout)
    assert "overwrite" in run("count", "week.csv", "-o", "week.csv").stderr


@pytest.mark.parametrize(
    "command", [["predict"], ["predict", "--json", "-o", "answers.json"], ["count"], ["evaluate", "--json"]]
)
def test_a_shift_is_the_last_thing_said(run, command):
    last = run(*command, "cm.csv").stderr.splitlines()[-1]
    assert last.startswith("WARNING") and "in cm" in last


def test_the_review_is_printed_in_a_few_lines(run):
    dry = run("train", "cm.csv", "--add-to", "live", "--dry-run").stdout.splitlines()
    assert (
        dry[0].startswith("Rows: 40 added") and "in cm" in dry[1] and "be stopped" in dry[-1] and len(dry) < 6
    )
    stopped = run("train", "cm.csv", "--add-to", "live")
    assert stopped.returncode == 1 and "Rows: 40 added" in stopped.stderr and "--promote" in stopped.stderr
    assert (
        "Version 2" in (added := run("train", "week.csv", "--add-to", "live").stdout) and "40 added" in added
    )
