"""/predict, /count, /evaluate and /columns: the native calls that read a table and change nothing."""

import asyncio
from functools import lru_cache
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, create_model

from app.api.access import READ_KEY
from app.api.bodies import read_body
from app.api.openapi import table_body
from app.api.problems import PROBLEMS
from app.api.replies import from_file
from app.api.requests import (
    LargeSlot,
    TableType,
    TheService,
    as_given,
    prefers,
    table_type,
    unless_client_leaves,
)
from app.service.prediction.batching import INLINE_BYTES
from app.service.prediction.codec import Codec
from app.service.prediction.table_codec import TableCodec, csv_headers
from app.service.service import Service
from app.service.workers.pool import Slot
from wingspan.answers import FIELDS
from wingspan.media import JSON
from wingspan.schemas.assessment import Assessment
from wingspan.schemas.base import Schema, omitted_if_none
from wingspan.schemas.catch import SHIFT, Count, Shift
from wingspan.schemas.columns import Columns
from wingspan.schemas.options import CountOptions, EvaluateOptions, FileOptions, PredictOptions
from wingspan.tables import media_type
from wingspan.tables.writers.csv_counts import counts_as_csv

TABLE = table_body([{"wing_span": 5.1, "weight": 0.42}, {"wing_span": 2.8, "weight": 0.9}])
LABELLED = [
    {"wing_span": 5.234, "weight": 0.39, "label": "Butterfly"},
    {"wing_span": 3.016, "weight": 1.02, "label": "Beetle"},
]

router = APIRouter(tags=["Train and predict"], dependencies=[READ_KEY], responses=PROBLEMS)


def _answer_schema() -> type[Schema]:
    """For the OpenAPI document alone: `json_chunks` writes the replies, from the same fields."""
    fields: dict[str, Any] = {}
    for name, spec in FIELDS.items():
        is_always_there = spec.computed and not spec.sparse
        described = (
            Field(description=spec.description) if is_always_there else omitted_if_none(spec.description)
        )
        fields[name] = spec.kind | None, described
    return create_model("Answer", __base__=Schema, __doc__="The answer for one specimen.", **fields)


Answer = _answer_schema()


class Predictions(Schema):
    model: str
    version: int
    synthetic: bool
    predictions: list[Answer]  # type: ignore[valid-type]
    notes: list[str] | None = omitted_if_none("Only where cells were read as something other than typed.")
    shift: Shift | None = omitted_if_none(SHIFT)


# CSV is not listed as a reply, or a generated client would have to rule it out before each use of the JSON.
@router.post("/predict", openapi_extra=TABLE, response_model=Predictions)
async def predict(request: Request, options: Annotated[PredictOptions, as_given(PredictOptions)]) -> Response:
    """Name each specimen. `Accept: text/csv` gives your own rows back with the answers added."""
    headers = dict(request.scope["headers"])
    content_type, as_csv = _formats(headers.get(b"content-type", b""), headers.get(b"accept", b""))
    codec = TableCodec(content_type, options, as_csv)
    return await answer(request, options.model, options.version, codec)


@router.post("/count", openapi_extra=TABLE, response_model=Count)
async def count(
    request: Request,
    options: Annotated[CountOptions, as_given(CountOptions)],
    content_type: TableType,
    service: TheService,
    slot: LargeSlot,
) -> Count | Response:
    """Estimate how many of each class a catch holds. `Accept: text/csv` gives a table."""
    body = await read_body(request, service.limits, slot)
    found = await unless_client_leaves(request, service.count(body, content_type, options, slot))
    if not prefers(request.headers.get("accept", ""), "text/csv"):
        return found
    headers = csv_headers("counts", found.model, found.version, found.notes, found.shift)
    return Response(await asyncio.to_thread(counts_as_csv, found), headers=headers)


@router.post("/evaluate", openapi_extra=table_body(LABELLED), response_model=Assessment)
async def evaluate(
    request: Request, options: Annotated[EvaluateOptions, as_given(EvaluateOptions)]
) -> Response:
    """Test versions on labelled specimens that they were not trained on. Nothing is stored."""
    service: Service = request.scope["state"]["service"]
    content_type = await table_type(request)
    with Slot(service.queues.large) as slot:
        body = await read_body(request, service.limits, slot)
        reply = await unless_client_leaves(request, service.evaluate(body, content_type, options, slot))
    return from_file(reply, {"content-type": JSON})


@router.post("/columns", openapi_extra=TABLE)
async def columns(
    request: Request,
    options: Annotated[FileOptions, Query()],
    content_type: TableType,
    service: TheService,
    slot: LargeSlot,
) -> Columns:
    """List a file's columns, to pick `features` and `label` from. Nothing is stored."""
    body = await read_body(request, service.limits, slot)
    return await unless_client_leaves(request, service.columns(body, content_type, options, slot))


async def answer(request: Request, model: str, version: int | None, codec: Codec) -> Response:
    """A prediction through any codec: on the event loop if it is small, and else in a worker."""
    service: Service = request.scope["state"]["service"]
    predictor = await service.registry.predictor(model, version)
    with Slot(service.queues.large) as slot:
        body, outcome = await read_body(request, service.limits, slot), None
        if isinstance(body, bytes) and len(body) <= INLINE_BYTES and codec.is_light(body, predictor):
            outcome = await service.predict_at_once(predictor, codec, body)
        if outcome is None:
            outcome = await unless_client_leaves(
                request, service.predict_in_worker(predictor, codec, body, slot)
            )
    headers, content = outcome
    if isinstance(content, bytes):
        return Response(content, headers=headers)
    return from_file(content, headers)


@lru_cache(maxsize=256)
def _formats(content_type: bytes, accept: bytes) -> tuple[str, bool]:
    """Cached, since a client sends the same headers over and over."""
    sent = content_type.decode("latin-1")
    media_type(sent)  # refuses one that cannot be read, before the body comes
    return sent, prefers(accept.decode("latin-1"), "text/csv")
