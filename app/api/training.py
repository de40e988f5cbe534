"""POST /train, answered at the end or as a stream of progress."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Request, Response
from fastapi.sse import EventSourceResponse, format_sse_event

from app.api.described import SAMPLE_LIST, SAMPLES, described
from app.api.metrics import TRAININGS
from app.api.problems import problem
from app.api.replies import json_response
from app.api.requests import header, prefers, read_body, read_options, service_of, unless_client_leaves
from app.api.versions import public_version
from app.schemas import TrainOptions, Version
from app.service.spool import Body, discard
from app.service.workers import Progress, ignore_progress
from app.tables import media_type

EVENT_STREAM = "text/event-stream"
KEEP_ALIVE_SECONDS = 10
EXAMPLE = [
    {"wing_span": wing_span, "weight": weight, "label": label}
    for label, specimens in {
        "Butterfly": [(5.1, 0.42), (5.8, 0.47), (4.7, 0.31), (6.2, 0.55), (5.4, 0.36)],
        "Beetle": [(2.9, 0.95), (2.5, 0.74), (3.3, 1.21), (2.7, 0.88), (3.1, 0.99)],
        "Grasshopper": [(5.6, 1.45), (6.3, 1.92), (5.0, 1.18), (5.9, 1.51), (5.3, 1.37)],
    }.items()
    for wing_span, weight in specimens
]

router = APIRouter(tags=["Train and predict"])


async def until_sent() -> AsyncIterator[ExitStack]:
    """Holds resources until the reply has gone out, which for a stream is after the route returns."""
    with ExitStack() as stack:
        yield stack


@router.post(
    "/train",
    status_code=201,
    responses={
        # Not 200, which would come before 201 and make the docs page ask for the stream.
        "2XX": {
            "description": "200 with `Accept: text/event-stream`: `progress`, then `version` or `error`",
            "content": {EVENT_STREAM: {}},
        }
    },
)
@described(Version, TrainOptions, body=[SAMPLES, SAMPLE_LIST], example={"samples": EXAMPLE})
async def train(request: Request, held: Annotated[ExitStack, Depends(until_sent)]) -> Response:
    """Fit a model to labelled specimens, and store it as a new version."""
    options = read_options(request, TrainOptions)
    media_type(header(request, b"content-type"))
    held.enter_context(await service_of(request).admit_training(options))
    body = await read_body(request, holds_place=True)
    held.callback(discard, body)

    if prefers(header(request, b"accept"), EVENT_STREAM):
        unbuffered = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return EventSourceResponse(_events(request, body, options), headers=unbuffered)
    version = await unless_client_leaves(request, _train(request, body, options, ignore_progress))
    location = f"{request.scope.get('root_path', '')}/models/{options.model}/versions/{version['version']}"
    return json_response(version, 201, {"Location": location})


async def _train(request: Request, body: Body, options: TrainOptions, progress: Progress) -> dict[str, Any]:
    outcome = "failed"
    try:
        document = await service_of(request).train(body, header(request, b"content-type"), options, progress)
        outcome = "stored"
        return public_version(document)
    except asyncio.CancelledError:
        outcome = "cancelled"
        raise
    finally:
        TRAININGS.labels(outcome).inc()


async def _events(request: Request, body: Body, options: TrainOptions) -> AsyncIterator[bytes]:
    loop = asyncio.get_running_loop()
    events: asyncio.Queue[tuple[str, object]] = asyncio.Queue()

    def report(stage: str, fraction: float) -> None:
        loop.call_soon_threadsafe(events.put_nowait, ("progress", {"stage": stage, "fraction": fraction}))

    async def work() -> None:
        try:
            events.put_nowait(("version", await _train(request, body, options, report)))
        except Exception as error:
            events.put_nowait(("error", problem(error, "/train")))

    report("waiting", 0.0)
    working, event = asyncio.create_task(work()), "progress"
    try:
        while event == "progress":
            try:
                event, data = await asyncio.wait_for(events.get(), KEEP_ALIVE_SECONDS)
                yield format_sse_event(event=event, data_str=orjson.dumps(data).decode())
            except TimeoutError:
                yield format_sse_event(comment="still working")
    finally:
        working.cancel()
