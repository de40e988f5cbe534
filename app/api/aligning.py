"""POST /align, by which a wing is drawn over its class's mean shape."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Query, Request, Response

from app.api.access import READ_KEY
from app.api.predicting import TABLE, answer
from app.api.problems import PROBLEMS
from app.api.requests import TableType
from app.service.prediction.codec import Decoded, Reply
from wingspan.answers import Answers, concatenate
from wingspan.media import JSON
from wingspan.operations.alignment import alignment
from wingspan.operations.prediction import Predictor
from wingspan.schemas.alignment import Alignment, AlignOptions
from wingspan.schemas.limits import Limits
from wingspan.svm import Asked
from wingspan.tables import open_upload, read_queries

router = APIRouter(tags=["Train and predict"], dependencies=[READ_KEY], responses=PROBLEMS)


class AlignmentCodec(NamedTuple):
    content_type: str
    options: AlignOptions

    def is_light(self, body: bytes, predictor: Predictor) -> bool:
        return False

    def decode(self, body: bytes, predictor: Predictor, limits: Limits) -> Decoded:
        upload = open_upload(body, self.content_type, self.options)
        queries = read_queries(upload, predictor.spec, limits, id_column=self.options.id)
        asked = Asked(coverage=None)

        def encode(_counted: Iterable[Answers]) -> Reply:
            # Answers that are taken from `_counted` go into the metrics, and a drawing is no prediction.
            answers = concatenate(predictor.answer(queries, limits, asked))
            found = alignment(predictor.classifier, queries.values, answers)
            return Reply({"content-type": JSON}, [found.model_dump_json().encode()])

        return Decoded(queries, encode, asked)


@router.post("/align", openapi_extra=TABLE, response_model=Alignment)
async def align(
    request: Request, options: Annotated[AlignOptions, Query()], content_type: TableType
) -> Response:
    """Name each wing, and give its aligned landmarks with the mean shape of its class, for drawing."""
    return await answer(request, options.model, options.version, AlignmentCodec(content_type, options))
