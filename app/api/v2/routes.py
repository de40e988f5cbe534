"""The routes under /v2."""

from typing import Any

from fastapi import APIRouter, Request, Response

from app.api import status
from app.api.access import READ_KEY
from app.api.openapi import json_body
from app.api.predicting import answer
from app.api.problems import INFERENCE_ERRORS
from app.api.requests import NO_OPTIONS, ModelName, TheService, VersionInPath
from app.api.v2.codec import HEADER_LENGTH, TensorCodec, describe_output, outputs_of
from app.api.v2.schemas import (
    InferenceRequest,
    InferenceResponse,
    ModelMetadata,
    ModelParameters,
    ModelReadiness,
    ServerMetadata,
    TensorMetadata,
)
from app.service.service import Service
from wingspan import __version__
from wingspan.errors import BadRequest

LISTED_VERSIONS = 100
EXAMPLE = {"name": "measurements", "shape": [2, 2], "datatype": "FP64", "data": [5.1, 0.42, 2.8, 0.9]}
INFERENCE: dict[str, Any] = {
    "dependencies": [READ_KEY, NO_OPTIONS],
    "openapi_extra": json_body(InferenceRequest, {"inputs": [EXAMPLE]}),
    "response_model": InferenceResponse,
    "responses": {200: {"content": {"application/octet-stream": {}}}},
}

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"], responses=INFERENCE_ERRORS)
router.get("/health/live", name="server_live")(status.health)
router.get("/health/ready", name="server_ready")(status.ready)


@router.get("/", dependencies=[READ_KEY], include_in_schema=False)  # as the protocol's own schema has it
@router.get("", dependencies=[READ_KEY])
async def server_metadata() -> ServerMetadata:
    return ServerMetadata(
        name="wingspan", version=__version__, extensions=["binary_tensor_data", "classification"]
    )


@router.get("/models/{name}", dependencies=[READ_KEY])
async def model_metadata(name: ModelName, service: TheService) -> ModelMetadata:
    """The tensors, and the order of features and classes."""
    return await _metadata(service, name, None)


@router.get("/models/{name}/ready", dependencies=[READ_KEY])
async def model_ready(name: ModelName, service: TheService) -> ModelReadiness:
    await service.registry.predictor(name, None)
    return ModelReadiness(name=name, ready=True)


@router.post("/models/{name}/infer", **INFERENCE)
async def infer(request: Request, name: ModelName) -> Response:
    """Takes one `[n, features]` tensor, or one tensor for each feature, matched by name."""
    return await answer(request, name, None, _codec(request))


@router.get("/models/{name}/versions/{version}", dependencies=[READ_KEY])
async def version_metadata(name: ModelName, version: VersionInPath, service: TheService) -> ModelMetadata:
    return await _metadata(service, name, version)


@router.get("/models/{name}/versions/{version}/ready", dependencies=[READ_KEY])
async def version_ready(name: ModelName, version: VersionInPath, service: TheService) -> ModelReadiness:
    await service.registry.predictor(name, version)
    return ModelReadiness(name=name, ready=True)


@router.post("/models/{name}/versions/{version}/infer", **INFERENCE)
async def version_infer(request: Request, name: ModelName, version: VersionInPath) -> Response:
    return await answer(request, name, version, _codec(request))


def _codec(request: Request) -> TensorCodec:
    headers = dict(request.scope["headers"])
    if not (json_length := headers.get(HEADER_LENGTH.encode())):
        return TensorCodec(None)
    if not json_length.isdigit() or len(json_length) > 15:
        raise BadRequest("Inference-Header-Content-Length must be the number of bytes of JSON in the body.")
    # JSON that is taken for raw numbers would get answers that mean nothing.
    is_json = headers.get(b"content-type", b"").lower().startswith(b"application/json")
    return TensorCodec(int(json_length) or (None if is_json else 0))


async def _metadata(service: Service, name: str, version: int | None) -> ModelMetadata:
    predictor = await service.registry.predictor(name, version)
    features, categories = predictor.spec.features, predictor.spec.categories
    return ModelMetadata(
        name=name,
        versions=[str(number) for number in reversed(service.store.numbers(name, LISTED_VERSIONS))],
        platform="wingspan",
        inputs=[
            TensorMetadata(name="measurements", datatype="FP64", shape=[-1, len(features)]),
            *(TensorMetadata(name=each.name, datatype="BYTES", shape=[-1]) for each in categories),
        ],
        outputs=[
            describe_output(field, values, -1) for field, values in outputs_of(predictor.no_answers).items()
        ],
        parameters=ModelParameters(
            features=[feature.name for feature in features],
            units=[feature.unit for feature in features],
            categories={category.name: category.values for category in categories},
            source=predictor.spec.source,
            classes=predictor.classes,
        ),
    )
