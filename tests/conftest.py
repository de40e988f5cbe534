from itertools import count

import pytest

from tests.samples import samples
from tests.server import Server

_model_numbers = count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared by many tests, each with a `model` of its own. Its `insects` is never changed."""
    with Server(tmp_path_factory.mktemp("store")) as running:
        running.train(samples(300))
        yield running


@pytest.fixture
def model():
    return f"model-{next(_model_numbers)}"
