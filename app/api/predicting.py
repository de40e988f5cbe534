"""POST /predict and POST /columns: the native calls that read a table and change nothing."""

from fastapi import APIRouter, Request, Response

from app.api.answers import table_dialect
from app.api.openapi import query, table_body
from app.api.replies import json_response, prediction_response
from app.api.requests import header, prefers, read_body, read_options, service_of, unless_client_leaves
from app.schemas import Columns, FileOptions, Predictions, PredictOptions
from app.tables import media_type

EXAMPLE = [{"wing_span": 5.1, "weight": 0.42}, {"wing_span": 2.8, "weight": 0.9}]

router = APIRouter(tags=["Train and predict"])


@router.post(
    "/predict",
    response_model=Predictions,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
    openapi_extra=query(PredictOptions) | table_body(EXAMPLE, bare_sample=True),
)
async def predict(request: Request) -> Response:
    """Name each specimen. `Accept: text/csv` gives your own rows back with the answers added."""
    options = read_options(request, PredictOptions)
    as_csv = prefers(header(request, b"accept"), "text/csv")
    dialect = table_dialect(header(request, b"content-type"), options.sheet, as_csv)
    predictor = await service_of(request).predictor(options.model, options.version)
    return await prediction_response(request, predictor, dialect)


@router.post("/columns", response_model=Columns, openapi_extra=query(FileOptions) | table_body(EXAMPLE))
async def columns(request: Request) -> Response:
    """List a file's columns, to pick `features` and `label` from. Nothing is stored."""
    options = read_options(request, FileOptions)
    content_type = header(request, b"content-type")
    media_type(content_type)
    describing = service_of(request).columns(await read_body(request), content_type, options.sheet)
    return json_response(await unless_client_leaves(request, describing))
