"""How a route declares a body that it reads itself. FastAPI makes the rest of the OpenAPI document.

FastAPI would hold a declared body in memory, and read it before the key is checked.
"""

import json
from typing import Any

from fastapi import FastAPI
from fastapi.encoders import jsonable_encoder
from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import models_json_schema

from wingspan.media import FORM, MEDIA_TYPES
from wingspan.schemas.base import Schema
from wingspan.schemas.options import INHERITED

Json = dict[str, Any]

COMPONENT = "#/components/schemas/{model}"
_referenced: list[type[BaseModel]] = []


class Sample(Schema):
    """One specimen. Its keys are the names of your columns."""

    model_config = ConfigDict(extra="allow")

    wing_span: float | str | None = None
    weight: float | str | None = None
    label: float | str | None = None


class Samples(Schema):
    """The list may also be sent bare and, to predict, so may one sample. pandas' JSON works too."""

    model_config = ConfigDict(extra="forbid")

    samples: list[Sample] = Field(min_length=1)


class FileForm(Schema):
    file: str = Field(
        description="Its name or type gives its format.", json_schema_extra={"format": "binary"}
    )
    labels: str | None = Field(
        None,
        description="A second table with the labels or categories, as for a TPS file.",
        json_schema_extra={"format": "binary"},
    )


def reference(model: type[BaseModel]) -> Json:
    _referenced.append(model)
    return {"$ref": COMPONENT.format(model=model.__name__)}


def json_body(model: type[BaseModel], example: object) -> Json:
    """For a route's `openapi_extra`."""
    content = {"application/json": {"schema": reference(model), "example": example}}
    return {"requestBody": {"required": True, "content": content}}


def table_body(example: list[Json]) -> Json:
    declared = json_body(Samples, {"samples": example})
    for media_type in MEDIA_TYPES.values():
        declared["requestBody"]["content"].setdefault(
            media_type, {"schema": {"type": "string", "format": "binary"}}
        )
    declared["requestBody"]["content"][FORM] = {"schema": reference(FileForm)}
    return declared


def document_of(app: FastAPI) -> Json:
    document = FastAPI.openapi(app)
    _, found = models_json_schema([(model, "validation") for model in _referenced], ref_template=COMPONENT)
    document["components"]["schemas"] |= jsonable_encoder(
        found["$defs"], exclude_none=True
    )  # as FastAPI's are
    # A generated client, or /docs, would send each stated default, and so overrule what is inherited.
    for path in ("/train", "/evaluate"):
        for parameter in document["paths"][path]["post"]["parameters"]:
            schema = parameter["schema"]
            if parameter["name"] in (*INHERITED, "features") and (default := schema.pop("default", [])) != []:
                parameter["description"] += f" Default: {json.dumps(default)}."
    _fill_in_reading_calls(document)
    return document


def _fill_in_reading_calls(document: Json) -> None:
    """/docs fills a field from `example` alone. A call that changes a model must have its name typed."""
    for path, calls in document["paths"].items():
        for method, call in calls.items():
            if method == "get" or path.startswith("/v2/"):
                for parameter in call.get("parameters", []):
                    if parameter["in"] == "path":
                        parameter["example"] = parameter["schema"]["examples"][0]
