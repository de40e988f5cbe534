"""What a route tells the OpenAPI document about itself.

Routes take the bare request and name their schemas with `described`. FastAPI would build a validator for each
at import; this way that work waits until somebody asks for the document.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from app.schemas import Options

Json = dict[str, Any]
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

CELL = {"type": ["number", "string", "null"]}
SAMPLE = {
    "title": "Sample",
    "type": "object",
    "properties": {"wing_span": CELL, "weight": CELL, "label": CELL},
    "additionalProperties": True,
}
SAMPLE_LIST = {"type": "array", "items": SAMPLE, "minItems": 1}
SAMPLES = {
    "title": "Samples",
    "type": "object",
    "properties": {"samples": SAMPLE_LIST},
    "required": ["samples"],
    "additionalProperties": False,
}


class Description(NamedTuple):
    reply: type[BaseModel] | None = None
    options: type[Options] = Options
    body: type[BaseModel] | Sequence[Json] | None = None  # a schema, or the JSON shapes of a table
    example: object = None
    example_version: int = 1


descriptions: dict[str, Description] = {}


def described(*given: Any, **named: Any) -> Callable[[Endpoint], Endpoint]:
    """Takes the fields of a `Description`."""

    def register(endpoint: Endpoint) -> Endpoint:
        descriptions[endpoint.__name__] = Description(*given, **named)
        return endpoint

    return register
