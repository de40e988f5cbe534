"""Reading, promoting and deleting versions."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from app import schemas
from app.api.described import described
from app.api.replies import json_response
from app.api.requests import named_version, read_body, read_options, service_of
from app.errors import InvalidInput
from app.service.regions import decision_map
from app.service.spool import discard

router = APIRouter(tags=["Models and versions"])


def public_version(document: dict[str, Any]) -> dict[str, Any]:
    """A stored document, less the bulky parts that have calls of their own."""
    return {field: document[field] for field in schemas.Version.model_fields}


@router.get("/loss")
@described(schemas.LossHistory, schemas.VersionOptions)
def loss(request: Request) -> Response:
    """The training history of a version."""
    options = read_options(request, schemas.VersionOptions)
    document = service_of(request).version(options.model, options.version)
    document["solver"] = document["options"]["solver"]
    return json_response({field: document[field] for field in schemas.LossHistory.model_fields})


@router.get("/models")
@described(schemas.Models)
def list_models(request: Request) -> Response:
    """Every model, with its live version."""
    read_options(request, schemas.Options)
    live = service_of(request).live_versions()
    return json_response({"models": [{"name": name, "live": version} for name, version in live.items()]})


@router.get("/models/{name}/versions")
@described(schemas.Versions, schemas.PageOptions)
def list_versions(request: Request) -> Response:
    """A model's versions, newest first."""
    name, page = request.path_params["name"], read_options(request, schemas.PageOptions)
    return json_response({"versions": service_of(request).store.versions(name, page.limit, page.before)})


@router.get("/models/{name}/versions/{version}")
@described(schemas.Version)
def read_version(request: Request) -> Response:
    """A version, as `/train` gave it."""
    read_options(request, schemas.Options)
    return json_response(public_version(service_of(request).version(*named_version(request))))


@router.get("/models/{name}/versions/{version}/map")
@described(schemas.DecisionMap, schemas.MapOptions)
def read_map(request: Request) -> Response:
    """The decision regions over two features, with a sample of the specimens, for drawing."""
    axes = read_options(request, schemas.MapOptions)
    return json_response(decision_map(service_of(request).version(*named_version(request)), axes.x, axes.y))


@router.get("/models/{name}/live")
@described(schemas.Live)
def read_live(request: Request) -> Response:
    """The live version's number, and when each earlier one went live."""
    read_options(request, schemas.Options)
    return json_response(service_of(request).live(request.path_params["name"]))


@router.put("/models/{name}/live")
@described(schemas.Live, body=schemas.Promotion, example={"version": 1})
async def promote(request: Request) -> Response:
    """Promote or roll back to a version."""
    read_options(request, schemas.Options)
    body = await read_body(request)
    discard(body)
    try:
        promotion = schemas.Promotion.model_validate_json(body if isinstance(body, bytes) else b"")
    except ValidationError:
        raise InvalidInput('The body must be JSON that names one version, such as {"version": 1}.') from None
    name = request.path_params["name"]
    return json_response(await asyncio.to_thread(service_of(request).promote, name, promotion.version))


@router.delete("/models/{name}/versions/{version}", status_code=204)
@described(example_version=2)
def delete_version(request: Request) -> None:
    """Delete a version that is not live. Its number is never used again."""
    read_options(request, schemas.Options)
    name, version = named_version(request)
    assert version is not None
    service_of(request).delete(name, version)
