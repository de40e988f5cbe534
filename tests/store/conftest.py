import pytest

from app.store import open_store
from tests.s3 import S3Server


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(params=["folder", "bucket"])
def location(request, tmp_path, monkeypatch):
    if request.param == "folder":
        return str(tmp_path / "store")
    server = request.getfixturevalue("s3_server")
    server.use(monkeypatch)
    return server.new_location()


@pytest.fixture
def reopen(location):
    """Opens the same store once more, as another process or a restart would."""
    opened = []

    def open_again():
        opened.append(open_store(location))
        return opened[-1]

    yield open_again
    for store in opened:
        store.close()


@pytest.fixture
def store(reopen):
    return reopen()
