"""POST /align, by which a wing is drawn over its class's mean shape."""

from typing import Annotated

from fastapi import APIRouter, Request, Response

from app.api.access import READ_KEY
from app.api.bodies import read_body
from app.api.predicting import TABLE
from app.api.problems import PROBLEMS
from app.api.replies import from_file
from app.api.requests import LargeSlot, TableType, TheService, as_given, unless_client_leaves
from wingspan.media import JSON
from wingspan.schemas.alignment import Alignment, AlignOptions

router = APIRouter(tags=["Train and predict"], dependencies=[READ_KEY], responses=PROBLEMS)


@router.post("/align", openapi_extra=TABLE, response_model=Alignment)
async def align(
    request: Request,
    options: Annotated[AlignOptions, as_given(AlignOptions)],
    content_type: TableType,
    service: TheService,
    slot: LargeSlot,
) -> Response:
    """Name each wing, and give its aligned landmarks with the mean shape of its class, for drawing."""
    body = await read_body(request, service.limits, slot)
    reply = await unless_client_leaves(request, service.align(body, content_type, options, slot))
    return from_file(reply, {"content-type": JSON})
