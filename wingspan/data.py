"""What a Python caller may give as a table, and the body that stands for it."""

import math
import os
import sys
from collections.abc import Collection, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import orjson

from wingspan.errors import InvalidInput, UnsupportedMediaType
from wingspan.files import FilePath, Payload, payload_of_file, with_labels
from wingspan.media import JSON, PARQUET
from wingspan.tables.readers.frame import as_typed, is_instance, read_frame, to_parquet

LIBRARIES = ("pandas", "polars")
LARGEST_INTEGER = 2**63  # that orjson writes


class Frame(Protocol):
    """Of pandas or polars."""

    @property
    def columns(self) -> Any: ...

    def __len__(self) -> int: ...


# A file, a frame, a list of samples, one sample, or a list for each column.
Data = FilePath | Frame | Sequence[Mapping[str, Any]] | Mapping[str, Any]


def is_frame(data: object) -> bool:
    return any(is_instance(data, library, "DataFrame") for library in LIBRARIES)


def gathered(data: Data) -> Data:
    """A dictionary of Series as a frame, since pandas pairs their cells by index and not by position."""
    if isinstance(data, Mapping):
        for library in LIBRARIES:
            if any(is_instance(column, library, "Series") for column in data.values()):
                frame: Frame = sys.modules[library].DataFrame(dict(data))
                return frame
    return data


def index_of(data: Any) -> Any:
    """Of a pandas frame, or None."""
    return data.index if is_instance(data, "pandas", "DataFrame") else None


def to_payload(data: Data, labels: Data | None = None) -> Payload:
    """The library reads the very bytes that it would send to a server, so both give one result."""
    if labels is not None:
        return with_labels(to_payload(data), to_payload(labels))
    data = gathered(data)
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        return payload_of_file(path.read_bytes(), path.suffix)
    if is_frame(data):
        return Payload(to_parquet(read_frame(data)), PARQUET)
    if not (isinstance(data, list | tuple) or hasattr(data, "items")):
        hint = " Call its collect() first." if is_instance(data, "polars", "LazyFrame") else ""
        raise UnsupportedMediaType(
            f"A table cannot be given as {type(data).__name__}.{hint} Give a path, a pandas or polars "
            'DataFrame, or samples with named values, as in [{"wing_span": 5.1, "weight": 0.42}].'
        )
    try:
        return Payload(orjson.dumps(_as_json(data)), JSON)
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
    if isinstance(value, np.floating | np.integer | np.bool_):
        return _as_json(as_typed(np.asarray(value)).item())
    if hasattr(value, "items"):  # a dictionary, or a row of a pandas frame
        return {str(name): _as_json(cell) for name, cell in value.items()}
    if isinstance(value, Collection) and not isinstance(value, bytes | Set):
        return [_as_json(item) for item in value]
    pandas = sys.modules.get("pandas")
    return None if pandas and pandas.isna(value) is True else str(value)
