"""The Arrow schema that pandas and others add to a Parquet file, which alone has zones and durations.

Polars cannot read one that has an offset such as +05:30. The numbers are those of Arrow's Schema.fbs.
"""

from base64 import b64decode
from collections.abc import Iterator
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from flatbuffers.number_types import Int16Flags, Uint8Flags
from flatbuffers.table import Table

# Where a table's index has each member: at 4 for the first, then every 2 bytes.
_HEADER, _FIELDS, _KIND, _TYPE, _CHILDREN, _UNIT, _ZONE = 8, 6, 8, 10, 14, 4, 6
_TIMESTAMP, _DURATION, _MILLISECOND = 10, 18, 1


def leaf_fields(encoded: bytes) -> Iterator[Table]:
    """Depth first, which is the order of Parquet's own leaves."""
    message = b64decode(encoded).removeprefix(b"\xff\xff\xff\xff")[4:]  # A marker, then the length.
    root = Table(message, int.from_bytes(message[:4], "little"))
    return _leaves(_member(root, _HEADER), _FIELDS)


def zone(field: Table) -> tzinfo | None:
    if field.GetSlot(_KIND, 0, Uint8Flags) != _TIMESTAMP:
        return None
    timestamp = _member(field, _TYPE)
    offset = timestamp.Offset(_ZONE)
    name = timestamp.String(timestamp.Pos + offset).decode() if offset else ""
    if name.startswith(("+", "-")):
        return datetime.strptime(name, "%z").tzinfo
    return ZoneInfo(name) if name else None


def ticks_per_second(field: Table) -> int | None:
    """If the field is a duration."""
    if field.GetSlot(_KIND, 0, Uint8Flags) != _DURATION:
        return None
    return int(1000 ** _member(field, _TYPE).GetSlot(_UNIT, _MILLISECOND, Int16Flags))


def _leaves(parent: Table, member: int) -> Iterator[Table]:
    offset = parent.Offset(member)
    for index in range(parent.VectorLen(offset)):
        field = Table(parent.Bytes, parent.Indirect(parent.Vector(offset) + 4 * index))
        children = field.Offset(_CHILDREN)
        yield from _leaves(field, _CHILDREN) if children and field.VectorLen(children) else [field]


def _member(parent: Table, member: int) -> Table:
    return Table(parent.Bytes, parent.Indirect(parent.Pos + parent.Offset(member)))
