"""A version as a file that travels: its export, and its import as a new version."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.api.access import FULL_KEY, READ_KEY
from app.api.bodies import read_body
from app.api.problems import PROBLEMS
from app.api.replies import location_of
from app.api.requests import NO_OPTIONS, LargeSlot, ModelName, TheService, VersionInPath
from wingspan.media import JSON
from wingspan.operations import model_file
from wingspan.schemas.options import StoreOptions
from wingspan.schemas.version import Version

MODEL_FILE = {JSON: {"schema": {"type": "object", "description": "A model file, as it was exported."}}}

router = APIRouter(tags=["Models and versions"], responses=PROBLEMS)


@router.get(
    "/models/{name}/versions/{version}/export",
    dependencies=[READ_KEY, NO_OPTIONS],
    response_class=Response,
    responses={200: {"content": MODEL_FILE}},
)
def export_version(name: ModelName, version: VersionInPath, service: TheService) -> Response:
    """One JSON file with all that answering needs, and no specimens, plotted rows or suspects."""
    content = model_file.export_version(service.registry.read(name, version))
    headers = {"content-disposition": f'attachment; filename="{name}-{version}.json"'}
    return Response(content, headers=headers, media_type=JSON)


@router.post(
    "/models/{name}/versions",
    status_code=201,
    dependencies=[FULL_KEY],
    openapi_extra={"requestBody": {"required": True, "content": MODEL_FILE}},
)
async def import_version(
    name: ModelName,
    options: Annotated[StoreOptions, Query()],
    request: Request,
    response: Response,
    service: TheService,
    slot: LargeSlot,
) -> Version:
    """Store a model file as the next version, under the same rules for going live as a training."""
    await asyncio.to_thread(service.store.require_writable)
    limits = service.limits
    limit = "max_model_bytes" if limits.max_model_bytes < limits.max_body_bytes else "max_body_bytes"
    body = await read_body(request, limits, slot, limit)
    version = await service.import_version(name, body, options, slot)
    response.headers["Location"] = location_of(version, request)
    return version
