"""The dialect of /v2 inference: tensors in and out, as JSON or as bytes that follow the JSON."""

import math
import struct
from itertools import chain
from typing import Any

import numpy as np
import orjson
from pydantic import ValidationError

from app.api.v2.schemas import InferenceRequest, Input
from app.errors import BadRequest, TooLarge, quote
from app.service.predictor import Predictor, Reply
from app.service.scored import Scored
from app.settings import Limits
from app.svm import Prediction
from app.tables import Queries, check_depth, header_key, load_json, match_columns, may_be_too_deep

HEADER_LENGTH = "inference-header-content-length"
NUMPY_KINDS = {"FP": "f", "INT": "i", "UINT": "u"}


def describe_outputs(predictor: Predictor, rows: int) -> dict[str, dict[str, Any]]:
    by_class = [rows, len(predictor.classes)]
    outputs = {
        "label": {"name": "label", "datatype": "BYTES", "shape": [rows]},
        "scores": {"name": "scores", "datatype": "FP64", "shape": by_class},
        "probabilities": {"name": "probabilities", "datatype": "FP64", "shape": by_class},
        "unfamiliar": {"name": "unfamiliar", "datatype": "BOOL", "shape": [rows]},
    }
    if not predictor.calibrated:
        del outputs["probabilities"]
    return outputs


class TensorDialect:
    """For one request: `read` notes what `write` must answer."""

    light = True
    wants_probabilities = True

    def __init__(self, json_length: int) -> None:
        self._json_length = json_length

    def read(self, body: bytes, predictor: Predictor, limits: Limits) -> Queries:
        end = self._json_length or len(body)
        if end > len(body):
            raise BadRequest(f"Inference-Header-Content-Length is {end}, but the body has {len(body)} bytes.")
        request = _parse(body[:end], limits)
        self._id, self._binary_by_output = request.id, _requested_outputs(request, predictor)
        self.wants_probabilities = "probabilities" in self._binary_by_output

        for tensor in request.inputs:
            if tensor.parameters and (size := tensor.parameters.binary_data_size):
                if tensor.data is not None:
                    raise _misfit(tensor, "has both data and a binary_data_size")
                tensor.data, end = memoryview(body)[end : end + size], end + size
        if end != len(body):
            raise BadRequest(f"The JSON and each binary_data_size add up to {end} bytes, not {len(body)}.")
        values = _in_model_order(request.inputs, predictor, limits)
        if not np.isfinite(values).all():
            row, column = np.argwhere(~np.isfinite(values))[0]
            feature = quote(predictor.features[column].name)
            raise BadRequest(f"Row {row + 1} has no finite value for {feature}. Mend it or leave it out.")
        return Queries(values, {}, range(1, len(values) + 1))

    def write(self, predictor: Predictor, queries: Queries, scored: Scored) -> Reply:
        prediction = scored.prediction
        described = describe_outputs(predictor, len(queries.values))
        outputs, appended = [], []
        for name, binary in self._binary_by_output.items():
            if binary:
                appended.append(_to_bytes(name, predictor, prediction))
                outputs.append(described[name] | {"parameters": {"binary_data_size": len(appended[-1])}})
            else:
                outputs.append(described[name] | {"data": _to_json(name, predictor, prediction)})
        response = {
            "model_name": predictor.name,
            "model_version": str(predictor.version),
            **({} if self._id is None else {"id": self._id}),
            # Repeated here because some clients drop model_version.
            "parameters": {"version": str(predictor.version), "synthetic": predictor.synthetic},
            "outputs": outputs,
        }
        text = orjson.dumps(response, option=orjson.OPT_SERIALIZE_NUMPY)
        if not appended:
            return Reply({"content-type": "application/json"}, [text])
        headers = {"content-type": "application/octet-stream", HEADER_LENGTH: str(len(text))}
        return Reply(headers, [text, *appended])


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
    if not request.outputs:
        return dict.fromkeys(describe_outputs(predictor, -1), binary)
    requested: dict[str, bool] = {}
    for output in request.outputs:
        own = output.parameters.binary_data if output.parameters else None
        requested[output.name] = binary if own is None else own
    if "probabilities" in requested and not predictor.calibrated:
        raise BadRequest(
            "This version has no probabilities, since it was not cross-validated. Ask for scores."
        )
    return requested


