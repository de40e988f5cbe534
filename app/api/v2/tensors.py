"""The dialect of /v2 inference: tensors in and out, as JSON or as bytes that follow the JSON."""

from typing import Any

import numpy as np
import orjson

from app.api.v2.inputs import to_rows, with_data
from app.api.v2.parsing import parse_request
from app.api.v2.schemas import InferenceRequest
from app.errors import BadRequest
from app.service.predictor import Predictor, Reply
from app.service.scored import Scored
from app.settings import Limits
from app.svm import Prediction
from app.tables import Queries

HEADER_LENGTH = "inference-header-content-length"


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
        request, json_data = parse_request(body[:end], limits)
        self._id, self._binary_by_output = request.id, _requested_outputs(request, predictor)
        self.wants_probabilities = "probabilities" in self._binary_by_output

        values = to_rows(with_data(request.inputs, json_data, body, end), predictor.features, limits)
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


def _to_json(name: str, predictor: Predictor, prediction: Prediction) -> object:
    if name == "label":
        return predictor.names_of(prediction.labels).tolist()
    return getattr(prediction, name).ravel()


def _to_bytes(name: str, predictor: Predictor, prediction: Prediction) -> bytes:
    if name == "label":
        encoded = [len(text).to_bytes(4, "little") + text for text in map(str.encode, predictor.classes)]
        return b"".join([encoded[label] for label in prediction.labels.tolist()])
    values: np.ndarray = getattr(prediction, name)
    return values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()
