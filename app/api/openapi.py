"""The OpenAPI document, from the same schemas that check requests."""

import re
from collections.abc import Sequence

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel

from app.api.described import Description, Json, descriptions
from app.api.problems import PROBLEM_JSON
from app.api.v2.schemas import InferenceError
from app.schemas import DEFAULT_MODEL, MODEL_NAME, Options, Problem
from app.tables import MEDIA_TYPES

DESCRIPTION = (
    "Tells insects apart by their measurements. The body holds the data and the query string holds the "
    "options. To send a spreadsheet, pick its type under *Request body*. The examples are synthetic."
)


def describe_app(app: FastAPI) -> Json:
    document = get_openapi(title=app.title, version=app.version, description=DESCRIPTION, routes=app.routes)
    schemas: Json = {}

    def json_of(model: type[BaseModel]) -> Json:
        schema = model.model_json_schema(ref_template="#/components/schemas/{model}")
        schemas.update(schema.pop("$defs", {}), **{model.__name__: schema})
        return {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}}

    problem, inference_error = {PROBLEM_JSON: json_of(Problem)}, {"application/json": json_of(InferenceError)}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            call = descriptions[operation["operationId"].partition("-")[0]]
            operation["parameters"] = _path_parameters(path, call) + _query_parameters(call.options)
            if call.body is not None:
                content = (
                    _table(call.body)
                    if isinstance(call.body, Sequence)
                    else {"application/json": json_of(call.body)}
                )
                content["application/json"]["example"] = call.example
                operation["requestBody"] = {"required": True, "content": content}

            responses = operation["responses"]
            if call.reply:
                responses[min(responses)]["content"]["application/json"] = json_of(call.reply)
            error = inference_error if path.startswith("/v2") else problem
            responses["4XX"] = {"description": "The request was refused.", "content": error}
            responses["5XX"] = {"description": "The server cannot do it now.", "content": error}

    key = {"key": {"type": "http", "scheme": "bearer"}}
    return document | {
        "components": {"schemas": schemas, "securitySchemes": key},
        "security": [{"key": []}, {}],
    }


def _path_parameters(path: str, call: Description) -> list[Json]:
    known = {
        "name": ({"type": "string", "pattern": MODEL_NAME}, DEFAULT_MODEL),
        "version": ({"type": "integer", "minimum": 1}, call.example_version),
    }
    return [
        {"name": name, "in": "path", "required": True, "schema": known[name][0], "example": known[name][1]}
        for name in re.findall(r"{(\w+)}", path)
    ]


def _query_parameters(options: type[Options]) -> list[Json]:
    parameters = []
    for name, schema in options.model_json_schema()["properties"].items():
        description = schema.pop("description")
        # A query string has no null: an option that may be unset is simply left out.
        if "anyOf" in schema:
            schema = schema["anyOf"][0]
        parameters.append({"name": name, "in": "query", "description": description, "schema": schema})
    return parameters


def _table(shapes: Sequence[Json]) -> Json:
    files = {
        media_type: {"schema": {"type": "string", "format": "binary"}} for media_type in MEDIA_TYPES.values()
    }
    return files | {"application/json": {"schema": {"anyOf": shapes}}}
