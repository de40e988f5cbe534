"""Lists of numbers take a quicker way through the parser. Python's own `json` says what they should give."""

import json
import sys

import numpy as np
import pytest

from app.api.v2.parsing import parse_request
from app.errors import InvalidInput
from app.settings import Limits


def request_with(*data, extra=""):
    inputs = ", ".join(f'{{"name": "x", "shape": [1], "datatype": "FP64", "data"{text}}}' for text in data)
    return f'{{{extra}"inputs": [{inputs}]}}'


def data_of(text, **limits):
    found = parse_request(text.encode(), Limits(**limits))[1]
    return [data.tolist() if isinstance(data, np.ndarray) else data for data in found]


def test_every_digit_arrives():
    random = np.random.default_rng(0)
    numbers = np.frombuffer(random.bytes(80_000))
    numbers = numbers[np.isfinite(numbers)].tolist()
    spellings = [*map(repr, numbers), *(f"{number:.25E}" for number in numbers), "0", "-0.0", "5e-324"]
    spellings += [*map(str, random.integers(-(2**63), 2**63 - 1, 1000)), str(2**64 - 1)]
    text = request_with(f":[{','.join(spellings)}]")
    assert data_of(text) == [list(map(float, spellings))]
    if sys.version_info < (3, 14):
        assert isinstance(parse_request(text.encode(), Limits())[1][0], np.ndarray)


@pytest.mark.parametrize(
    "extra",
    [
        "",
        '"parameters": {"data": [7, 8]}, ',
        r'"id": "\"data\": [7, 8]", ',
        r'"a\"data": [7, 8], "id": "data", ',
        '"data": [[7], {"data": [8]}], ',
    ],
)
@pytest.mark.parametrize("max_features", [1, 256])
def test_each_tensor_keeps_its_own_data(extra, max_features):
    data = [":[1,2]", " \n: [\r\n\t3.5 , 4 ]", ":[[5],[6]]", ":[7,[8]]", ":[]", ":0", ":null", ':["]",0]']
    data += [":[true,1]", ":[1,null]", ":[100000000000000000000]", ':["0",0]', ":[9]"]
    text = request_with(*data, extra=extra)
    expected = json.loads(text)
    assert data_of(text, max_features=max_features) == [tensor["data"] for tensor in expected["inputs"]]
    assert parse_request(text.encode(), Limits())[0].id == expected.get("id")


def test_a_list_deep_inside_a_tensor_stays_as_it_was_sent():
    assert data_of(request_with(':[[1],[{"data":[2]}]]', ":[3]")) == [[[1], [{"data": [2]}]], [3]]


def test_requests_that_differ_only_in_their_numbers_get_their_own():
    assert [data_of(request_with(f":[{n}]")) for n in range(3)] == [[[0]], [[1]], [[2]]]


@pytest.mark.parametrize(
    "broken", [":[1,,2]", ":[1 2]", ":[1,]", ":[01]", ":[NaN]", ":[1e999]", ":[1", ":[1]]"]
)
def test_broken_json_is_placed_in_the_callers_own_text(broken):
    with pytest.raises(InvalidInput, match=r"not valid JSON.* at line 4,"):
        data_of(request_with(":[1,\n2,\n3\n]", broken))
