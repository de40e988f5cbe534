import gzip
import json
import socket

import pytest

from tests.samples import BUTTERFLY, as_csv, refusal, samples
from tests.server import Server

BODY_LIMIT = 400_000


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    limits = {
        "max_body_bytes": BODY_LIMIT,
        "max_unpacked_bytes": 1_000_000,
        "max_rows": 100,
        "max_features": 3,
        "max_classes": 4,
        "max_coefficients": 12,
        "max_scores": 280,
        "max_label_length": 20,
        "max_json_depth": 5,
    }
    with Server(tmp_path_factory.mktemp("tight"), **limits) as server:
        server.train(samples())
        yield server


@pytest.mark.parametrize("path", ["/train", "/predict", "/v2/models/insects/infer"])
def test_a_declared_size_is_refused_before_any_body_is_sent(tight, path):
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/csv\r\n"
    with socket.create_connection(("127.0.0.1", tight.http.base_url.port), timeout=30) as connection:
        connection.sendall(f"{head}Content-Length: {BODY_LIMIT + 1}\r\n\r\n".encode())
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_the_limit_on_a_chunked_body_is_exact(tight):
    def post(size):
        body = json.dumps(BUTTERFLY).encode().ljust(size)
        chunks = (body[start : start + 50_000] for start in range(0, size, 50_000))
        return tight.http.post("/predict", content=chunks, headers={"Content-Type": "application/json"})

    assert post(BODY_LIMIT).status_code == 200
    assert "WINGSPAN_MAX_BODY_BYTES" in refusal(post(BODY_LIMIT + 1), 413)


@pytest.mark.parametrize(
    ("path", "body", "options", "limit"),
    [
        ("/train", as_csv(samples(34)), {}, "ROWS"),
        ("/predict", samples(34), {}, "ROWS"),
        ("/predict", BUTTERFLY | {"extra": [{}] * 10_000}, {}, "UNPACKED_BYTES"),
        ("/predict", samples(33), {}, "SCORES"),
        ("/train", samples(), {"features": list("abcd")}, "FEATURES"),
        ("/train", [row | {"label": n % 5} for n, row in enumerate(samples(10))], {}, "CLASSES"),
        ("/train", samples(), {"basis": "quadratic"}, "COEFFICIENTS"),
        ("/train", [row | {"label": row["label"] * 3} for row in samples()], {}, "LABEL_LENGTH"),
        ("/predict", BUTTERFLY | {"extra": [[[[[[1]]]]]]}, {}, "JSON_DEPTH"),
    ],
)
def test_a_refusal_names_its_limit(tight, path, body, options, limit):
    response = tight.post(path, body, **options)
    assert response.status_code in (413, 422)
    assert f"WINGSPAN_MAX_{limit}" in refusal(response, response.status_code)


def test_limits_hold_for_tensors_too(tight):
    def error(rows, **extra):
        tensor = {"name": "x", "shape": [rows, 2], "datatype": "FP64", "data": [1, 2] * rows}
        return tight.post("/v2/models/insects/infer", {"inputs": [tensor], **extra}).json()["error"]

    assert "WINGSPAN_MAX_ROWS" in error(101)
    assert "WINGSPAN_MAX_SCORES" in error(100)
    assert "WINGSPAN_MAX_JSON_DEPTH" in error(1, parameters={"deep": [[[[1]]]]})


def test_an_id_column_is_no_label(server, model):
    rows = [row | {"id": f"S{number}"} for number, row in enumerate(samples(100))]
    assert "ID" in refusal(server.post("/train", rows, model=model, label="id"), 422)


def test_a_packed_body_is_held_to_the_limit_once_unpacked(tight):
    response = tight.post("/predict", gzip.compress(bytes(BODY_LIMIT + 1)), {"Content-Encoding": "gzip"})
    assert "WINGSPAN_MAX_BODY_BYTES" in refusal(response, 413)
