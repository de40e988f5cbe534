"""An undocumented setting, route or command, a dead link or a stale example fails the build."""

import ast
import json
import re
import shlex
import subprocess
import sys
from typing import get_args

import pandas as pd
import pytest
import typer

from app.cli import commands
from app.settings import Settings
from tests.measurements import FOLDER, need_tasks
from tests.server import ROOT, WINGSPAN, Server, clean_environment
from wingspan.errors import Code
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import TrainOptions
from wingspan.schemas.review import Kind
from wingspan.schemas.version import Version

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
TEXT = {name: page.read_text() for name, page in PAGES.items()}


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", TEXT[name], re.MULTILINE | re.DOTALL)


def absent(names, text):
    return [name for name in names if f"`{name}`" not in text]


def test_every_setting_is_documented_with_its_default():
    text = TEXT["configuration.md"]
    assert set(re.findall(r"WINGSPAN_(\w+)", text)) == {name.upper() for name in Settings.model_fields}
    for name, field in Limits.model_fields.items():
        assert f"| `WINGSPAN_{name.upper()}` | `{field.default:,}` |" in text


def test_every_route_option_and_field_is_documented(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    routes = [f"{method.upper()} {path}" for path, calls in paths.items() for method in calls]
    assert absent(routes, TEXT["api.md"] + TEXT["inference-protocol.md"]) == []
    assert (
        absent([*TrainOptions.model_fields, *Version.model_fields], TEXT["api.md"] + TEXT["files.md"]) == []
    )


def test_every_metric_is_documented(server):
    names = re.findall(r"# TYPE (\w+) ", server.http.get("/metrics").text)
    assert len(names) > 5
    assert absent([name for name in names if not name.endswith("_created")], TEXT["operations.md"]) == []


def test_every_command_and_flag_of_serve_is_documented():
    known = typer.main.get_command(commands).commands
    assert [name for name in known if f"| `wingspan {name}" not in TEXT["cli.md"]] == []
    assert absent([flag.opts[0] for flag in known["serve"].params], TEXT["configuration.md"]) == []


def test_every_code_is_documented():
    assert absent(get_args(Code), TEXT["errors.md"]) == []


@pytest.mark.parametrize("package", ["app", "wingspan"])
def test_the_map_of_the_code_is_true(package):
    named = set(re.findall(rf"`{package}/([\w./]+)`", TEXT["code.md"]))
    assert [name for name in named if not (ROOT / package / name).exists()] == []
    layers = {path.name for path in (ROOT / package).iterdir() if not path.name.startswith(("__", "py."))}
    assert layers == {name.partition("/")[0] for name in named}
    modules = (ROOT / package).rglob("[!_]*.py")
    assert [module for module in modules if not ast.get_docstring(ast.parse(module.read_bytes()))] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for name, text in TEXT.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]+)#?([^)]*)\)", text):
            file = PAGES[name].parent / target
            assert file.exists(), (name, target)
            if anchor:
                assert f"# {anchor.replace('-', ' ')}\n" in file.read_text().lower().replace(",", ""), (
                    name,
                    anchor,
                )
    assert [name for name in PAGES if f"(docs/{name})" not in TEXT["README.md"]] == ["README.md"]


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "api.md",
        "cli.md",
        "files.md",
        "seasons.md",
        "catches.md",
        "model-files.md",
        "doubt.md",
        "inference-protocol.md",
    ],
)
def test_the_examples_run(name, tmp_path):
    # The scripts start this very server and these tests.
    examples = [block for block in blocks(name, "sh") if "scripts/" not in block and ".TPS" not in block]
    printed = run_examples(examples, tmp_path)
    assert printed and all(printed)
    if name == "README.md":
        assert json.loads(blocks(name, "json")[0]) == json.loads(
            printed[0], parse_float=lambda text: round(float(text), 3)
        )


@pytest.mark.parametrize("name", ["README.md", "wings.md"])
def test_the_examples_name_the_blowflies_from_their_published_files(name, tmp_path):
    need_tasks()
    (tmp_path / "wingFixed2.TPS").symlink_to(FOLDER / "blowflies.TPS")
    (tmp_path / "specimenID.csv").symlink_to(FOLDER / "blowflies_specimens.csv")
    run_examples([block for block in blocks(name, "sh") if ".TPS" in block], tmp_path)
    answers = pd.read_csv(tmp_path / "flies.csv")
    named = answers.merge(pd.read_csv(tmp_path / "specimenID.csv"), left_on="IMAGE", right_on="CodeID")
    assert len(named) > 300 and (named["label"] == named["Species"]).mean() > 0.9


def run_examples(examples, tmp_path):
    """What each printed."""
    preamble = f"""
        curl() {{ command curl --fail-with-body "$@"; }}
        wingspan() {{ {shlex.join(WINGSPAN)} "$@"; }}
    """
    printed = []
    with Server(tmp_path / "store", demo=True) as server:
        for example in examples:
            script = preamble + example.replace("http://127.0.0.1:8000", server.url)
            environment = clean_environment(WINGSPAN_URL=server.url)
            result = subprocess.run(["sh", "-ec", script], capture_output=True, cwd=tmp_path, env=environment)
            assert result.returncode == 0, (example, result.stdout, result.stderr)
            printed.append(result.stdout)
    return printed


@pytest.mark.parametrize(("name", "shown"), [("README.md", "['Butterfly']"), ("python.md", "no_such_column")])
def test_the_python_examples_run(name, shown, server, tmp_path):
    program = "\n".join(blocks(name, "python")).replace("http://127.0.0.1:8000", server.url)
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, cwd=tmp_path, env=clean_environment()
    )
    assert shown in result.stdout and not result.returncode, result.stderr


def test_every_kind_of_finding_is_documented():
    assert absent(get_args(Kind), TEXT["seasons.md"]) == []
