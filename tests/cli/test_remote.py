import csv
import io
import json
import os
import pty
import socket
import subprocess
import sys
from contextlib import suppress

import polars as pl
import pytest

from tests.samples import BUTTERFLY, as_csv, samples, tagged
from tests.server import WINGSPAN, Server, clean_environment
from wingspan.schemas.options import TrainOptions


@pytest.fixture
def wingspan(server, tmp_path):
    def run(*arguments, stdin="", status=0, **variables):
        environment = clean_environment(**{"WINGSPAN_URL": server.url} | variables)
        result = subprocess.run(
            [*WINGSPAN, *arguments], input=stdin.encode(), capture_output=True, cwd=tmp_path, env=environment
        )
        assert result.returncode == status, result.stderr
        if status:
            assert not result.stdout and result.stderr.count(b"\n") == 1
        return (result.stderr if status else result.stdout).decode("utf-8-sig")

    (tmp_path / "insects.csv").write_text(as_csv(samples(100)))
    return run


def test_a_session(wingspan, server, model, tmp_path):
    report = wingspan("train", "insects.csv", "--model", model)
    accuracy = server.http.get(f"/models/{model}/versions/1").json()["evaluation"]["accuracy"]
    assert f"Version 1 of {model} is live." in report
    assert f"Held-out accuracy {accuracy:.1%}" in report and "Weakest classes" in report

    descent = "--solver", "gradient_descent", "--no-promote", "--step-size", "0.2", "--json"
    version = json.loads(wingspan("train", "-", "--model", model, *descent, stdin=json.dumps(samples())))
    assert (version["version"], version["live"], version["options"]["step_size"]) == (2, False, 0.2)
    assert wingspan("promote", "2", "--model", model) == f"Version 2 of {model} is live.\n"
    assert ["live" in line for line in wingspan("versions", "--model", model).splitlines()] == [
        False,
        True,
        False,
    ]
    assert wingspan("loss", "--model", model).splitlines()[-1].split()[:2] == [
        "500",
        f"{version['loss']:.6g}",
    ]


def test_one_specimen(wingspan, server):
    assert wingspan("predict", "wing_span=-1", "weight=-1.2").startswith("Butterfly\n")
    assert json.loads(wingspan("predict", "weight=-1.2", "wing_span=-1", "--json")) == server.predict(
        BUTTERFLY
    )
    assert "Unfamiliar" in wingspan("predict", "wing_span=900", "weight=1")


def test_one_specimen_with_no_probabilities_shows_scores(wingspan, server, model):
    server.train(samples(), model=model, folds=0)
    score = server.predict(BUTTERFLY, model=model)["predictions"][0]["scores"]["Butterfly"]
    assert f"{score:+.2f}  Butterfly" in wingspan("predict", "wing_span=-1", "weight=-1.2", "--model", model)


def test_a_busy_port_and_a_page_that_is_no_reply(wingspan, server):
    assert "--port" in wingspan("serve", "--port", str(server.http.base_url.port), status=1)
    assert "Wingspan server?" in wingspan("loss", "--url", f"{server.url}/docs?", status=1)


def test_a_file_comes_back_with_answers(wingspan, server, tmp_path):
    wingspan("predict", "insects.csv", "-o", "answers.csv")
    written = (tmp_path / "answers.csv").read_bytes().decode("utf-8-sig")
    assert wingspan("predict", "-", stdin=as_csv(samples(100))) == written
    scores = [float(row["score Beetle"]) for row in csv.DictReader(io.StringIO(written))]
    assert scores == [row["scores"]["Beetle"] for row in server.predict(samples(100))["predictions"]]


