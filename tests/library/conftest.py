import pandas as pd
import pytest

import wingspan
from tests.samples import four_measurements


@pytest.fixture(scope="session")
def client(server):
    with wingspan.Client(server.url) as connected:
        yield connected


@pytest.fixture
def frame():
    """Synthetic specimens with an id, a category and a gap."""
    table = pd.DataFrame(four_measurements()).replace("", None).astype({"a": float})
    return table.assign(tag=[f"tag-{number}" for number in range(len(table))])


@pytest.fixture
def columns():
    return {"features": list("abcd"), "categories": ["sex"], "id": "tag"}


@pytest.fixture
def catch(frame):
    """Rows that are ordinary, gappy, empty, in another unit, and of an unknown sex."""
    rows = frame.drop(columns="label").head(12).copy()
    rows.loc[3, list("abcd")] = None
    rows.loc[5, "b"] *= 10
    rows.loc[7, "sex"] = "?"
    return rows
