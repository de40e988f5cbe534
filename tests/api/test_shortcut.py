"""Predictions skip the router and are written by hand, so only these tests hold them to the schema."""

import jsonschema_rs
import pytest

from tests.samples import BUTTERFLY, as_csv, refusal, samples

GAP = {"wing_span": None, "weight": None}
TENSOR = {"inputs": [{"name": "x", "shape": [2, 2], "datatype": "FP64", "data": [1, 2, 3, 4]}]}


@pytest.fixture(scope="module")
def conforms(server):
    document = server.http.get("/openapi.json").json()
    for schema in document["components"]["schemas"].values():
        schema["additionalProperties"] = False  # so that a field which is not declared fails too

    def check(path, response):
        declared = document["paths"][path]["post"]["responses"]["200"]["content"]["application/json"]
        jsonschema_rs.validate(declared["schema"] | {"components": document["components"]}, response.json())

    return check


@pytest.mark.parametrize("folds", [0, 2])
def test_replies_are_those_declared(server, model, conforms, folds):
    server.train(samples(), model=model, folds=folds)
    for body in (BUTTERFLY, [BUTTERFLY, GAP, BUTTERFLY | {"weight": -999}], samples(3000), as_csv(samples())):
        conforms("/predict", server.post("/predict", body, model=model))
    for body in (TENSOR, TENSOR | {"id": "7", "outputs": [{"name": "unfamiliar"}]}):
        conforms("/v2/models/{name}/infer", server.post(f"/v2/models/{model}/infer", body))
        path = "/v2/models/{name}/versions/{version}/infer"
        conforms(path, server.post(path.format(name=model, version=1), body))


def test_the_router_gives_the_same_reply(server):
    # The shortcut leaves any repeated option to the router.
    short, routed = (server.post("/predict", BUTTERFLY, version=[1] * times) for times in (1, 2))
    assert (routed.status_code, routed.content) == (200, short.content)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"version": [1, 2]}, "twice"),
        ({"version": "x"}, "'version'"),
        ({"name": "insects"}, "Unknown option"),
    ],
)
def test_bad_options_are_refused_as_on_any_route(server, options, cause):
    assert cause in refusal(server.post("/predict", BUTTERFLY, **options), 422)


@pytest.mark.parametrize(
    ("path", "status"),
    [("insects/infer?version=1", 400), ("insects/versions/x/infer", 404), ("insects/versions/0/infer", 404)],
)
def test_so_are_bad_paths_under_v2(server, path, status):
    response = server.http.post(f"/v2/models/{path}", json=TENSOR)
    assert (response.status_code, list(response.json())) == (status, ["error"])
