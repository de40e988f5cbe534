"""Liveness, readiness and metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from app.api.access import READ_KEY
from app.api.metrics import exposition
from app.api.problems import PROBLEMS
from app.api.requests import TheService
from wingspan.errors import Unavailable
from wingspan.schemas.base import Schema

router = APIRouter(tags=["Status"], responses=PROBLEMS)


class Health(Schema):
    live: bool


class Readiness(Schema):
    ready: bool


@router.get("/health")
async def health() -> Health:
    """200 while the process can serve."""
    return Health(live=True)


@router.get("/ready")
async def ready(service: TheService) -> Readiness:
    """200 when this replica should get traffic; 503 when it can serve none of the live versions."""
    if not await service.ready():
        raise Unavailable("No live version can be served. Run `wingspan check` on the store.")
    return Readiness(ready=True)


@router.get("/metrics", dependencies=[READ_KEY], response_class=PlainTextResponse)
def metrics(service: TheService) -> Response:
    """Metrics for Prometheus, summed over the workers."""
    return Response(exposition(service), media_type=CONTENT_TYPE_PLAIN_0_0_4)
