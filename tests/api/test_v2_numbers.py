"""The numbers of a JSON tensor arrive whole, and broken JSON is placed."""

import numpy as np
import pytest

INFER = "/v2/models/insects/infer"


def infer(server, data, rows, extra=""):
    tensor = f'{{"name": "x", "shape": [{rows}, 2], "datatype": "FP64", "data"{data}}}'
    body = f'{{{extra}"inputs": [{tensor}], "outputs": [{{"name": "scores"}}]}}'
    return server.post(INFER, body, {"Content-Type": "application/json"})


def test_every_digit_arrives(server):
    random = np.random.default_rng(0)
    numbers = (random.normal(size=2000) * 10.0 ** random.integers(-3, 30, 2000)).tolist()
    spellings = [*map(repr, numbers), *(f"{number:.25E}" for number in numbers), "0", "-0.0", "5e-324"]
    spellings += [*map(str, random.integers(-(2**63), 2**63 - 1, 1000)), str(2**64 - 1)]
    values = np.array(list(map(float, spellings))).reshape(-1, 2)

    head = b'{"inputs": [{"name": "x", "shape": [%d, 2], "datatype": "FP64", ' % len(values)
    head += b'"parameters": {"binary_data_size": %d}}], "outputs": [{"name": "scores"}]}' % values.nbytes
    as_bytes = server.post(
        INFER, head + values.tobytes(), {"Inference-Header-Content-Length": str(len(head))}
    )
    assert as_bytes.status_code == 200
    assert infer(server, f":[{','.join(spellings)}]", len(values)).json() == as_bytes.json()


@pytest.mark.parametrize(
    "extra", ['"parameters": {"data": [7, 8]}, ', r'"a\"data": [7, 8], ', '"data": [[7], {"data": [8]}], ']
)
def test_other_lists_are_not_taken_for_a_tensors_data(server, extra):
    plain = infer(server, ":[1,2]", 1).raise_for_status().json()
    assert infer(server, " \n: [\r\n\t1 , 2 ]", 1, extra).json() == plain != infer(server, ":[7,8]", 1).json()


@pytest.mark.parametrize("broken", ["1,,2]", "1 2]", "1,]", "01]", "NaN]", "1e999]", "1", "1]]"])
def test_broken_json_is_placed_in_the_callers_own_text(server, broken):
    error = infer(server, f":[1,\n2,\n3,\n{broken}", 2).json()["error"]
    assert "not valid JSON" in error and "at line 4," in error


def test_a_long_tensor_is_answered_as_its_short_parts_are(server):
    def outputs(values):
        given = {"name": "x", "shape": [len(values), 2], "datatype": "FP64", "data": values.ravel().tolist()}
        reply = server.http.post("/v2/models/insects/infer", json={"inputs": [given]}).raise_for_status()
        return [np.reshape(each["data"], each["shape"]) for each in reply.json()["outputs"]]

    values = np.random.default_rng(0).normal(0, 3, (120_000, 2))
    for whole, some in zip(outputs(values), outputs(values[::997]), strict=True):
        np.testing.assert_array_equal(whole[::997], some)
