"""The routes under /v2."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from app import __version__
from app.api import status
from app.api.openapi import json_body
from app.api.replies import json_response, prediction_response
from app.api.requests import header, read_options, service_of
from app.api.v2 import schemas
from app.api.v2.tensors import HEADER_LENGTH, TensorDialect, describe_outputs
from app.errors import BadRequest, NotFound, quote
from app.schemas import Options
from app.service.predictor import Predictor

LISTED_VERSIONS = 100
EXAMPLE = {
    "inputs": [{"name": "measurements", "shape": [2, 2], "datatype": "FP64", "data": [5.1, 0.42, 2.8, 0.9]}]
}

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])


def named_version(request: Request) -> tuple[str, int | None]:
    name, version = request.path_params["name"], request.path_params.get("version")
    if version is not None and not _is_count(version):
        raise NotFound(f"There is no version {quote(version)}: versions are numbered from 1.")
    return name, None if version is None else int(version)


async def named_predictor(request: Request) -> Predictor:
    return await service_of(request).predictor(*named_version(request))


@router.get("")
async def server_metadata() -> schemas.ServerMetadata:
    return schemas.ServerMetadata(name="wingspan", version=__version__, extensions=["binary_tensor_data"])


async def model_metadata(
    request: Request, predictor: Annotated[Predictor, Depends(named_predictor)]
) -> Response:
    """The tensors, and the order of features and classes."""
    listed = await asyncio.to_thread(
        service_of(request).store.versions, predictor.name, LISTED_VERSIONS, None
    )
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


async def model_ready(predictor: Annotated[Predictor, Depends(named_predictor)]) -> Response:
    return json_response({"name": predictor.name, "ready": True})


async def infer(request: Request) -> Response:
    """Takes one `[n, features]` tensor, or one tensor for each feature, matched by name."""
    if request.scope["query_string"]:
        read_options(request, Options)
    json_length = header(request, HEADER_LENGTH.encode())
    if json_length and not _is_count(json_length):
        raise BadRequest("Inference-Header-Content-Length must be the number of bytes of JSON in the body.")
    dialect = TensorDialect(int(json_length or 0))
    return await prediction_response(request, *named_version(request), dialect)


def _is_count(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 16


def _add_model_routes(path: str, suffix: str, **examples: str) -> None:
    parameters: dict[str, Any] = {
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}, "example": example}
            for name, example in examples.items()
        ]
    }
    body = json_body(schemas.InferenceRequest, EXAMPLE)
    body["responses"] = {"200": {"content": {"application/octet-stream": {}}}}
    for method, tail, endpoint, reply, extra in (
        ("GET", "", model_metadata, schemas.ModelMetadata, parameters),
        ("GET", "/ready", model_ready, schemas.ModelReadiness, parameters),
        ("POST", "/infer", infer, schemas.InferenceResponse, parameters | body),
    ):
        name = endpoint.__name__ + suffix
        router.add_api_route(
            path + tail, endpoint, methods=[method], name=name, response_model=reply, openapi_extra=extra
        )


router.add_api_route("/health/live", status.health, name="server_live")
router.add_api_route("/health/ready", status.ready, name="server_ready")
_add_model_routes("/models/{name}", "", name="insects")
_add_model_routes("/models/{name}/versions/{version}", "_by_version", name="insects", version="1")
