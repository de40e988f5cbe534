"""Input tensors to a row of measurements for each specimen."""

import io
import math
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import orjson

from app.api.v2.schemas import Input
from wingspan.arrays import Bools
from wingspan.errors import BadRequest, TooLarge, quote
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import FileOptions
from wingspan.schemas.version import Feature
from wingspan.tables import ColumnSpec, Queries, header_key
from wingspan.tables.cleaning.names import find_columns, find_named, find_source
from wingspan.tables.cleaning.placeholders import are_plain
from wingspan.tables.columns import NUMBER_TYPES, ArrayColumn, Column, ListColumn
from wingspan.tables.queries import from_new_source, may_be_plain, read_sources, read_values
from wingspan.tables.readers.json_text import as_numbers
from wingspan.tables.table import Table

NUMPY_KINDS = {"FP": "f", "INT": "i", "UINT": "u", "BF": "u"}
DEFAULT_OPTIONS = FileOptions()


def with_binary_data(inputs: list[Input], body: bytes, end: int) -> list[Input]:
    """Binary data follows the JSON, which stops at `end` in `body`."""
    tensors = []
    for tensor in inputs:
        if tensor.parameters and (size := tensor.parameters.binary_data_size):
            if tensor.data is not None:
                raise _misfit(tensor, "has both data and a binary_data_size")
            tensor, end = tensor.model_copy(update={"data": memoryview(body)[end : end + size]}), end + size
        tensors.append(tensor)
    if end != len(body):
        raise BadRequest(f"The JSON and each binary_data_size add up to {end} bytes, not {len(body)}.")
    return tensors


def raw_tensor(body: bytes, spec: ColumnSpec) -> Input:
    """A body with no JSON is the one input of the model's metadata, with as many rows as it fills."""
    said, features = "Inference-Header-Content-Length is 0, so the body is", len(spec.features)
    if spec.categories:
        raise BadRequest(f"{said} one raw tensor, but this model takes categories too. Send a JSON header.")
    rows, rest = divmod(len(body), 8 * features)
    if rest or not rows:
        raise BadRequest(f"{said} raw FP64 in rows of {8 * features} bytes, but it has {len(body)} bytes.")
    return Input(name="measurements", shape=[rows, features], datatype="FP64", data=memoryview(body))


def read_tensors(tensors: list[Input], spec: ColumnSpec, known_source: bool, limits: Limits) -> Queries:
    """They become a table, so that units, gaps, categories and sources follow the rules of /predict."""
    found = _text_tensors([tensor.name for tensor in tensors], spec)
    measured = [tensor for at, tensor in enumerate(tensors) if at not in found]
    names, values = _measurements(measured, spec.features, limits)
    rows, options = len(values), spec.inherit(DEFAULT_OPTIONS)
    is_as_stored = not found and names == list(map(str, spec.features))
    if is_as_stored and may_be_plain(spec, options) and are_plain(values, spec.placeholders):
        return Queries(
            values, {}, range(1, rows + 1), new_source=from_new_source(None, rows, spec, known_source)
        )

    _refuse_any(np.isinf(values), spec)
    columns: list[Column] = [ArrayColumn(column) for column in values.T]
    columns += [ListColumn(_cells(tensors[at], rows, limits)) for at in found]
    header = [*names, *(tensors[at].name for at in found)]
    table = Table(header, columns.__getitem__, np.arange(1, rows + 1), from_file=False)
    values, reading = read_values(table, spec, options)
    _refuse_any(np.isnan(values) & ~reading.left_out.kept[:, None], spec)
    new_source = from_new_source(read_sources(table, spec, options), rows, spec, known_source)
    return Queries(values, {}, range(1, rows + 1), new_source=new_source)


def _text_tensors(names: list[str], spec: ColumnSpec) -> list[int]:
    """The positions of the categories, and of the source if it was sent."""
    found = find_named(names, spec.category_names) if spec.categories else []
    source = find_source(names, spec.source) if len(names) > 1 else None
    return found if source is None or source in found else [*found, source]


def _refuse_any(cells: Bools, spec: ColumnSpec) -> None:
    """The protocol has no way to leave one row unanswered."""
    if cells.any():
        row, column = np.argwhere(cells)[0]
        name = quote(spec.input_names[column])
        raise BadRequest(f"Row {row + 1} has no finite value for {name}. Mend it or leave it out.")


def _measurements(
    tensors: list[Input], features: Sequence[Feature], limits: Limits
) -> tuple[list[str], np.ndarray]:
    """The name that each feature was sent under, and the (rows, features) as they were sent."""
    first = tensors[0] if len(tensors) == 1 else None
    # A lone tensor is the whole input, unless it bears the name, and perhaps the unit, of a lone feature.
    if not first or (len(features) == 1 and header_key(first.name) == header_key(features[0].name)):
        return _by_name(tensors, features, limits)
    values = _numbers(first, limits)
    if values.shape[1] != len(features):
        raise _misfit(first, f"the model takes [n, {len(features)}], or one tensor for each feature")
    return list(map(str, features)), values


