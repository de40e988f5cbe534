"""The application under uvicorn's own command and flags, with TLS."""

import socket
import ssl
import subprocess
import sys

import pytest

from tests.api.test_load import head, until_closed
from tests.needs import need_program
from tests.server import clean_environment

HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("uvicorn")


@pytest.fixture(scope="module")
def connect(folder):
    certify = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"
    subprocess.run([need_program("openssl"), *certify.split()], cwd=folder, check=True, capture_output=True)
    flags = "--http app.connections:Connection --timeout-keep-alive 1"
    flags += " --ssl-keyfile key.pem --ssl-certfile cert.pem"
    context = ssl.create_default_context(cafile=folder / "cert.pem")
    with socket.create_server(("127.0.0.1", 0)) as listener, (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "uvicorn", "app.main:app", "--fd", str(listener.fileno()), *flags.split()],
            cwd=folder,
            # So long that only the keep-alive can end a connection before its client gives up.
            env=clean_environment(WINGSPAN_MAX_CLIENT_SECONDS="3600"),
            pass_fds=[listener.fileno()],
            stdout=log,
            stderr=log,
        )
        address = listener.getsockname()
        try:
            yield lambda: context.wrap_socket(
                socket.create_connection(address, 60), server_hostname="localhost"
            )
        finally:
            process.terminate()
            process.wait(60)


def reply_from(connection):
    reply = b""
    while not reply.endswith(b"}"):
        reply += connection.recv(4096) or pytest.fail("closed")
    return reply


def test_an_idle_connection_ends_at_uvicorns_keep_alive(connect):
    with connect() as connection:
        connection.sendall(HEALTH)
        assert b" 200 " in until_closed(connection)


def test_a_refusal_reaches_a_client_that_is_still_uploading(connect, folder):
    body = bytes(20_000_000)
    with connect() as connection:
        connection.sendall(head(len(body), "/predict?model=absent", "Connection: close\r\n") + body)
        assert b"no_such_model" in reply_from(connection)
    assert "Traceback" not in (folder / "log").read_text()
