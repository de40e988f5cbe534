"""Reading, promoting and deleting versions."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from pydantic import Field, ValidationError

from app.api.access import FULL_KEY, READ_KEY
from app.api.bodies import read_body
from app.api.openapi import json_body
from app.api.problems import PROBLEMS
from app.api.replies import from_file
from app.api.requests import NO_OPTIONS, LargeSlot, ModelName, TheService, VersionInPath
from app.service.workers.spool import discard
from wingspan.errors import InvalidInput
from wingspan.operations.decision_map import decision_map
from wingspan.schemas.base import Schema
from wingspan.schemas.decision_map import DecisionMap
from wingspan.schemas.options import MAX_VERSION, MODEL_NAME, MapOptions, PageOptions, VersionOptions
from wingspan.schemas.registry import Live, LossHistory, ModelEntry, Models, Versions
from wingspan.schemas.version import Version

router = APIRouter(tags=["Models and versions"], responses=PROBLEMS)


class Promotion(Schema, extra="forbid"):
    version: int = Field(ge=1, le=MAX_VERSION, strict=True)


@router.get("/loss", dependencies=[READ_KEY])
def loss(options: Annotated[VersionOptions, Query()], service: TheService) -> LossHistory:
    """The training history of a version."""
    stored = service.registry.read(options.model, options.version)
    return LossHistory(**dict(stored), solver=stored.options.solver)


@router.get("/models", dependencies=[READ_KEY, NO_OPTIONS])
def list_models(service: TheService) -> Models:
    """Every model, with its live version."""
    live = service.registry.live_numbers()
    return Models(models=[ModelEntry(name=name, live=number) for name, number in live.items()])


@router.get("/models/{name}/versions", dependencies=[READ_KEY])
def list_versions(name: ModelName, page: Annotated[PageOptions, Query()], service: TheService) -> Versions:
    """A model's versions, newest first."""
    return Versions(versions=service.registry.page(name, page.limit, page.before))


@router.get("/models/{name}/versions/{version}", dependencies=[READ_KEY, NO_OPTIONS])
def read_version(name: ModelName, version: VersionInPath, service: TheService) -> Version:
    """A version, as `/train` gave it."""
    return service.registry.read(name, version)


@router.get("/models/{name}/versions/{version}/map", dependencies=[READ_KEY])
def read_map(
    name: ModelName, version: VersionInPath, axes: Annotated[MapOptions, Query()], service: TheService
) -> DecisionMap:
    """The decision regions over two features or directions, with a sample of the specimens, for drawing."""
    return decision_map(service.registry.read(name, version), axes)


@router.get(
    "/models/{name}/versions/{version}/specimens",
    dependencies=[FULL_KEY, NO_OPTIONS],
    response_class=Response,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
async def read_specimens(name: ModelName, version: VersionInPath, service: TheService) -> Response:
    """The rows that a version was trained on, as a CSV that trains the same theta."""
    headers = {
        "content-type": "text/csv; charset=utf-8",
        "content-disposition": f'attachment; filename="{name}-{version}-specimens.csv"',
        "cache-control": "no-store",
    }
    return from_file(await service.specimens_csv(name, version), headers)


@router.get("/models/{name}/live", dependencies=[READ_KEY, NO_OPTIONS])
def read_live(name: ModelName, service: TheService) -> Live:
    """The live version's number, and when each earlier one went live."""
    return service.registry.live(name)


async def _promotion(request: Request, service: TheService, slot: LargeSlot) -> Promotion:
    body = await read_body(request, service.limits, slot)
    discard(body)
    try:
        return Promotion.model_validate_json(body if isinstance(body, bytes) else b"")
    except ValidationError:
        raise InvalidInput(
            'The body must be JSON that names one version, such as {"version": 1}.', code="bad_json"
        ) from None


@router.put(
    "/models/{name}/live",
    dependencies=[FULL_KEY, NO_OPTIONS],
    openapi_extra=json_body(Promotion, {"version": 1}),
)
def promote(name: ModelName, body: Annotated[Promotion, Depends(_promotion)], service: TheService) -> Live:
    """Promote or roll back to a version."""
    return service.registry.promote(name, body.version)


@router.delete("/models/{name}/versions/{version}", status_code=204, dependencies=[FULL_KEY, NO_OPTIONS])
def delete_version(
    name: ModelName, version: Annotated[int, Path(ge=1, examples=[2])], service: TheService
) -> None:
    """Delete a version that is not live, with its specimens. Its number is never used again."""
    service.registry.delete(name, version)


@router.delete("/models/{name}", status_code=204, dependencies=[FULL_KEY, NO_OPTIONS])
def delete_model(
    # Not the default model, which a click in /docs would then delete.
    name: Annotated[str, Path(pattern=MODEL_NAME, examples=["unwanted"])],
    service: TheService,
) -> None:
    """Delete a model with all its versions and specimens. Its numbers are never used again."""
    service.registry.delete_model(name)
