"""POST /train, answered at the end or as a stream of progress."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request, Response
from fastapi.routing import APIRoute
from fastapi.sse import EventSourceResponse, ServerSentEvent
from starlette.datastructures import Headers
from starlette.routing import Match
from starlette.types import Scope

from app.api.access import FULL_KEY
from app.api.bodies import read_body
from app.api.metrics import TRAININGS
from app.api.openapi import table_body
from app.api.problems import PROBLEMS, problem
from app.api.replies import location_of
from app.api.requests import TableType, TheService, as_given, prefers, unless_client_leaves
from app.service.workers.spool import discard
from wingspan.media import JSON
from wingspan.operations.demo import EXAMPLE
from wingspan.progress import Progress, ignore_progress
from wingspan.schemas.options import TrainOptions
from wingspan.schemas.review import DryRun
from wingspan.schemas.version import Version

EVENT_STREAM = "text/event-stream"
OTHER_REPLIES = {
    "description": '200 with `dry_run=true`: `{"review": …}`. 200 with `Accept: text/event-stream`: '
    "`progress`, then `version`, `review` or `error`"
}
KEY = Header(
    min_length=1, max_length=255, description="A retry with this key gets the same version, on any replica."
)

Training = Callable[[Progress], Coroutine[None, None, Version | DryRun]]

router = APIRouter(tags=["Train and predict"], dependencies=[FULL_KEY], responses=PROBLEMS)


async def _admit(
    request: Request,
    options: Annotated[TrainOptions, as_given(TrainOptions)],
    content_type: TableType,
    service: TheService,
    idempotency_key: Annotated[str | None, KEY] = None,
) -> AsyncIterator[Training]:
    """A training that is ready to run. Its slot and its body are held until the reply is sent."""
    unstoppable: list[asyncio.Task[Version | DryRun]] = []

    async def run(progress: Progress) -> Version | DryRun:
        outcome = "failed"
        try:
            version = await service.trainer.train(body, content_type, options, idempotency_key, progress)
            outcome = "stored"
            return version
        except asyncio.CancelledError:
            outcome = "cancelled"
            raise
        finally:
            if not options.dry_run:
                TRAININGS.labels(outcome).inc()

    async def run_to_the_end(progress: Progress) -> Version | DryRun:
        """For a client that will come back for the result."""
        unstoppable.append(asyncio.create_task(run(progress)))
        return await asyncio.shield(unstoppable[0])

    with await service.admit_training(options) as slot:
        body = await read_body(request, service.limits, slot)
        try:
            slot.take()
            yield run_to_the_end if idempotency_key else run
        finally:
            await asyncio.gather(*unstoppable, return_exceptions=True)
            discard(body)


async def train_with_progress(
    training: Annotated[Training, Depends(_admit)],
) -> AsyncIterator[ServerSentEvent]:
    loop = asyncio.get_running_loop()
    events: asyncio.Queue[ServerSentEvent | None] = asyncio.Queue()

    def report(stage: str, fraction: float) -> None:
        event = ServerSentEvent(event="progress", data={"stage": stage, "fraction": fraction})
        loop.call_soon_threadsafe(events.put_nowait, event)

    report("waiting", 0.0)
    working = asyncio.create_task(training(report))
    working.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            yield event
        result = working.result()
        if isinstance(result, DryRun):
            yield ServerSentEvent(event="review", raw_data=result.model_dump_json())
        else:
            reply = result.model_dump_json(include=set(Version.model_fields))
            yield ServerSentEvent(event="version", raw_data=reply)
    except Exception as error:
        yield ServerSentEvent(event="error", data=problem(error, "/train"))
    finally:
        working.cancel()


class _IfStreamIsWanted(APIRoute):
    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        wanted = prefers(Headers(scope=scope).get("accept", ""), EVENT_STREAM)
        return super().matches(scope) if wanted else (Match.NONE, {})


router.add_api_route(
    "/train",
    train_with_progress,
    methods=["POST"],
    response_class=EventSourceResponse,
    route_class_override=_IfStreamIsWanted,
    include_in_schema=False,
)


@router.post(
    "/train",
    status_code=201,
    response_model=Version,
    openapi_extra=table_body(EXAMPLE),
    responses={"2XX": OTHER_REPLIES},
)
async def train(
    request: Request, response: Response, training: Annotated[Training, Depends(_admit)]
) -> Version | Response:
    """Fit a model to labelled specimens, and store it as a new version."""
    result = await unless_client_leaves(request, training(ignore_progress))
    if isinstance(result, DryRun):
        return Response(result.model_dump_json(), media_type=JSON)
    response.headers["Location"] = location_of(result, request)
    return result
