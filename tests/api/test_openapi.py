import subprocess
import sys
from pathlib import Path

import jsonschema_rs

from tests.server import ROOT, Server
from wingspan.operations.demo import demo_csv


def test_every_example_runs_as_it_stands_and_matches_its_schema(tmp_path):
    with Server(tmp_path, demo=True) as server:
        server.train(demo_csv(), model="unwanted")
        document = server.http.get("/openapi.json").json()
        calls = [(path, *call) for path, calls in document["paths"].items() for call in calls.items()]
        assert len(calls) > 20
        # In the page's order, except that the deletion waits for the rollback below it.
        for path, method, operation in sorted(calls, key=lambda call: call[1] == "delete"):
            parameters = [entry for entry in operation.get("parameters", []) if entry["in"] == "path"]
            values = {entry["name"]: entry["schema"]["examples"][0] for entry in parameters}
            body = operation.get("requestBody") and operation["requestBody"]["content"]["application/json"]
            if operation["operationId"] == "import_version":  # too long for an example
                body = {"example": server.http.get("/models/insects/versions/1/export").json()}
            response = server.http.request(method, path.format(**values), json=body and body["example"])
            assert response.is_success, (path, response.text)
            described = operation["responses"][str(response.status_code)].get("content", {})
            if "application/json" in described:
                schema = described["application/json"]["schema"]
                assert "$ref" in schema or path.endswith("/export"), path
                jsonschema_rs.validate(schema | {"components": document["components"]}, response.json())


def test_generated_requests_get_no_500_and_no_reply_off_the_schema(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with Server(tmp_path / "store", demo=True) as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "--config-file",
            ROOT / "tests/schemathesis.toml",
        ]
        command += [
            "run",
            f"{server.url}/openapi.json",
            "--checks",
            checks,
            "--max-examples",
            "15",
            "--seed",
            "1",
        ]
        result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert result.returncode == 0, result.stdout + result.stderr
        assert '"status":500' not in server.log