def test_every_format_gives_one_theta(wingspan, model, tmp_path):
    # Workbooks keep 16 digits.
    table = pl.DataFrame(samples()).with_columns(pl.col(pl.Float64).round(6))
    table.write_csv(tmp_path / "t.CSV")
    table.write_csv(tmp_path / "t.tsv", separator="\t")
    table.write_json(tmp_path / "t.json")
    table.write_excel(tmp_path / "t.xlsx")
    table.write_parquet(tmp_path / "t.parquet")
    versions = [wingspan("train", file.name, "--model", model, "--json") for file in tmp_path.glob("t.*")]
    first, *others = (json.loads(version)["theta"] for version in versions)
    assert others == [first] * 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "absent.csv"], "absent.csv"),
        (["train", "insects.csv", "-f", "antennae"], "antennae"),
        (["train", "insects.csv", "--folds", "99"], "folds"),
        (["train", "insects.csv", "--format", "pdf"], ".xlsx"),
        (["predict", "wing_span=1"], "weight"),
        (["predict", "wing_span=1", "wing_span=2", "weight=1"], "once"),
        (["predict", "insects.csv", "-o", "./insects.csv"], "overwrite"),
        (["predict", "insects.csv", "-o", "answers.xlsx"], "answers.csv"),
        (["predict", "insects.csv", "-o", "answers.json"], "--json"),
        (["train", "insects.csv", "-f", "wing_span,weight"], "Repeat"),
        (["promote", "99"], "99"),
        (["versions", "--model", "../x"], "model name"),
        (["serve", "--workers", "0"], "WINGSPAN_WORKERS"),
    ],
)
def test_an_error_is_one_line(wingspan, arguments, cause):
    assert cause in wingspan(*arguments, status=1)


def test_no_server_says_how_to_start_one(wingspan):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "wingspan serve" in wingspan("loss", "--url", f"127.0.0.1:{deaf.getsockname()[1]}", status=1)


def test_the_key_comes_from_the_environment(wingspan, tmp_path):
    with Server(tmp_path / "store", api_key="made-up") as locked:
        assert "WINGSPAN_API_KEY" in wingspan("train", "insects.csv", "--url", locked.url, status=1)
        assert "is live" in wingspan("train", "insects.csv", "--url", locked.url, WINGSPAN_API_KEY="made-up")


def test_train_offers_every_option(wingspan):
    printed = wingspan("train", "--help")
    assert [name for name in TrainOptions.model_fields if f"--{name.replace('_', '-')}" not in printed] == []


def test_a_terminal_gets_a_progress_bar(wingspan, server, model, tmp_path):
    screen, terminal = pty.openpty()
    command = [*WINGSPAN, "train", tmp_path / "insects.csv", "--model", model, "--url", server.url]
    shown = b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=clean_environment(TERM="xterm")):
        os.close(terminal)
        with (
            os.fdopen(screen, "rb", buffering=0) as reader,
            suppress(OSError),
        ):  # Linux ends a terminal with EIO
            while chunk := reader.read(4096):
                shown += chunk
    assert "━" in shown.decode() and b"is live" in shown


def test_a_season(wingspan, server, model, tmp_path):
    def run(*arguments, **more):
        return wingspan(*arguments, "--model", model, **more)

    first, week = tagged(samples(40)), tagged(samples(4, seed=1), "w")
    first[0]["label"] = "Grasshopper" if first[0]["label"] == "Butterfly" else "Butterfly"
    assert "row 2 (t0): labelled" in run("train", "-", "--id", "tag", stdin=as_csv(first))
    for _ in range(2):
        adding = "--add-to", "live", "--comment", "week 2", "--idempotency-key", model, "--json"
        grown = json.loads(run("train", "-", *adding, stdin=as_csv(week)))
    assert (grown["version"], grown["theta"]) == (
        2,
        server.train(first + week, model=f"{model}-whole")["theta"],
    )
    assert "week 2" in run("versions") and model in wingspan("models")
    compared = run("evaluate", "-", "--version", "1", "--version", "2", stdin=as_csv(samples(seed=2)))
    assert "90 rows were judged" in compared and "cannot tell the two apart" in compared
    assert len(run("specimens").splitlines()) == 133
    assert "exists" in run("specimens", "-o", "insects.csv", status=1)
    assert "--all" in run("delete", status=1)
    assert "Version 1" in run("delete", "1")
    run("delete", "--all")
    assert "no model" in run("versions", status=1)


def test_the_client_commands_need_nothing_that_windows_lacks(server):
    def run(*arguments, platform=sys.platform):
        program = (
            "import sys; sys.modules.update(dict.fromkeys(['pwd', 'grp', 'fcntl', 'resource', 'uvloop']));"
            f"from app.cli import main; sys.platform = {platform!r}; main()"
        )
        environment = clean_environment(WINGSPAN_URL=server.url)
        return subprocess.run(
            [sys.executable, "-c", program, *arguments], capture_output=True, text=True, env=environment
        )

    assert run("predict", "wing_span=-1", "weight=-1.2").stdout.startswith("Butterfly")
    assert "WSL" in run("serve", "--port", "0", platform="win32").stderr
