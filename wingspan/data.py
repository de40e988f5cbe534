"""What a Python caller may give as a table, and the body that stands for it."""

import math
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import orjson

from wingspan.errors import InvalidInput, UnsupportedMediaType
from wingspan.files import Body, FilePath, body_of_file
from wingspan.media import JSON, PARQUET
from wingspan.tables.readers.frame import is_instance, read_frame, to_parquet

LARGEST_INTEGER = 2**63  # that orjson writes


class Frame(Protocol):
    """Of pandas or polars."""

    @property
    def columns(self) -> Any: ...


# A file, a frame, a list of samples, one sample, or a list for each column.
Data = FilePath | Frame | Sequence[Mapping[str, Any]] | Mapping[str, Any]


def is_frame(data: object) -> bool:
    return is_instance(data, "pandas", "DataFrame") or is_instance(data, "polars", "DataFrame")


def index_of(data: Any) -> Any:
    """Of a pandas frame, or None."""
    return data.index if is_instance(data, "pandas", "DataFrame") else None


def to_body(data: Data) -> Body:
    """The library reads the very bytes that it would send to a server, so both give one result."""
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        return body_of_file(path.read_bytes(), path.suffix)
    if is_frame(data):
        return Body(to_parquet(read_frame(data)), PARQUET)
    if not (isinstance(data, Mapping | list | tuple) or is_instance(data, "pandas", "Series")):
        raise UnsupportedMediaType(
            f"A table cannot be given as {type(data).__name__}. Give a path, a pandas or polars DataFrame, "
            'or samples with named values, as in [{"wing_span": 5.1, "weight": 0.42}].'
        )
    try:
        return Body(orjson.dumps(_as_json(dict(data.items()) if hasattr(data, "items") else data)), JSON)
    except (orjson.JSONEncodeError, RecursionError) as error:
        raise InvalidInput(f"The samples cannot be written as JSON: {error}.", code="bad_json") from None


def _as_json(value: Any) -> Any:
    """NaN and pandas' NA become null. What JSON cannot hold, such as infinity or a date, becomes its text."""
    if isinstance(value, float):
        return str(value) if math.isinf(value) else float(value)
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int):
        return value if abs(value) < LARGEST_INTEGER else str(value)
    if isinstance(value, Mapping):
        return {str(name): _as_json(cell) for name, cell in value.items()}
    if isinstance(value, list | tuple | np.ndarray) or is_instance(value, "pandas", "Series"):
        return [_as_json(item) for item in value]
    if isinstance(value, np.floating | np.integer | np.bool_):
        # A float32 by its shortest text, so that its 0.1 is a CSV's 0.1.
        return _as_json(float(str(value)) if isinstance(value, np.floating) else value.item())
    pandas = sys.modules.get("pandas")
    return None if pandas and pandas.isna(value) is True else str(value)
