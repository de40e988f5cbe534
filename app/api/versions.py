"""Reading, promoting and deleting versions."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response
from pydantic import ValidationError

from app import schemas
from app.api.openapi import json_body, query
from app.api.replies import json_response
from app.api.requests import read_body, read_options, service_of
from app.errors import InvalidInput
from app.service.regions import decision_map
from app.service.spool import discard

Name = Annotated[str, Path(pattern=schemas.MODEL_NAME, openapi_examples={"default": {"value": "insects"}})]
Number = Annotated[int, Path(ge=1, le=999_999_999, openapi_examples={"first": {"value": 1}})]

router = APIRouter(tags=["Models and versions"])


def public_version(document: dict[str, Any]) -> dict[str, Any]:
    """A stored document, less the bulky parts that have calls of their own."""
    return {field: document[field] for field in schemas.Version.model_fields}


@router.get("/loss", response_model=schemas.LossHistory, openapi_extra=query(schemas.VersionOptions))
def loss(request: Request) -> Response:
    """The training history of a version."""
    options = read_options(request, schemas.VersionOptions)
    document = service_of(request).version(options.model, options.version)
    document["solver"] = document["options"]["solver"]
    return json_response({field: document[field] for field in schemas.LossHistory.model_fields})


@router.get("/models", response_model=schemas.Models)
def list_models(request: Request) -> Response:
    """Every model, with its live version."""
    live = service_of(request).live_versions()
    return json_response({"models": [{"name": name, "live": version} for name, version in live.items()]})


@router.get(
    "/models/{name}/versions", response_model=schemas.Versions, openapi_extra=query(schemas.PageOptions)
)
def list_versions(request: Request, name: Name) -> Response:
    """A model's versions, newest first."""
    page = read_options(request, schemas.PageOptions)
    return json_response({"versions": service_of(request).store.versions(name, page.limit, page.before)})


@router.get("/models/{name}/versions/{number}", response_model=schemas.Version)
def read_version(request: Request, name: Name, number: Number) -> Response:
    """A version, as `/train` gave it."""
    return json_response(public_version(service_of(request).version(name, number)))


@router.get(
    "/models/{name}/versions/{number}/map",
    response_model=schemas.DecisionMap,
    openapi_extra=query(schemas.MapOptions),
)
def read_map(request: Request, name: Name, number: Number) -> Response:
    """The decision regions over two features, with a sample of the specimens, for drawing."""
    axes = read_options(request, schemas.MapOptions)
    return json_response(decision_map(service_of(request).version(name, number), axes.x, axes.y))


@router.get("/models/{name}/live", response_model=schemas.Live)
def read_live(request: Request, name: Name) -> Response:
    """The live version's number, and when each earlier one went live."""
    return json_response(service_of(request).live(name))


@router.put(
    "/models/{name}/live",
    response_model=schemas.Live,
    openapi_extra=json_body(schemas.Promotion, {"version": 1}),
)
async def promote(request: Request, name: Name) -> Response:
    """Promote or roll back to a version."""
    read_options(request, schemas.Options)
    body = await read_body(request)
    discard(body)
    try:
        promotion = schemas.Promotion.model_validate_json(body if isinstance(body, bytes) else b"")
    except ValidationError:
        raise InvalidInput('The body must be JSON that names one version, such as {"version": 1}.') from None
    return json_response(await asyncio.to_thread(service_of(request).promote, name, promotion.version))


@router.delete("/models/{name}/versions/{number}", status_code=204)
def delete_version(
    request: Request,
    name: Name,
    number: Annotated[Number, Path(ge=1, le=999_999_999, openapi_examples={"second": {"value": 2}})],
) -> None:
    """Delete a version that is not live. Its number is never used again."""
    read_options(request, schemas.Options)
    service_of(request).delete(name, number)
