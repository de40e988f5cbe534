"""Public files of real measurements, which are read where they lie and are not part of the project."""

import json
import os
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"


def tasks(folder=FOLDER):
    """By name, each table's `file`, `label`, `features` and `categories`, and how pandas must `read` it."""
    return json.loads(Path(folder, "tasks.json").read_text())


def need_tasks():
    """Without the files a test is skipped, except in CI, where a skip would hide a hole."""
    if not FOLDER.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "the real measurements are not in ../shared/data"
        )
    return tasks()
