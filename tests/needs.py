"""Programs that some tests need and that pip cannot install."""

import os
import shutil

import pytest


def need_program(name: str) -> str:
    """The program's path. Without it the test is skipped, except in CI, where a skip would hide a hole."""
    path = shutil.which(name)
    if path is None:
        reason = f"{name} is not on PATH; .ci/run shows how to install it"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return path
