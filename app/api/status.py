"""Liveness, readiness and metrics."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from app.api.metrics import exposition
from app.api.openapi import described
from app.api.replies import json_response
from app.api.requests import service_of
from app.errors import Unavailable
from app.schemas import Health, Readiness

router = APIRouter(tags=["Status"])


@router.get("/health")
@described(Health)
async def health() -> Response:
    """200 while the process can serve."""
    return json_response({"live": True})


@router.get("/ready")
@described(Readiness)
async def ready(request: Request) -> Response:
    """200 when this replica should get traffic; 503 when it can serve none of the live versions."""
    if not await service_of(request).ready():
        raise Unavailable("No live version can be served. Run `wingspan check` on the store.")
    return json_response({"ready": True})


@router.get("/metrics", response_class=PlainTextResponse)
@described()
def metrics(request: Request) -> Response:
    """Metrics for Prometheus, summed over the workers."""
    return Response(exposition(service_of(request)), media_type=CONTENT_TYPE_PLAIN_0_0_4)
