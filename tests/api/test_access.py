import subprocess

import httpx
import pytest

from tests.samples import BUTTERFLY, refusal, samples
from tests.server import WINGSPAN, Server, clean_environment

API_KEY, READ_KEY = "made-up-api-key", "made-up-read-key"
TENSOR = {"inputs": [{"name": "x", "shape": [1, 2], "datatype": "FP64", "data": [1, 2]}]}
READS = [
    ("POST", "/predict", BUTTERFLY),
    ("POST", "/evaluate", samples(seed=1)),
    ("POST", "/columns", [BUTTERFLY]),
    ("POST", "/v2/models/insects/infer", TENSOR),
    *(
        ("GET", path, None)
        for path in ("/loss", "/models", "/models/insects/versions/1/map", "/metrics", "/v2")
    ),
]
CHANGES = [
    ("POST", "/train", samples()),
    ("POST", "/models/insects/versions", {}),
    ("PUT", "/models/insects/live", {"version": 1}),
    ("DELETE", "/models/insects/versions/1", None),
    ("DELETE", "/models/insects", None),
    ("GET", "/models/insects/versions/1/specimens", None),
]
# The server trusts this header from loopback, as it would from a proxy. The address is never contacted.
FROM_AFAR = {"X-Forwarded-For": "203.0.113.7"}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("locked"), api_key=f"{API_KEY}\n", read_key=READ_KEY) as server:
        assert server.post("/train", samples(), bearer(API_KEY)).status_code == 201
        yield server
        assert API_KEY not in server.log and READ_KEY not in server.log


@pytest.mark.parametrize("headers", [{}, bearer("wrong"), bearer(API_KEY[:-1]), {"Authorization": "Bearer"}])
def test_no_valid_key_gets_nothing(locked, headers):
    for method, path, body in READS + CHANGES:
        response = locked.http.request(method, path, json=body, headers=headers)
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer"), path


def test_every_call_but_health_declares_its_key_and_asks_for_it(locked):
    needs = {}
    for path, calls in locked.http.get("/openapi.json").json()["paths"].items():
        for method, call in calls.items():
            address = path.format(name="insects", version=1)
            refused = [
                locked.http.request(method, address, headers=headers).status_code in (401, 403)
                for headers in ({}, bearer(READ_KEY))
            ]
            declared = call.get("security")
            assert refused == [bool(declared), declared == [{"key": ["change"]}]], path
            needs[method, path] = sum(refused)
    assert {path for (_, path), keys in needs.items() if keys == 0} == {
        *("/health", "/ready", "/v2/health/live", "/v2/health/ready")
    }
    assert sum(keys == 2 for keys in needs.values()) == len(CHANGES)


@pytest.mark.parametrize("key", [API_KEY, READ_KEY])
def test_either_key_reads_from_anywhere(locked, key):
    headers = bearer(key) | FROM_AFAR | {"Host": "svm.example"}
    for method, path, body in READS:
        assert locked.http.request(method, path, json=body, headers=headers).status_code == 200, path


def test_the_read_key_changes_nothing(locked):
    for method, path, body in CHANGES:
        assert "read key" in refusal(
            locked.http.request(method, path, json=body, headers=bearer(READ_KEY)), 403
        )


@pytest.mark.parametrize(
    "path", ["/", "/health", "/ready", "/v2/health/ready", "/docs", "/openapi.json", "/static/swagger-ui.css"]
)
def test_health_and_pages_need_no_key(locked, path):
    assert locked.http.get(path).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [FROM_AFAR, {"X-Forwarded-For": "127.0.0.1"}, {"Host": "rebound.example"}, {"Host": "localhost.example"}],
)
def test_with_no_key_only_this_machine_is_served(server, headers):
    assert "WINGSPAN_API_KEY" in refusal(server.post("/predict", BUTTERFLY, headers), 403)


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000"])
def test_every_name_of_this_machine_is_served(server, host):
    assert server.http.get("/models", headers={"Host": host}).status_code == 200


def test_open_hosts_serve_anyone_under_those_names(tmp_path):
    with Server(tmp_path, open_hosts="localhost, Wingspan") as server:
        assert server.http.get("/models", headers=FROM_AFAR | {"Host": "wingspan:8000"}).status_code == 200
        refusal(server.http.get("/models", headers=FROM_AFAR | {"Host": "other"}), 403)
        for probe in ("/health", "/ready"):
            assert server.http.get(probe, headers=FROM_AFAR | {"Host": "203.0.113.8:8000"}).status_code == 200


def test_a_listed_origin_changes_nothing_without_a_key(tmp_path):
    page = {"Origin": "http://app.example"}
    with Server(tmp_path, cors_origins=page["Origin"]) as server:
        assert (
            server.http.get("/models", headers=page).headers["access-control-allow-origin"] == page["Origin"]
        )
        assert "WINGSPAN_API_KEY" in refusal(server.post("/train", samples(), page), 403)


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_sites_page_changes_nothing(server, headers):
    for method, path, body in CHANGES:
        assert "site" in refusal(server.http.request(method, path, json=body, headers=headers), 403)


def test_the_servers_own_page_may_change(server, model):
    assert server.post("/train", samples(), {"Origin": server.url}, model=model).status_code == 201


def test_serve_will_not_listen_beyond_loopback_with_no_key(tmp_path):
    # A name that never resolves, so that even a broken guard could not open a port.
    command = [*WINGSPAN, "serve", "--host", "wingspan.invalid", "--store", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, env=clean_environment(), timeout=60)
    assert result.returncode == 1
    assert "WINGSPAN_API_KEY" in result.stderr and result.stderr.count("\n") == 1


def test_behind_a_proxy_that_strips_a_prefix(tmp_path):
    with Server(tmp_path, root_path="/svm", api_key=API_KEY) as server:
        response = server.post("/train", samples(), bearer(API_KEY))
        assert response.headers["location"] == "/svm/models/insects/versions/1"
        assert server.post("/predict", BUTTERFLY, bearer(READ_KEY)).status_code == 401
        assert server.post("/predict", BUTTERFLY, bearer(API_KEY)).status_code == 200
        assert server.http.get("/openapi.json").json()["servers"] == [{"url": "/svm"}]
        assert httpx.get(f"{server.url}/static/swagger-ui.css").status_code == 200
