"""The protocol's messages. Clients add fields of their own, which are ignored."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt

from wingspan.answers import COMPUTED_FIELDS
from wingspan.schemas.base import Schema, omitted_if_none
from wingspan.schemas.options import DEFAULT_COVERAGE, Coverage

Datatype = Literal[
    "FP16", "FP32", "FP64", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64",
    "BF16", "BOOL", "BYTES",
]  # fmt: skip


class InputParameters(Schema):
    binary_data_size: NonNegativeInt | None = None


class Input(Schema):
    name: str
    shape: list[Annotated[int, Field(ge=0, strict=True)]] = Field(max_length=32)
    datatype: Datatype
    parameters: InputParameters | None = None
    # Any, so that pydantic does not copy what numpy checks much faster.
    data: Any = Field(None, description="Row-major values, flat or nested.")


class OutputParameters(Schema):
    binary_data: bool | None = None
    classification: NonNegativeInt = Field(
        0, description="Only the best so many, each as `value:index:class`."
    )


class RequestedOutput(Schema):
    name: str = Field(json_schema_extra={"enum": [*COMPUTED_FIELDS, "filled"]})
    parameters: OutputParameters | None = None


class RequestParameters(Schema):
    binary_data_output: bool = False
    coverage: Coverage = DEFAULT_COVERAGE
    known_source: bool = False


class InferenceRequest(Schema):
    id: str | None = None
    parameters: RequestParameters | None = None
    inputs: list[Input] = Field(min_length=1, fail_fast=True)
    outputs: list[RequestedOutput] | None = Field(None, max_length=len(COMPUTED_FIELDS) + 1)


class TensorMetadata(Schema):
    name: str
    datatype: str
    shape: list[int]


class Output(TensorMetadata):
    data: list[str] | list[float] | list[bool]


class InferenceResponse(Schema):
    model_name: str
    model_version: str
    id: str | None = omitted_if_none("The request's.")
    parameters: dict[str, Any]
    outputs: list[Output]


class ModelParameters(Schema):
    features: list[str] = Field(description="The order of a tensor's columns.")
    units: list[str | None]
    categories: dict[str, list[str]] = Field(
        description="The values of each, which takes a tensor of its own."
    )
    source: str | None = Field(description="The name of an optional tensor that says where each row is from.")
    classes: list[str] = Field(description="The order of the columns of `scores` and `probabilities`.")


class ModelMetadata(Schema):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]
    parameters: ModelParameters


class ModelReadiness(Schema):
    name: str
    ready: bool


class ServerMetadata(Schema):
    name: str
    version: str
    extensions: list[str]