def _dtype(tensor: Input) -> np.dtype:
    kind = tensor.datatype.rstrip("0123456789")
    return np.dtype(f"<{NUMPY_KINDS[kind]}{int(tensor.datatype[len(kind) :]) // 8}")


def _misfit(tensor: Input, problem: str) -> BadRequest:
    return BadRequest(
        f"Tensor {quote(tensor.name)} is {tensor.datatype} of shape {tensor.shape}, but {problem}."
    )


def _numbers(tensor: Input, limits: Limits) -> np.ndarray:
    """The tensor as float64, with a row for each specimen."""
    if tensor.datatype in ("BYTES", "BOOL"):
        raise _misfit(tensor, "measurements need a numeric datatype")
    if tensor.shape[0] > limits.max_rows:
        raise TooLarge(f"Tensor {quote(tensor.name)} has more rows than {limits.naming('max_rows')}.")
    values = _from_bytes(tensor) if isinstance(tensor.data, memoryview) else _from_json(tensor)
    return values.reshape(tensor.shape[0], -1)


def _from_bytes(tensor: Input) -> np.ndarray:
    needed = math.prod(tensor.shape) * _dtype(tensor).itemsize
    if len(tensor.data) != needed:
        raise _misfit(tensor, f"has {len(tensor.data)} bytes and not {needed}")
    with np.errstate(invalid="ignore"):  # a signalling NaN is refused later, like any other
        return np.frombuffer(tensor.data, _dtype(tensor)).astype(np.float64)


def _from_json(tensor: Input) -> np.ndarray:
    data = tensor.data
    if not isinstance(data, list):
        raise _misfit(tensor, "has neither a list as its data nor a binary_data_size")
    if data and isinstance(data[0], list):
        if any(not isinstance(row, list) or [len(data), len(row)] != tensor.shape for row in data):
            raise _misfit(tensor, "its data is nested in another shape")
        data = list(chain.from_iterable(data))
    if len(data) != math.prod(tensor.shape):
        raise _misfit(tensor, f"has {len(data)} values")
    try:
        # Several times quicker than numpy, which would also take "1.5" for a number.
        values = np.frombuffer(struct.Struct(f"{len(data)}d").pack(*data))
        suspects = np.flatnonzero(values == values.astype(bool)).tolist()  # may be true or false
    except struct.error:
        values, suspects = np.empty(0), list(range(len(data)))
    for position in suspects:
        if type(data[position]) not in (float, int):
            row = position // (len(data) // tensor.shape[0]) + 1
            raise _misfit(
                tensor,
                f"row {row} holds {quote(orjson.dumps(data[position]).decode())}, which is not a number",
            )
    if not tensor.datatype.startswith("FP"):
        bounds = np.iinfo(_dtype(tensor))
        if (np.clip(np.trunc(values), float(bounds.min), float(bounds.max)) != values).any():
            raise _misfit(tensor, "holds a value that this type cannot")
    return values


def _in_model_order(inputs: list[Input], predictor: Predictor, limits: Limits) -> np.ndarray:
    features, first = predictor.features, inputs[0]
    # A lone tensor is the whole input, unless it bears the name, and perhaps the unit, of a lone feature.
    if len(inputs) == 1 and (len(features) > 1 or header_key(first.name) != header_key(features[0].name)):
        values = _numbers(first, limits)
        if values.shape[1] != len(features):
            raise _misfit(first, f"the model takes [n, {len(features)}], or one tensor for each feature")
        return values

    columns: list[np.ndarray] = []
    for index, factor in match_columns([tensor.name for tensor in inputs], features):
        with np.errstate(over="ignore"):
            columns.append(_numbers(inputs[index], limits) * factor)
        if columns[-1].shape != (len(columns[0]), 1):
            raise _misfit(inputs[index], "a feature's tensor must be [n] or [n, 1], with the same n for all")
    return np.hstack(columns)


def _to_json(name: str, predictor: Predictor, prediction: Prediction) -> object:
    if name == "label":
        return np.array(predictor.classes, dtype=object).take(prediction.labels).tolist()
    return getattr(prediction, name).ravel()


def _to_bytes(name: str, predictor: Predictor, prediction: Prediction) -> bytes:
    if name == "label":
        encoded = [len(text).to_bytes(4, "little") + text for text in map(str.encode, predictor.classes)]
        return b"".join([encoded[label] for label in prediction.labels.tolist()])
    values: np.ndarray = getattr(prediction, name)
    return values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()
