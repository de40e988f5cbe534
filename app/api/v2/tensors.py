"""The dialect of /v2 inference: tensors in and out, as JSON or as bytes that follow the JSON."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import ValidationError

from app.api.v2.inputs import to_queries, with_binary_data
from app.api.v2.schemas import InferenceRequest
from app.errors import BadRequest, quote
from app.service.answering import Reply
from app.service.predictor import Answers, Predictor, best_classes, joined
from app.settings import Limits
from app.tables import Queries
from app.tables.readers.json_text import check_depth, load_json, may_be_too_deep

HEADER_LENGTH = "inference-header-content-length"
BY_CLASS = ("scores", "probabilities")
ITEMS_PER_CHUNK = 50_000
_HOLE = orjson.Fragment(b"[\0]")  # JSON never holds that byte
DATATYPES = {"O": "BYTES", "f": "FP64", "i": "INT64", "b": "BOOL"}  # by numpy's kind


def describe_output(name: str, values: NDArray[Any], rows: int) -> dict[str, Any]:
    return {"name": name, "datatype": DATATYPES[values.dtype.kind], "shape": [rows, *values.shape[1:]]}


class TensorDialect:
    """For one request: `read` notes what `write` must answer."""

    wants_probabilities = True

    def __init__(self, json_length: int) -> None:
        self._json_length = json_length

    def is_light(self, body: bytes, predictor: Predictor) -> bool:
        return True

    def read(self, body: bytes, predictor: Predictor, limits: Limits) -> Queries:
        end = self._json_length or len(body)
        if end > len(body):
            raise BadRequest(f"Inference-Header-Content-Length is {end}, but the body has {len(body)} bytes.")
        request = _parse(body[:end], limits)
        self._id, self._binary_by_output = request.id, _requested_outputs(request, predictor)
        self._outputs = request.outputs or ()
        self.wants_probabilities = "probabilities" in self._binary_by_output

        queries = to_queries(with_binary_data(request.inputs, body, end), predictor.expected, limits)
        if not request.outputs and np.isnan(queries.values).any():
            self._binary_by_output["filled"] = self._binary_by_output["label"]
        return queries

    def write(self, predictor: Predictor, queries: Queries, blocks: Iterable[Answers]) -> Reply:
        answers = joined(self._asked_of(block, predictor.classes) for block in blocks)
        outputs, listed, appended = [], [], []
        for name, binary in self._binary_by_output.items():
            values = np.isnan(queries.values, order="C") if name == "filled" else answers[name]
            output = describe_output(name, values, len(values))
            if binary:
                appended.append(_to_bytes(values))
                output["parameters"] = {"binary_data_size": len(appended[-1])}
            else:
                output["data"] = _HOLE
                listed.append(values.ravel())
            outputs.append(output)
        response = {
            "model_name": predictor.name,
            "model_version": str(predictor.version),
            **({} if self._id is None else {"id": self._id}),
            # Repeated here because some clients drop model_version.
            "parameters": {"version": str(predictor.version), "synthetic": predictor.synthetic},
            "outputs": outputs,
        }
        chunks = _with_lists(orjson.dumps(response), listed)
        if not appended:
            return Reply({"content-type": "application/json"}, chunks)
        text = b"".join(chunks)
        headers = {"content-type": "application/octet-stream", HEADER_LENGTH: str(len(text))}
        return Reply(headers, [text, *appended])

    def _asked_of(self, block: Answers, classes: list[str]) -> Answers:
        answers = {name: block.get(name) for name in self._binary_by_output}
        for asked in self._outputs:
            if asked.parameters and (count := asked.parameters.classification):
                answers[asked.name] = _classification(block[asked.name], count, classes)
        return answers


def _with_lists(text: bytes, arrays: list[NDArray[Any]]) -> Iterator[bytes]:
    """`text` with an array in each hole. In pieces, since a long one's text takes thrice its memory."""
    *befores, end = text.split(b"\0")
    for before, values in zip(befores, arrays, strict=True):
        for at in range(0, len(values), ITEMS_PER_CHUNK):
            part = values[at : at + ITEMS_PER_CHUNK]
            items = part.tolist() if part.dtype.hasobject else part
            yield b"," if at else before
            yield orjson.dumps(items, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
    yield end


def _parse(text: bytes, limits: Limits) -> InferenceRequest:
    document = load_json(text, limits)
    if may_be_too_deep(text, limits):
        check_depth(document, limits)
    try:
        return InferenceRequest.model_validate(document)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "the body"
        raise BadRequest(f"Not an inference request: {quote(place)}: {first['msg']}.") from None


def _requested_outputs(request: InferenceRequest, predictor: Predictor) -> dict[str, bool]:
    """Each output's name, and whether it is wanted as bytes."""
    binary = request.parameters is not None and request.parameters.binary_data_output
    requested: dict[str, bool] = {}
    for output in request.outputs or ():
        if output.name not in predictor.fields and output.name != "filled":
            raise BadRequest(
                f"This version has no output {quote(output.name)}. It has {', '.join(predictor.fields)}; "
                "probabilities come only with cross-validation."
            )
        if (
            output.parameters
            and output.parameters.classification
            and (output.name in requested or output.name not in BY_CLASS)
        ):
            raise BadRequest(f"A classification is made of {' or '.join(BY_CLASS)}, asked for once.")
        own = output.parameters.binary_data if output.parameters else None
        requested[output.name] = binary if own is None else own
    return requested or dict.fromkeys(predictor.fields, binary)


def _classification(values: NDArray[Any], count: int, classes: list[str]) -> NDArray[Any]:
    """Triton's extension of that name."""
    best = best_classes(values, count)
    pairs = zip(np.take_along_axis(values, best, axis=1).ravel().tolist(), best.ravel().tolist(), strict=True)
    return np.array([f"{value}:{index}:{classes[index]}" for value, index in pairs], object).reshape(
        best.shape
    )


def _to_bytes(values: NDArray[Any]) -> bytes:
    if not values.dtype.hasobject:
        return values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()
    texts = values.ravel().tolist()
    encoded = {text: len(text.encode()).to_bytes(4, "little") + text.encode() for text in set(texts)}
    return b"".join([encoded[text] for text in texts])
