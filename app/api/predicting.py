"""/predict, /evaluate and /columns: the native calls that read a table and change nothing."""

from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.api.access import READ_KEY
from app.api.bodies import read_body
from app.api.metrics import count_rows
from app.api.openapi import table_body
from app.api.problems import PROBLEMS
from app.api.replies import Written, from_file
from app.api.requests import LargePlace, TableType, TheService, as_given, prefers, unless_client_leaves
from app.options import EvaluateOptions, FileOptions, PredictOptions
from app.schema import Schema, omitted_if_none
from app.service.answering import Dialect
from app.service.batching import INLINE_BYTES
from app.service.evaluating import Assessment
from app.service.operations import Service
from app.service.predictor import Answer
from app.service.table_dialect import TableDialect
from app.service.workers import Place
from app.tables import Columns, media_type

TABLE = table_body([{"wing_span": 5.1, "weight": 0.42}, {"wing_span": 2.8, "weight": 0.9}])
LABELLED = [
    {"wing_span": 5.234, "weight": 0.39, "label": "Butterfly"},
    {"wing_span": 3.016, "weight": 1.02, "label": "Beetle"},
]

router = APIRouter(tags=["Train and predict"], dependencies=[READ_KEY], responses=PROBLEMS)


class Predictions(Schema):
    model: str
    version: int
    synthetic: bool
    predictions: list[Answer]
    notes: list[str] | None = omitted_if_none("Only where cells were read as something other than typed.")


# CSV is not listed as a reply, or a generated client would have to rule it out before each use of the JSON.
@router.post("/predict", openapi_extra=TABLE, response_model=Predictions)
async def predict(request: Request, options: Annotated[PredictOptions, Query()]) -> Response:
    """Name each specimen. `Accept: text/csv` gives your own rows back with the answers added."""
    headers = dict(request.scope["headers"])
    content_type, as_csv = _formats(headers.get(b"content-type", b""), headers.get(b"accept", b""))
    dialect = TableDialect(content_type, options, as_csv)
    return await answer(request, options.model, options.version, dialect, with_counts=as_csv)


@router.post("/evaluate", openapi_extra=table_body(LABELLED))
async def evaluate(
    request: Request,
    options: Annotated[EvaluateOptions, Query()],
    content_type: TableType,
    service: TheService,
    place: LargePlace,
) -> Assessment:
    """Test versions on labelled specimens that they were not trained on. Nothing is stored."""
    body = await read_body(request, service.limits, place)
    return await unless_client_leaves(
        request, service.evaluate(body, content_type, as_given(options, request), place)
    )


@router.post("/columns", openapi_extra=TABLE)
async def columns(
    request: Request,
    options: Annotated[FileOptions, Query()],
    content_type: TableType,
    service: TheService,
    place: LargePlace,
) -> Columns:
    """List a file's columns, to pick `features` and `label` from. Nothing is stored."""
    body = await read_body(request, service.limits, place)
    return await unless_client_leaves(request, service.columns(body, content_type, options, place))


async def answer(
    request: Request, model: str, version: int | None, dialect: Dialect, with_counts: bool = False
) -> Response:
    """A prediction in any dialect: on the event loop if it is small, and else in a worker."""
    service: Service = request.scope["state"]["service"]
    predictor = await service.versions.predictor(model, version)
    with Place(service.large_work) as place:
        body, outcome = await read_body(request, service.limits, place), None
        if isinstance(body, bytes) and len(body) <= INLINE_BYTES and dialect.is_light(body, predictor):
            outcome = await service.predict_at_once(predictor, dialect, body)
        if outcome is None:
            outcome = await unless_client_leaves(
                request, service.predict_in_worker(predictor, dialect, body, place)
            )
    headers, content, tally = outcome
    count_rows(predictor.name, tally)
    if with_counts:
        headers |= {f"wingspan-{name}": str(count) for name, count in tally._asdict().items()}
    if isinstance(content, bytes):
        return Written(content, headers)
    return from_file(content, headers)


@lru_cache(maxsize=256)
def _formats(content_type: bytes, accept: bytes) -> tuple[str, bool]:
    """Cached, since a client sends the same headers over and over."""
    sent = content_type.decode("latin-1")
    media_type(sent)  # refuses one that cannot be read, before the body comes
    return sent, prefers(accept.decode("latin-1"), "text/csv")
