"""The walk-through's own commands, run against a real server, print what the page shows."""

import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest

from tests.server import ROOT, WINGSPAN, Server, clean_environment

PAGE = (ROOT / "docs/walkthrough.md").read_text()
# Each block of commands, and the output that is shown right below it.
STEPS = re.findall(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", PAGE, re.MULTILINE | re.DOTALL)
SETTING_UP, WORKING = STEPS[:2], STEPS[2:]
PREAMBLE = f"""
wingspan() {{ {shlex.join(WINGSPAN)} "$@"; }}
python3() {{ {shlex.quote(sys.executable)} "$@"; }}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("walkthrough")


@pytest.fixture(scope="module")
def results(folder):
    with Server(folder / "store") as server:
        return [
            subprocess.run(
                ["sh", "-ec", PREAMBLE + commands],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8-sig",
                cwd=folder,
                env=clean_environment(WINGSPAN_URL=server.url),
                timeout=120,
            )
            for commands, _ in WORKING
        ]


def test_only_the_start_of_the_server_is_left_to_the_fixture():
    (serve, _), (path, _) = SETTING_UP
    assert serve.startswith("scripts/serve --store ") and ".venv-serve/bin" in path
    assert ".venv-serve/bin/wingspan" in (ROOT / "scripts/serve").read_text()
    assert len(WORKING) == PAGE.count("```text") > 0


def test_each_step_prints_what_the_page_shows(results):
    for (commands, shown), result in zip(WORKING, results, strict=True):
        # The page wraps long lines, and cuts a report short with an ellipsis.
        start, cut, _ = shown.partition("…")
        expected, printed = start.split(), result.stdout.split()
        assert (printed[: len(expected)] if cut else printed) == expected, (commands, result.stdout)


def test_only_the_week_with_the_slip_fails(results):
    failed = [(step[0], run.returncode) for step, run in zip(WORKING, results, strict=True) if run.returncode]
    assert failed == [("wingspan train week.csv --model survey --add-to live\n", 1)]


@pytest.mark.usefixtures("results")
def test_the_intervals_hold_the_true_counts_and_the_tally_misleads(folder):
    assert '"C", (40, 130, 30)' in PAGE and "130 *minor*, 40 *major* and 30 *longipes*" in PAGE
    counts = pd.read_csv(folder / "counts.csv", index_col="label")
    for species, truth in {"major": 40, "minor": 130, "longipes": 30}.items():
        row = counts.loc[f"Exemplum {species}"]
        assert row["low"] <= truth <= row["high"]
        assert abs(row["count"] - truth) < abs(row["named"] - truth)
