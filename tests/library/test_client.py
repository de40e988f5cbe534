import socket

import pytest

import wingspan
from tests.samples import BUTTERFLY, samples
from tests.server import Server

METHODS = {  # where a method is not named as its route is
    "list_models": "models",
    "list_versions": "versions",
    "read_version": "version",
    "read_map": "decision_map",
    "read_specimens": "specimens",
    "read_live": "live",
}


def test_every_native_call_has_a_method(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    names = [
        call["operationId"] for path in paths if not path.startswith("/v2") for call in paths[path].values()
    ]
    assert len(names) > 15
    assert [name for name in names if not hasattr(wingspan.Client, METHODS.get(name, name))] == []


def test_a_models_life(client, model, tmp_path):
    stages = []
    first = client.train(samples(), model=model, progress=lambda stage, fraction: stages.append(stage))
    assert (first.version, first.live, stages[-1]) == (1, True, "fitting")
    for _ in range(2):
        second = client.train(samples(seed=1), model=model, add_to=1, promote=False, idempotency_key=model)
    assert [(each.version, each.live) for each in client.versions(model)] == [(2, False), (1, True)]
    assert client.version(model=model) == first and client.version(2, model=model) == second
    assert client.evaluate(samples(seed=2), model=model, version=[1, 2]).comparison
    assert client.promote(2, model=model).version == client.live(model).version == 2
    assert client.predict(BUTTERFLY, model=model, version=1).version == 1
    assert client.loss(model=model).history[-1].loss == second.loss
    assert len(client.decision_map(model=model).regions) == 200
    assert [column.name for column in client.columns(samples()).columns] == ["wing_span", "weight", "label"]
    client.specimens(tmp_path / "rows.csv", model=model)
    assert wingspan.train(tmp_path / "rows.csv").version.theta == second.theta
    assert client.health() and client.ready() and f'model="{model}"' in client.metrics()

    with pytest.raises(wingspan.Conflict) as refusal:
        client.delete_version(2, model=model)
    assert refusal.value.code == "version_is_live"
    client.delete_version(1, model=model)
    with pytest.raises(wingspan.NotFound) as refusal:
        client.version(1, model=model)
    assert refusal.value.code == "no_such_version"
    client.delete_model(model)
    assert model not in [each.name for each in client.models()]


def test_keys(tmp_path):
    with Server(tmp_path, api_key="made-up", read_key="only-reads") as server:
        for key, kind in ((None, wingspan.Unauthorized), ("only-reads", wingspan.Forbidden)):
            with pytest.raises(kind):
                wingspan.Client(server.url, key).train(samples())
        assert wingspan.Client(server.url, key="made-up").train(samples()).live
        wingspan.Client(server.url, "only-reads").export_version(tmp_path / "model.json")
        with pytest.raises(wingspan.Forbidden):
            wingspan.Client(server.url, "only-reads").import_version(tmp_path / "model.json")


def test_no_server_and_a_silent_one():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        client = wingspan.Client(f"127.0.0.1:{deaf.getsockname()[1]}", timeout=0.2)
        with pytest.raises(wingspan.Unavailable) as refusal:
            client.health()
        assert refusal.value.code == "no_server"
        deaf.listen()
        with pytest.raises(wingspan.Unavailable, match="timed out"):
            client.health()


def test_a_name_cannot_reach_another_path(client):
    with pytest.raises(wingspan.InvalidInput, match="no model name"):
        client.delete_model("insects/versions/1")
