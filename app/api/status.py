"""Liveness, readiness and metrics."""

import asyncio

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from app.api.described import described
from app.api.direct import DirectRouter
from app.api.metrics import exposition
from app.api.replies import json_response
from app.api.requests import service_of
from app.errors import Unavailable
from app.schemas import Health, Readiness

router = DirectRouter("Status")


@router.get("/health")
@described(Health)
async def health(request: Request) -> Response:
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
async def metrics(request: Request) -> Response:
    """Metrics for Prometheus, summed over the workers."""
    text = await asyncio.to_thread(exposition, service_of(request))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
