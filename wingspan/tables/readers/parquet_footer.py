"""The parts of Parquet's footer and page headers that are needed, numbered as in its parquet.thrift."""

from copy import copy
from types import SimpleNamespace
from typing import Any

from thrift.protocol import fastbinary
from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

MAGIC = b"PAR1"
BOOL, I32, I64 = (TType.BOOL, None), (TType.I32, None), (TType.I64, None)
TEXT, BYTES = (TType.STRING, "UTF8"), (TType.STRING, "BINARY")

Struct = SimpleNamespace


def _struct(**fields: tuple[int, Any]) -> Any:
    """A class for thrift to fill. A field that the file lacks is None, and one not named here is dropped."""
    specs = {}
    for name, (number, kind) in fields.items():
        code, details = _described(kind)
        specs[number] = (number, code, name, details, None)
    spec = tuple(map(specs.get, range(max(specs, default=0) + 1)))
    return type("Struct", (Struct,), {"thrift_spec": spec, **dict.fromkeys(fields)})


def _described(kind: Any) -> Any:
    if isinstance(kind, list):
        return TType.LIST, (*_described(kind[0]), False)
    return kind if isinstance(kind, tuple) else (TType.STRUCT, [kind, kind.thrift_spec])


Mark = _struct()
TimeUnit = _struct(millis=(1, Mark), micros=(2, Mark), nanos=(3, Mark))
TimeType = _struct(is_adjusted_to_utc=(1, BOOL), unit=(2, TimeUnit))
# Writers must repeat a logical type as a converted type if there is one, so most need not be read twice.
LogicalType = _struct(time=(7, TimeType), timestamp=(8, TimeType), uuid=(14, Mark), float16=(15, Mark))
SchemaElement = _struct(
    type=(1, I32),
    type_length=(2, I32),
    repetition_type=(3, I32),
    name=(4, TEXT),
    num_children=(5, I32),
    converted_type=(6, I32),
    scale=(7, I32),
    precision=(8, I32),
    logical_type=(10, LogicalType),
)
ColumnMetaData = _struct(
    type=(1, I32),
    encodings=(2, [I32]),
    path_in_schema=(3, [TEXT]),
    codec=(4, I32),
    num_values=(5, I64),
    total_uncompressed_size=(6, I64),
    total_compressed_size=(7, I64),
    data_page_offset=(9, I64),
    dictionary_page_offset=(11, I64),
)
ColumnChunk = _struct(file_offset=(2, I64), meta_data=(3, ColumnMetaData))
RowGroup = _struct(columns=(1, [ColumnChunk]), total_byte_size=(2, I64), num_rows=(3, I64))
KeyValue = _struct(key=(1, BYTES), value=(2, BYTES))
FileMetaData = _struct(
    version=(1, I32),
    schema=(2, [SchemaElement]),
    num_rows=(3, I64),
    row_groups=(4, [RowGroup]),
    key_value_metadata=(5, [KeyValue]),
)
DataPageHeader = _struct(num_values=(1, I32))
PageHeader = _struct(compressed_page_size=(3, I32), data=(5, DataPageHeader), data_v2=(8, DataPageHeader))


def _read(struct: Any, body: bytes, start: int) -> tuple[Struct, int]:
    """The struct, and where it ends."""
    require(0 <= start < len(body), "An offset lies outside the file.")  # Thrift would crash on it.
    source, room = TMemoryBuffer(body, start), len(body) - start
    protocol = TCompactProtocol(source, string_length_limit=room, container_length_limit=room)
    found = fastbinary.decode_compact(None, protocol, [struct, struct.thrift_spec])
    return found, source.cstringio_buf.tell()


def read_footer(body: bytes) -> Struct:
    require(body.endswith(MAGIC), "There is no footer.")
    footer, _ = _read(FileMetaData, body, len(body) - 8 - int.from_bytes(body[-8:-4], "little"))

    # Polars allocates by these counts, and a failed allocation ends the process.
    stored = 0
    for group in footer.row_groups:
        for chunk in group.columns:
            require(0 <= group.num_rows <= chunk.meta_data.num_values, "A chunk has fewer values than rows.")
            stored += abs(chunk.meta_data.total_compressed_size)
    require(stored <= len(body), "The chunks are larger than the file.")
    require(footer.num_rows == sum(group.num_rows for group in footer.row_groups), "The rows do not add up.")
    return footer


def excerpt(body: bytes, schema: list[Struct], groups: list[Struct], leaves: list[int]) -> bytes:
    """A file of only these leaves."""
    parts, position, kept = [memoryview(MAGIC)], len(MAGIC), []
    for group in groups:
        chunks = []
        for leaf in leaves:
            chunk = copy(group.columns[leaf].meta_data)
            start = min(chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset)
            end = start + chunk.total_compressed_size
            _check_pages(body, start, end, chunk.num_values)
            parts.append(memoryview(body)[start:end])
            chunk.data_page_offset, chunk.dictionary_page_offset = position, None
            position += len(parts[-1])
            chunks.append(ColumnChunk(file_offset=0, meta_data=chunk))
        kept.append(RowGroup(columns=chunks, total_byte_size=0, num_rows=group.num_rows))
    rows = sum(group.num_rows for group in kept)
    footer = FileMetaData(version=1, schema=schema, num_rows=rows, row_groups=kept)
    encoded = fastbinary.encode_compact(footer, [FileMetaData, FileMetaData.thrift_spec])
    return b"".join([*parts, encoded, len(encoded).to_bytes(4, "little"), MAGIC])


def _check_pages(body: bytes, position: int, end: int, values: int) -> None:
    """Polars allocates by what a page says too, so one damaged byte in its header could end the process."""
    while position < end:
        page, position = _read(PageHeader, body, position)
        data = page.data or page.data_v2
        count = data.num_values if data else 0
        require(count >= 0 and page.compressed_page_size >= 0, "A page has a negative size.")
        values -= count
        position += page.compressed_page_size
    require(position == end and values == 0, "The pages do not add up to their chunk.")


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
