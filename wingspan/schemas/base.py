"""The base of every typed message: options, replies and the stored version."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Schema(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        defer_build=True,  # a process uses few of them
        json_schema_serialization_defaults_required=True,  # a reply holds them, so clients need not check
    )


def omitted_if_none(description: str) -> Any:
    """A field that is left out of the JSON where it has no value."""
    return Field(None, description=description, exclude_if=lambda value: value is None)
