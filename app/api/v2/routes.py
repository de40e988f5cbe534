"""The routes under /v2."""

import asyncio

from starlette.requests import Request
from starlette.responses import Response

from app import __version__
from app.api import status
from app.api.described import described
from app.api.direct import DirectRouter
from app.api.replies import json_response, prediction_response
from app.api.requests import header, is_count, named_version, read_options, service_of
from app.api.v2 import schemas
from app.api.v2.tensors import HEADER_LENGTH, TensorDialect, describe_outputs
from app.errors import BadRequest
from app.schemas import Options

LISTED_VERSIONS = 100
EXAMPLE = {"name": "measurements", "shape": [2, 2], "datatype": "FP64", "data": [5.1, 0.42, 2.8, 0.9]}
BINARY: dict[str, object] = {"content": {"application/octet-stream": {}}}

router = DirectRouter("Open Inference Protocol", prefix="/v2")
router.get("/health/live", operation_id="health-v2")(status.health)
router.get("/health/ready", operation_id="ready-v2")(status.ready)


@router.get("")
@described(schemas.ServerMetadata)
async def server_metadata(request: Request) -> Response:
    return json_response({"name": "wingspan", "version": __version__, "extensions": ["binary_tensor_data"]})


@router.get("/models/{name}/versions/{version}", operation_id="model_metadata-version")
@router.get("/models/{name}")
@described(schemas.ModelMetadata)
async def model_metadata(request: Request) -> Response:
    """The tensors, and the order of features and classes."""
    service = service_of(request)
    predictor = await service.predictor(*named_version(request))
    listed = await asyncio.to_thread(service.store.versions, predictor.name, LISTED_VERSIONS, None)
    names, units = zip(*predictor.features, strict=True)
    return json_response(
        {
            "name": predictor.name,
            "versions": [str(entry["version"]) for entry in reversed(listed)],
            "platform": "wingspan",
            "inputs": [{"name": "measurements", "datatype": "FP64", "shape": [-1, len(names)]}],
            "outputs": list(describe_outputs(predictor, -1).values()),
            "parameters": {"features": names, "units": units, "classes": predictor.classes},
        }
    )


@router.get("/models/{name}/versions/{version}/ready", operation_id="model_ready-version")
@router.get("/models/{name}/ready")
@described(schemas.ModelReadiness)
async def model_ready(request: Request) -> Response:
    predictor = await service_of(request).predictor(*named_version(request))
    return json_response({"name": predictor.name, "ready": True})


@router.post("/models/{name}/versions/{version}/infer", operation_id="infer-version", responses={200: BINARY})
@router.post("/models/{name}/infer", responses={200: BINARY})
@described(schemas.InferenceResponse, body=schemas.InferenceRequest, example={"inputs": [EXAMPLE]})
async def infer(request: Request) -> Response:
    """Takes one `[n, features]` tensor, or one tensor for each feature, matched by name."""
    if request.scope["query_string"]:
        read_options(request, Options)
    json_length = header(request, HEADER_LENGTH.encode())
    if json_length and not is_count(json_length):
        raise BadRequest("Inference-Header-Content-Length must be the number of bytes of JSON in the body.")
    return await prediction_response(request, *named_version(request), TensorDialect(int(json_length or 0)))
