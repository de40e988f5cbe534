"""Parsing JSON within the limit on nesting."""

import struct
from codecs import BOM_UTF8
from typing import Any

import numpy as np
import orjson

from wingspan.arrays import Floats
from wingspan.errors import InvalidInput
from wingspan.schemas.limits import Limits
from wingspan.tables.table import check_unpacked

_FEW_CELLS = 200
_BYTES_PER_VALUE = 64  # About what Python and the parser spend on a number or an empty object.


def check_json_size(body: bytes, limits: Limits) -> None:
    if len(body) * _BYTES_PER_VALUE > limits.max_unpacked_bytes:  # Spares small bodies the count.
        values = body.count(b",") + body.count(b"[") + body.count(b"{")
        check_unpacked(values * _BYTES_PER_VALUE, f"JSON of about {values:,} values", limits)


def load_json(body: bytes, limits: Limits) -> Any:
    """The depth is left to `check_depth`, which costs more than parsing and can often be ruled out."""
    check_json_size(body, limits)
    try:
        return orjson.loads(body.removeprefix(BOM_UTF8))
    except orjson.JSONDecodeError as error:
        if "memory" in error.msg:
            raise MemoryError from None
        if "depth" in error.msg or "recursion" in error.msg:
            raise _too_deep(limits) from None
        raise InvalidInput(
            f"The body is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}. "
            "It must be UTF-8, with finite numbers, and null for a missing value.",
            code="bad_json",
        ) from None


def as_numbers(cells: list[Any]) -> Floats | None:
    """A read-only array, or None unless every cell is a number. Three times as quick as `np.array`."""
    try:
        numbers = np.frombuffer(struct.pack(f"{len(cells)}d", *cells))
    except struct.error:
        return None
    # A boolean has passed for 0 or 1. Among many cells, it is quicker to find those first.
    if len(cells) > _FEW_CELLS:
        cells = [cells[at] for at in np.flatnonzero((numbers == 0) | (numbers == 1)).tolist()]
    return None if bool in map(type, cells) else numbers


def check_depth(document: object, limits: Limits) -> None:
    level: list[Any] = [[document]]
    for _ in range(limits.max_json_depth + 1):
        children = (child for item in level for child in (item.values() if type(item) is dict else item))
        level = [child for child in children if type(child) in (dict, list)]
        if not level:
            return
    raise _too_deep(limits)


def _too_deep(limits: Limits) -> InvalidInput:
    return InvalidInput(
        f"The JSON is nested deeper than {limits.naming('max_json_depth')}. Flatten it.", code="bad_json"
    )


def may_be_too_deep(body: bytes, limits: Limits) -> bool:
    """Whether it opens enough brackets at all. `find` skips over long lists far quicker than `count`."""
    openings = 0
    for bracket in b"[{":
        position = -1
        while openings <= limits.max_json_depth and (position := body.find(bracket, position + 1)) >= 0:
            openings += 1
    return openings > limits.max_json_depth
