import json
from contextlib import closing

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype, triton_to_np_dtype

from tests.samples import samples, scores_of

INFER = "/v2/models/insects/infer"
VALUES = np.array([[0, 0], [2, 3], [4, 0], [100, 1]])
ROWS = [{"wing_span": wing_span, "weight": weight} for wing_span, weight in VALUES.tolist()]


@pytest.fixture
def client(server):
    with closing(triton.InferenceServerClient(server.url.removeprefix("http://"))) as connected:
        yield connected


def triton_input(name, values, binary=True):
    tensor = triton.InferInput(name, values.shape, np_to_triton_dtype(values.dtype))
    return tensor.set_data_from_numpy(values, binary_data=binary)


def tensor(**changes):
    return {"name": "input-1", "shape": [4, 2], "datatype": "FP64", "data": VALUES.ravel().tolist()} | changes


@pytest.mark.parametrize(
    ("dtype", "binary"),
    [(dtype, True) for dtype in ("f2", "f4", "f8", "i1", "i8", "u2")] + [("f4", False), ("i4", False)],
)
def test_tritonclient_gets_what_predict_gives(server, client, dtype, binary):
    names = "label", "scores", "probabilities", "unfamiliar"
    outputs = None if binary else [triton.InferRequestedOutput(name, binary_data=False) for name in names]
    inputs = [triton_input("anything", VALUES.astype(dtype), binary)]
    result = client.infer("insects", inputs, outputs=outputs, request_id="42")
    reply = server.predict(ROWS)
    expected = reply["predictions"]
    assert result.as_numpy("label").astype(str).tolist() == [row["label"] for row in expected]
    assert (result.as_numpy("scores") == scores_of(reply)).all()
    assert result.as_numpy("probabilities").tolist() == [
        list(row["probabilities"].values()) for row in expected
    ]
    assert result.as_numpy("unfamiliar").tolist() == [row["unfamiliar"] for row in expected]
    assert result.get_response().items() >= {"id": "42", "model_version": "1"}.items()
    assert ("data" not in result.get_output("scores")) == binary


@pytest.mark.parametrize("packing", ["gzip", "deflate"])
def test_tritonclient_with_compression_a_class_count_and_an_unused_tensor(server, client, packing):
    inputs = [triton_input(name, VALUES[:, at]) for at, name in enumerate(ROWS[0])]
    result = client.infer(
        "insects",
        [*inputs, triton_input("photo", np.zeros((4, 2, 2), "u1"))],
        outputs=[triton.InferRequestedOutput("probabilities", class_count=2)],
        request_compression_algorithm=packing,
        response_compression_algorithm=packing,
    )
    for texts, answer in zip(
        result.as_numpy("probabilities"), server.predict(ROWS, top=2)["predictions"], strict=True
    ):
        parts = [text.decode().split(":") for text in texts]
        assert [(name, float(value)) for value, _, name in parts] == list(answer["probabilities"].items())
    assert "classification" in server.http.get("/v2/").json()["extensions"]


def test_bf16(server, client):
    tensor = triton.InferInput("x", VALUES.shape, "BF16").set_data_from_numpy(
        VALUES.astype(triton_to_np_dtype("BF16"))
    )
    assert (client.infer("insects", [tensor]).as_numpy("scores") == scores_of(server.predict(ROWS))).all()


def test_a_large_tensor_gives_the_same(server, client):
    result = client.infer("insects", [triton_input("x", np.tile(VALUES, (25_000, 1)))])
    assert (result.as_numpy("scores") == np.tile(scores_of(server.predict(ROWS)), (25_000, 1))).all()


def test_tensors_for_columns_are_matched_by_name(server, client):
    inputs = [
        triton_input("id", np.array([b"a", b"b", b"c", b"d"], dtype=object)),
        triton_input("Weight", VALUES[:, 1:]),
        triton_input("wing_span", VALUES[:, 0], binary=False),
    ]
    result = client.infer(
        "insects", inputs, model_version="1", outputs=[triton.InferRequestedOutput("scores")]
    )
    assert (result.as_numpy("scores") == scores_of(server.predict(ROWS))).all()
    assert result.as_numpy("label") is None


def test_one_feature_takes_any_name_but_heeds_its_unit(server, client, model):
    server.train(samples(), model=model, features="wing_span [cm]")
    expected = scores_of(server.predict(ROWS, model=model))
    for name, factor in (("input-1", 1), ("wing_span (mm)", 10)):
        result = client.infer(model, [triton_input(name, VALUES[:, :1] * factor)])
        np.testing.assert_allclose(result.as_numpy("scores"), expected)


def test_health_and_metadata(client):
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("insects") and client.is_model_ready("insects", "1")
    assert not client.is_model_ready("absent") and not client.is_model_ready("insects", "9")
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
    metadata = client.get_model_metadata("insects")
    assert (metadata["versions"], metadata["inputs"][0]["shape"]) == (["1"], [-1, 2])
    assert metadata["parameters"]["features"] == ["wing_span", "weight"]
    assert metadata["parameters"]["classes"] == ["Beetle", "Butterfly", "Grasshopper"]
    with pytest.raises(InferenceServerException, match="/train"):
        client.get_model_metadata("absent")


