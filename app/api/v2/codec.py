"""The codec of /v2 inference: tensors in and out, as JSON or as bytes that follow the JSON."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import ValidationError

from app.api.v2.inputs import raw_tensor, read_tensors, with_binary_data
from app.api.v2.schemas import InferenceRequest, OutputParameters, RequestParameters
from app.service.prediction.codec import Decoded, Reply
from wingspan.answers import COMPUTED_FIELDS, FIELDS, Answers, best_classes
from wingspan.errors import BadRequest, quote
from wingspan.operations.prediction import Predictor
from wingspan.schemas.limits import Limits
from wingspan.svm import EVERYTHING, Asked
from wingspan.tables import Queries
from wingspan.tables.readers.json_text import check_depth, load_json, may_be_too_deep

HEADER_LENGTH = "inference-header-content-length"
BY_CLASS = [name for name, spec in FIELDS.items() if spec.heading]
# Other fields come only when they are asked for, since clients take outputs by their position.
DEFAULT_OUTPUTS = ("label", "scores", "probabilities", "unfamiliar")
DEFAULT_PARAMETERS, NO_PARAMETERS = RequestParameters(), OutputParameters()
ITEMS_PER_CHUNK = 50_000
_HOLE = orjson.Fragment(b"[\0]")  # JSON never holds that byte
DATATYPES = {"O": "BYTES", "f": "FP64", "i": "INT64", "b": "BOOL"}  # by numpy's kind


class _Output(NamedTuple):
    """How a client wants one output."""

    binary: bool
    classification: int = 0


def outputs_of(answers: Answers) -> dict[str, NDArray[Any]]:
    return {name: values for name in COMPUTED_FIELDS if (values := getattr(answers, name)) is not None}


def describe_output(name: str, values: NDArray[Any], rows: int) -> dict[str, Any]:
    return {"name": name, "datatype": DATATYPES[values.dtype.kind], "shape": [rows, *values.shape[1:]]}


class TensorCodec(NamedTuple):
    json_length: int | None  # None if the whole body is JSON, and 0 if it is one raw tensor

    def is_light(self, body: bytes, predictor: Predictor) -> bool:
        return True

    def decode(self, body: bytes, predictor: Predictor, limits: Limits) -> Decoded:
        available = list(outputs_of(predictor.no_answers))
        if self.json_length == 0:  # which cannot name outputs, so it gets them all
            queries = read_tensors([raw_tensor(body, predictor.spec)], predictor.spec, False, limits)
            everything = dict.fromkeys(available, _Output(binary=True))
            return Decoded(queries, partial(_encode, predictor, None, everything, queries), EVERYTHING)
        end = self.json_length or len(body)
        if end > len(body):
            raise BadRequest(f"Inference-Header-Content-Length is {end}, but the body has {len(body)} bytes.")
        request = _parse(body[:end], limits)
        parameters = request.parameters or DEFAULT_PARAMETERS
        wanted = _requested_outputs(request, parameters.binary_data_output, available)
        queries = read_tensors(
            with_binary_data(request.inputs, body, end), predictor.spec, parameters.known_source, limits
        )
        if not request.outputs and np.isnan(queries.values).any():
            wanted["filled"] = wanted["label"]
        encode = partial(_encode, predictor, request.id, wanted, queries)
        asked = Asked(
            probabilities="probabilities" in wanted,
            coverage=parameters.coverage if "shortlist" in wanted else None,
            novelty="unfamiliar" in wanted or "typicality" in wanted,
        )
        return Decoded(queries, encode, asked)


def _encode(
    predictor: Predictor,
    request_id: str | None,
    wanted: dict[str, _Output],
    queries: Queries,
    blocks: Iterable[Answers],
) -> Reply:
    outputs, listed, appended = [], [], []
    for name, values in _tensors(wanted, queries, blocks).items():
        output = describe_output(name, values, len(values))
        if wanted[name].binary:
            appended.append(_to_bytes(values))
            output["parameters"] = {"binary_data_size": len(appended[-1])}
        else:
            output["data"] = _HOLE
            listed.append(values.ravel())
        outputs.append(output)
    response = {
        "model_name": predictor.name,
        "model_version": str(predictor.version),
        **({} if request_id is None else {"id": request_id}),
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


def _tensors(
    wanted: dict[str, _Output], queries: Queries, blocks: Iterable[Answers]
) -> dict[str, NDArray[Any]]:
    """Only what is wanted is kept of each block."""
    parts: dict[str, list[NDArray[Any]]] = {name: [] for name in wanted}
    for answers in blocks:
        for name in wanted.keys() - {"filled"}:
            values, count = getattr(answers, name), wanted[name].classification
            if FIELDS[name].kind == list[str]:  # a tensor cannot be ragged
                values = np.array([orjson.dumps(each).decode() for each in values.tolist()], object)
            parts[name].append(_classification(values, count, answers.classes) if count else values)
    if "filled" in wanted:
        parts["filled"] = [np.isnan(queries.values, order="C")]
    return {name: arrays[0] if len(arrays) == 1 else np.concatenate(arrays) for name, arrays in parts.items()}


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


def _requested_outputs(request: InferenceRequest, binary: bool, available: list[str]) -> dict[str, _Output]:
    if not request.outputs:
        return {name: _Output(binary) for name in DEFAULT_OUTPUTS if name in available}
    wanted: dict[str, _Output] = {}
    for output in request.outputs:
        if output.name not in available and output.name != "filled":
            raise BadRequest(
                f"This version has no output {quote(output.name)}. It has {', '.join(available)}; "
                "probabilities and shortlists come only with cross-validation."
            )
        asked = output.parameters or NO_PARAMETERS
        if asked.classification and (output.name in wanted or output.name not in BY_CLASS):
            raise BadRequest(f"A classification is made of {' or '.join(BY_CLASS)}, asked for once.")
        wanted[output.name] = _Output(
            binary if asked.binary_data is None else asked.binary_data, asked.classification
        )
    return wanted


def _classification(values: NDArray[Any], count: int, classes: Sequence[str]) -> NDArray[Any]:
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
