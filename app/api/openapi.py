"""OpenAPI for the routes that read their own options and bodies, from the same schemas that check them."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel

from app.api.problems import PROBLEM_JSON
from app.schemas import Options, Problem
from app.tables import MEDIA_TYPES

REFERENCE = "#/components/schemas/{model}"
DESCRIPTION = (
    "Tells insects apart by their measurements. The body holds the data and the query string holds the "
    "options. To send a spreadsheet, pick its type under *Request body*. The examples are synthetic."
)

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


def query(options: type[Options]) -> dict[str, Any]:
    parameters = []
    for name, schema in options.model_json_schema()["properties"].items():
        description = schema.pop("description")
        # A query string has no null: an option that may be unset is simply left out.
        if "anyOf" in schema:
            schema = schema["anyOf"][0]
        parameters.append({"name": name, "in": "query", "description": description, "schema": schema})
    return {"parameters": parameters}


def table_body(example: list[dict[str, Any]], *, bare_sample: bool = False) -> dict[str, Any]:
    shapes = [SAMPLES, SAMPLE_LIST, SAMPLE] if bare_sample else [SAMPLES, SAMPLE_LIST]
    content: dict[str, Any] = {
        "application/json": {"schema": {"anyOf": shapes}, "example": {"samples": example}}
    }
    for media_type in MEDIA_TYPES.values():
        content.setdefault(media_type, {"schema": {"type": "string", "format": "binary"}})
    return {"requestBody": {"required": True, "content": content}}


def json_body(schema: type[BaseModel], example: object) -> dict[str, Any]:
    content = {"schema": schema.model_json_schema(ref_template=REFERENCE), "example": example}
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def describe_app(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, description=DESCRIPTION, routes=app.routes)
    schemas = document["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    problem = Problem.model_json_schema(ref_template=REFERENCE)
    schemas |= problem.pop("$defs") | {"Problem": problem}
    schemas["InferenceError"] = {
        "type": "object",
        "properties": {"error": {"type": "string"}},
        "required": ["error"],
    }

    for path, operations in document["paths"].items():
        v2 = path.startswith("/v2")
        media_type, name = ("application/json", "InferenceError") if v2 else (PROBLEM_JSON, "Problem")
        content = {media_type: {"schema": {"$ref": REFERENCE.format(model=name)}}}
        for operation in operations.values():
            for body in operation.get("requestBody", {}).get("content", {}).values():
                schemas |= body["schema"].pop("$defs", {})
            operation["responses"].pop("422", None)
            operation["responses"]["4XX"] = {"description": "The request was refused.", "content": content}
            operation["responses"]["5XX"] = {
                "description": "The server cannot do it now.",
                "content": content,
            }

    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"key": []}, {}]
    return document