@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_value_that_is_not_finite_is_refused_with_its_row(client, value):
    values = np.array([[1, 2], [value, value]])
    columns = [triton_input("wing_span", values[:, 0]), triton_input("weight", values[:, 1])]
    for inputs in ([triton_input("x", values)], columns):
        with pytest.raises(InferenceServerException, match="Row 2 has no finite value for 'wing_span'"):
            client.infer("insects", inputs)


def test_nested_data_and_other_clients_fields(server):
    flat = server.post(INFER, {"inputs": [tensor()]}).json()
    nested = tensor(data=VALUES.tolist(), parameters={"content_type": "np"})
    assert (
        server.post(INFER, {"model_name": "insects", "inputs": [nested], "parameters": None}).json() == flat
    )


def test_probabilities_need_folds(server, model):
    server.train(samples(), model=model, folds=0)
    path = f"/v2/models/{model}/infer"
    outputs = server.post(path, {"inputs": [tensor()]}).json()["outputs"]
    assert [output["name"] for output in outputs] == ["label", "scores", "unfamiliar"]
    assert (
        server.post(path, {"inputs": [tensor()], "outputs": [{"name": "probabilities"}]}).status_code == 400
    )


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ([], "inputs"),
        ([tensor(shape=[2, 4])], "[n, 2]"),
        ([tensor(name="wing_span", shape=[2], data=[1, 2])], "[n, 2]"),
        ([tensor(shape=[5, 2])], "8 values"),
        ([tensor(shape=[-4, -2])], "shape"),
        ([tensor(shape=[1, 10**15])], "8 values"),
        ([tensor(data=VALUES.T.tolist())], "nested"),
        ([tensor(data=[[1, 2], [3], [4, 5, 6], [7, 8]])], "nested"),
        ([tensor(data=[1, [2], 3, 4, 5, 6, 7, 8])], "row 1 holds '[2]'"),
        ([tensor(data=[None])], "1 values"),
        ([tensor(datatype="BYTES")], "datatype"),
        ([tensor(datatype="INT32", data=[0.5] * 8)], "INT32"),
        ([tensor(datatype="UINT8", data=[-1] * 8)], "UINT8"),
        ([tensor(data=[True, *range(7)])], "not a number"),
        ([tensor(data=["1"] * 8)], "not a number"),
        ([tensor(data=[1, 2, None, None, 5, 6, 7, 8])], "Row 2 has no finite value"),
        ([tensor(data=None)], "data"),
        ([tensor(name="wing_span", shape=[8]), tensor(name="mass", shape=[8])], "weight"),
        ([tensor(name="wing_span", shape=[8]), tensor(name="weight", shape=[1], data=[1])], "same n"),
    ],
)
def test_a_wrong_tensor_is_a_400_in_the_protocols_shape(server, inputs, cause):
    response = server.post(INFER, {"inputs": inputs})
    assert (response.status_code, list(response.json())) == (400, ["error"])
    assert cause in response.json()["error"]


@pytest.mark.parametrize(
    ("declared", "sent", "length"),
    [(64, 63, None), (64, 65, None), (32, 32, None), (64, 64, "x"), (64, 64, "999")],
)
def test_wrong_binary_lengths_are_refused(server, declared, sent, length):
    head = json.dumps({"inputs": [tensor(data=None, parameters={"binary_data_size": declared})]}).encode()
    headers = {"Inference-Header-Content-Length": length or str(len(head))}
    response = server.http.post(INFER, content=head + bytes(sent), headers=headers)
    assert response.status_code == 400 and "bytes" in response.json()["error"]


RAW = {"Inference-Header-Content-Length": "0"}


def test_a_raw_body_gets_every_output_as_binary(server):
    reply = server.http.post(INFER, content=VALUES.astype("<f8").tobytes(), headers=RAW)
    length = int(reply.headers["inference-header-content-length"])
    result = triton.InferenceServerClient.parse_response_body(reply.content, header_length=length)
    assert (result.as_numpy("scores") == scores_of(server.predict(ROWS))).all()
    outputs, declared = (
        result.get_response()["outputs"],
        server.http.get("/v2/models/insects").json()["outputs"],
    )
    assert [each["name"] for each in outputs if "data" not in each] == [each["name"] for each in declared]


def test_a_raw_body_that_fits_no_shape_is_refused(server, model):
    for body in (b"", bytes(24)):
        reply = server.http.post(INFER, content=body, headers=RAW)
        assert reply.status_code == 400 and "rows of 16 bytes" in reply.json()["error"]
    server.train(
        [row | {"sex": "FM"[at % 2]} for at, row in enumerate(samples())], model=model, categories="sex"
    )
    reply = server.http.post(f"/v2/models/{model}/infer", content=bytes(16), headers=RAW)
    assert reply.status_code == 400 and "categories" in reply.json()["error"]


def test_declared_json_is_never_taken_for_raw_numbers(server):
    body = json.dumps({"inputs": [tensor()]}).ljust(160)
    reply = server.http.post(INFER, content=body, headers=RAW | {"Content-Type": "application/json"})
    assert reply.json()["outputs"][0]["shape"] == [4]
