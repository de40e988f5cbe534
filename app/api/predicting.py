"""POST /predict and POST /columns: the native calls that read a table and change nothing."""

from functools import lru_cache

from starlette.requests import Request
from starlette.responses import Response

from app.api.answers import TableDialect
from app.api.described import SAMPLE, SAMPLE_LIST, SAMPLES, described
from app.api.direct import DirectRouter
from app.api.replies import json_response, prediction_response
from app.api.requests import (
    header,
    parse_options,
    prefers,
    read_body,
    read_options,
    service_of,
    unless_client_leaves,
)
from app.schemas import Columns, FileOptions, Predictions, PredictOptions
from app.tables import media_type

EXAMPLE = {"samples": [{"wing_span": 5.1, "weight": 0.42}, {"wing_span": 2.8, "weight": 0.9}]}

router = DirectRouter("Train and predict")


@router.post("/predict", responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}})
@described(Predictions, PredictOptions, body=[SAMPLES, SAMPLE_LIST, SAMPLE], example=EXAMPLE)
async def predict(request: Request) -> Response:
    """Name each specimen. `Accept: text/csv` gives your own rows back with the answers added."""
    query_string, headers = request.scope["query_string"], request.scope["header_map"]
    model, version, dialect = _question(
        query_string, headers.get(b"content-type", b""), headers.get(b"accept", b"")
    )
    return await prediction_response(request, model, version, dialect)


@lru_cache(maxsize=256)
def _question(
    query_string: bytes, content_type: bytes, accept: bytes
) -> tuple[str, int | None, TableDialect]:
    """Cached, since a client sends the same options and headers over and over."""
    options = parse_options(query_string, PredictOptions)
    kind, as_csv = media_type(content_type.decode("latin-1")), prefers(accept.decode("latin-1"), "text/csv")
    light = kind == "application/json" and not as_csv
    return options.model, options.version, TableDialect(kind, options.sheet, as_csv, light)


@router.post("/columns")
@described(Columns, FileOptions, body=[SAMPLES, SAMPLE_LIST], example=EXAMPLE)
async def columns(request: Request) -> Response:
    """List a file's columns, to pick `features` and `label` from. Nothing is stored."""
    options = read_options(request, FileOptions)
    content_type = header(request, b"content-type")
    media_type(content_type)
    describing = service_of(request).columns(await read_body(request), content_type, options.sheet)
    return json_response(await unless_client_leaves(request, describing))
