"""The JSON of an inference request.

Nearly all of it is numbers, and making a Python float of each costs more than parsing it. So flat lists go
straight into arrays. What is left is short, and often the same from one request to the next.
"""

import re
import secrets
import sys
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import ValidationError

from app.api.v2.schemas import InferenceRequest
from app.errors import BadRequest, InvalidInput, quote
from app.settings import Limits
from app.tables import check_depth, check_json_size, load_json, may_be_too_deep

MAX_CACHED_BYTES = 4096
# In valid JSON, what follows this is a list and no text: within a string the last quote would be escaped.
DATA_OPENS = re.compile(rb'"data"\s*:\s*\[')
MARK = secrets.token_hex(8)  # so that no client's text is taken for one


def parse_request(text: bytes, limits: Limits) -> tuple[InferenceRequest, list[Any]]:
    """The request, which must not be changed, and the `data` of each of its inputs."""
    check_json_size(text, limits)
    rest, arrays = _take_out_arrays(text, limits.max_features)
    with suppress(InvalidInput):
        request = (_validate_cached if len(rest) <= MAX_CACHED_BYTES else _validate)(rest, limits)
        data, restored = [tensor.data for tensor in request.inputs], 0
        for index, given in enumerate(data):
            match given:
                case [str(mark), int(position)] if mark == MARK:
                    data[index], restored = arrays[position], restored + 1
        if restored == len(arrays):
            return request, data
    # A list was no tensor's data, or the JSON is broken. Any error must quote the caller's own text.
    request = _validate(text, limits)
    return request, [tensor.data for tensor in request.inputs]


def _validate(text: bytes, limits: Limits) -> InferenceRequest:
    document = load_json(text, limits)
    if may_be_too_deep(text, limits):
        check_depth(document, limits)
    try:
        return InferenceRequest.model_validate(document)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "the body"
        raise BadRequest(f"Not an inference request: {quote(place)}: {first['msg']}.") from None


_validate_cached = lru_cache(maxsize=64)(_validate)


if sys.version_info < (3, 14):  # pysimdjson has no wheels for later ones
    from simdjson import Parser

    def _take_out_arrays(text: bytes, most: int) -> tuple[bytes, list[np.ndarray]]:
        """Leaves `[MARK, position]` in place of each."""
        kept: list[bytes] = []
        arrays: list[np.ndarray] = []
        taken = end = 0
        for _ in range(most):
            found = DATA_OPENS.search(text, end)
            closing = text.find(b"]", found.end()) if found else -1
            if not found or closing < 0:
                break
            start, end = found.end() - 1, closing + 1
            with suppress(ValueError, TypeError, RuntimeError):  # nested, or not all numbers: it stays
                numbers: Any = Parser().parse(text[start:end])
                arrays.append(np.frombuffer(numbers.as_buffer(of_type="d")))
                kept += text[taken:start], b'["%b",%d]' % (MARK.encode(), len(arrays) - 1)
                taken = end
        return b"".join([*kept, text[taken:]]), arrays

else:

    def _take_out_arrays(text: bytes, most: int) -> tuple[bytes, list[np.ndarray]]:
        return text, []