def _cells(tensor: Input, rows: int, limits: Limits) -> list[Any]:
    """A category's tensor, which holds text or codes."""
    if tensor.shape not in ([rows], [rows, 1]):
        raise _misfit(tensor, f"a category's tensor must be [{rows}] or [{rows}, 1]")
    if not isinstance(tensor.data, memoryview):
        return _flat(tensor)
    if tensor.datatype == "BOOL":
        cells: list[Any] = list(map(bool, tensor.data))
    elif tensor.datatype != "BYTES":
        cells = _numbers(tensor, limits).ravel().tolist()
    else:
        cells, stream = [], io.BytesIO(tensor.data)
        while len(cells) <= rows and (length := stream.read(4)):
            cells.append(stream.read(int.from_bytes(length, "little")))
    if len(cells) != rows:
        raise _misfit(tensor, "its bytes hold another number of values")
    return cells


def _by_name(
    tensors: list[Input], features: Sequence[Feature], limits: Limits
) -> tuple[list[str], np.ndarray]:
    used = [tensors[match.index] for match in find_columns([tensor.name for tensor in tensors], features)]
    columns = [_numbers(tensor, limits) for tensor in used]
    for tensor, column in zip(used, columns, strict=True):
        if column.shape != (len(columns[0]), 1):
            raise _misfit(tensor, "a feature's tensor must be [n] or [n, 1], with the same n for all")
    return [tensor.name for tensor in used], np.hstack(columns)


def _dtype(tensor: Input) -> np.dtype:
    kind = tensor.datatype.rstrip("0123456789")
    return np.dtype(f"<{NUMPY_KINDS[kind]}{int(tensor.datatype[len(kind) :]) // 8}")


def _misfit(tensor: Input, problem: str) -> BadRequest:
    return BadRequest(
        f"Tensor {quote(tensor.name)} is {tensor.datatype} of shape {tensor.shape}, but {problem}."
    )


def _numbers(tensor: Input, limits: Limits) -> np.ndarray:
    """The tensor as float64, with a row for each specimen."""
    if tensor.datatype in ("BYTES", "BOOL"):
        raise _misfit(tensor, "measurements need a numeric datatype")
    if len(tensor.shape) not in (1, 2) or 0 in tensor.shape:
        raise _misfit(tensor, "measurements need the shape [n] or [n, features], and at least one row")
    if tensor.shape[0] > limits.max_rows:
        raise TooLarge(f"Tensor {quote(tensor.name)} has more rows than {limits.naming('max_rows')}.")
    values = _from_bytes(tensor) if isinstance(tensor.data, memoryview) else _from_json(tensor)
    return values.reshape(tensor.shape[0], -1)


def _from_bytes(tensor: Input) -> np.ndarray:
    needed = math.prod(tensor.shape) * _dtype(tensor).itemsize
    if len(tensor.data) != needed:
        raise _misfit(tensor, f"has {len(tensor.data)} bytes and not {needed}")
    with np.errstate(invalid="ignore"):  # a signalling NaN is a gap like any other
        values = np.frombuffer(tensor.data, _dtype(tensor))
        if tensor.datatype == "BF16":  # the upper half of an FP32
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float64)


def _flat(tensor: Input) -> list[Any]:
    data = tensor.data
    if not isinstance(data, list):
        raise _misfit(tensor, "has neither a list as its data nor a binary_data_size")
    if data and isinstance(data[0], list):
        if set(map(type, data)) != {list} or [len(data), *set(map(len, data))] != tensor.shape:
            raise _misfit(tensor, "its data is nested in another shape")
        data = list(chain.from_iterable(data))
    if len(data) != math.prod(tensor.shape):
        raise _misfit(tensor, f"has {len(data)} values")
    return data


def _from_json(tensor: Input) -> np.ndarray:
    data = _flat(tensor)
    if (values := as_numbers(data)) is None:
        for position, cell in enumerate(data):
            if cell is not None and type(cell) not in NUMBER_TYPES:
                row, shown = position // (len(data) // tensor.shape[0]) + 1, orjson.dumps(cell).decode()
                raise _misfit(tensor, f"row {row} holds {quote(shown)}, which is not a number")
        values = np.array(data, float)  # null is a gap
    if "INT" in tensor.datatype:
        bounds = np.iinfo(_dtype(tensor))
        if (np.abs(np.clip(np.trunc(values), float(bounds.min), float(bounds.max)) - values) > 0).any():
            raise _misfit(tensor, "holds a value that this type cannot")
    return values
