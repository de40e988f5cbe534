"""Parquet files, with pyarrow as their writer and as a second reader. The tables are synthetic."""

import io
import random
import subprocess
import sys
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.samples import own_cells
from wingspan.errors import InvalidInput, TooLarge
from wingspan.schemas.limits import Limits
from wingspan.tables.columns import ListColumn, texts_at
from wingspan.tables.readers.parquet import read_parquet

MOMENTS = [datetime(2024, 5, 1, 12, 0, 0, 250_000), None, datetime(1969, 12, 30, 23, 59, 59, 125_000)]
AMOUNTS = [Decimal("1.50"), None, Decimal("-0.01")]
SPANS = [timedelta(1, 61), None, timedelta(seconds=-1)]
TYPES = {
    "int8": pa.array([-128, None, 127], pa.int8()),
    "uint32": pa.array([0, None, 2**32 - 1], pa.uint32()),
    "uint64": pa.array([0, None, 2**64 - 1], pa.uint64()),
    "float16": pa.array([0.5, None, -2.5], pa.float16()),
    "float64": pa.array([0.1, None, -2.5]),
    "bool": pa.array([True, None, False]),
    "null": pa.nulls(3),
    "text": pa.array(["Käfer", None, "Käferchen"]),
    "dictionary": pa.array(["a", None, "a"]).dictionary_encode(),
    "json": pa.array(['{"a": 1}', None, "[]"], pa.json_()),
    "binary": pa.array([b"\xff", None, b""]),
    "fixed": pa.array([b"abc", None, b"ab\xff"], pa.binary(3)),
    "uuid": pa.array([UUID(int=31).bytes, None, UUID(int=2**127).bytes], pa.uuid()),
    "decimal": pa.array(AMOUNTS, pa.decimal128(6, 2)),
    "decimal256": pa.array([Decimal("9" * 70 + ".25"), *AMOUNTS[1:]], pa.decimal256(76, 2)),
    "date": pa.array([date(2024, 5, 1), None, date.min]),
    "time in ms": pa.array([time(1), None, time(23, 59, 59, 500_000)], pa.time32("ms")),
    "time in ns": pa.array([time(1), None, time(23, 59, 59, 500_000)], pa.time64("ns")),
    "duration in s": pa.array(SPANS, pa.duration("s")),
    "duration in ms": pa.array(SPANS, pa.duration("ms")),
    "no zone": pa.array(MOMENTS, pa.timestamp("us")),
    "UTC": pa.array(MOMENTS, pa.timestamp("ms", "UTC")),
    "named zone": pa.array(MOMENTS, pa.timestamp("us", "Europe/Berlin")),
    "offset": pa.array(MOMENTS, pa.timestamp("ms", "-03:30")),
}


def parquet(frame):
    output = io.BytesIO()
    frame.write_parquet(output)
    return output.getvalue()


def written(table, **options):
    output = io.BytesIO()
    pq.write_table(pa.table(table), output, **options)
    return output.getvalue()


def texts(body, **limits):
    table = read_parquet(body, Limits(**limits))
    return [texts_at(table.column(index), slice(None)) for index in range(len(table.header))]


def assert_read_as_by_pyarrow(body):
    columns = pq.ParquetFile(io.BytesIO(body)).read().columns
    assert texts(body) == [list(ListColumn(cells.to_pylist()).texts()) for cells in columns]


def repeated(cell, kind=None):
    return pa.DictionaryArray.from_arrays([0] * 1000, pa.array([cell], kind))


def test_parquet_types(train, ask):
    frame = pl.DataFrame(
        {
            "span": pl.Series([0.1, 2.5, float("nan")], dtype=pl.Float32),
            "weight": pl.Series(["1.25", "2", "3"]).cast(pl.Decimal(6, 2)),
            "label": [2.0, 3.0, 3.0],
            "site": pl.Series(["a", "b", "a"], dtype=pl.Categorical),
            "legs": [[1], [2, 3], None],
            "trap": [{"n": 1}] * 3,
            "age": [timedelta(1)] * 3,
            "raw": [b"\xff"] * 3,
            "day": [date(2024, 5, 1)] * 3,
            "alive": [True] * 3,
        }
    )
    specimens = train(parquet(frame), ".parquet")
    assert (specimens.values.tolist(), specimens.classes) == ([[0.1, 1.25], [2.5, 2]], ["2", "3"])
    for name in ("legs", "trap", "age", "day", "alive"):
        with pytest.raises(InvalidInput, match=f"Row 1, column '{name}'"):
            ask(parquet(frame), ".parquet", features=[(name, None)])


@pytest.mark.parametrize(
    "column",
    [[0] * 100_000, ["x" * 2_000_000], ["x" * 2000] * 1000, [[0] * 100_000]],
    ids=["many rows", "a long text", "a repeated text", "a long list"],
)
def test_parquet_that_expands_is_refused(train, column):
    body = parquet(pl.DataFrame({"span": column}).with_columns(weight=1, label=1))
    assert len(body) < 20_000
    with pytest.raises(TooLarge, match="WINGSPAN_MAX_UNPACKED_BYTES"):
        train(body, ".parquet", max_unpacked_bytes=1_000_000)


def test_parquet_columns_come_back_as_their_owner_sees_them(train, ask):
    noon = datetime(2024, 5, 1, 12, tzinfo=timezone(timedelta(hours=5.5)))
    table = pa.Table.from_pandas(pd.DataFrame({"span": [1.125], "weight": ["0,4"]}, index=["a"]))
    for name, cell, kind in [
        ("at", noon, pa.timestamp("ns", "+05:30")),
        ("cost", Decimal("1.50"), pa.decimal256(50, 2)),
        ("tag", UUID(int=31).bytes, pa.uuid()),
    ]:
        table = table.append_column(name, pa.array([cell], kind))
    output = io.BytesIO()
    pq.write_table(table, output)
    queries = ask(output.getvalue(), ".parquet", keep_cells=True)
    assert queries.values.tolist() == [[1.125, 0.4]]
    assert own_cells(queries).decode("utf-8-sig").splitlines() == [
        "span;weight;;at;cost;tag",
        f"1.125;0,4;a;2024-05-01 12:00:00+05:30;1.50;{UUID(int=31)}",
    ]


@pytest.mark.parametrize("name", TYPES)
def test_each_type_alone_and_nested(name):
    cells = TYPES[name]
    table = {
        "alone": cells,
        "list": pa.ListArray.from_arrays([0, 3, 3, 3], cells, mask=pa.array([False, True, False])),
        "struct": pa.StructArray.from_arrays([TYPES["offset"], cells], ["*", "^a.*$"]),
    }
    assert_read_as_by_pyarrow(written(table))
    assert_read_as_by_pyarrow(written(table, store_schema=False, store_decimal_as_integer=True))


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
@pytest.mark.parametrize("pages", ["1.0", "2.0"])
def test_codecs_and_row_groups(codec, pages):
    assert_read_as_by_pyarrow(written(TYPES, compression=codec, data_page_version=pages, row_group_size=2))


def test_a_map_is_a_list_of_pairs():
    cells = pa.array([[("k", 1), ("k", None)], None], pa.map_(pa.string(), pa.int8()))
    assert texts(written({"x": cells})) == [['[{"key": "k", "value": 1}, {"key": "k", "value": null}]', ""]]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("DELTA_BINARY_PACKED", "int8"), ("DELTA_LENGTH_BYTE_ARRAY", "text"), ("BYTE_STREAM_SPLIT", "float64")],
)
def test_encodings(encoding, name):
    assert_read_as_by_pyarrow(written({"x": TYPES[name]}, use_dictionary=False, column_encoding=encoding))


@pytest.mark.parametrize(
    ("cells", "encoding"),
    [
        (TYPES["text"], "DELTA_BYTE_ARRAY"),
        (TYPES["decimal"], "BYTE_STREAM_SPLIT"),
        (TYPES["binary"].view(pa.string()), "PLAIN"),
    ],
    ids=["shared prefixes", "split decimals", "not UTF-8"],
)
def test_a_column_that_cannot_be_read_spares_the_others(cells, encoding):
    body = written({"x": cells, "y": [1, 2, 3]}, use_dictionary=False, column_encoding={"x": encoding})
    table = read_parquet(body, Limits())
    assert table.column(1).floats().tolist() == [1, 2, 3]
    with pytest.raises(InvalidInput, match="cannot be read as Parquet"):
        table.column(0)


def test_a_large_file_is_read_column_by_column():
    assert_read_as_by_pyarrow(written(TYPES | {"long": ["x" * 2_000_000, "", None]}, row_group_size=2))


def test_int96_and_nanoseconds():
    table = {"at": pa.array([1_000_001_999, None], pa.timestamp("ns"))}
    for int96 in (False, True):
        body = written(table, use_deprecated_int96_timestamps=int96)
        assert texts(body) == [["1970-01-01 00:00:01.000001", ""]]


def test_pandas_own_types_are_read_as_stored():
    frame = pd.DataFrame(
        {"month": pd.period_range("1970-03", periods=1, freq="M"), "bin": pd.interval_range(0, 1)}
    )
    assert texts(frame.to_parquet()) == [["2"], ['{"left": 0, "right": 1}']]


def test_names_may_repeat_be_empty_or_look_like_patterns():
    names = ["a", "a", "", "", "*", "^a.*$"]
    body = written(pa.table([[str(index)] for index in range(6)], names=names))
    assert read_parquet(body, Limits()).header == names
    assert_read_as_by_pyarrow(body)


@pytest.mark.parametrize("sizes", [[], [0], [0, 3, 0, 1]])
def test_empty_row_groups(sizes):
    table, output = pa.table(TYPES), io.BytesIO()
    with pq.ParquetWriter(output, table.schema) as writer:
        for size in sizes:
            writer.write_table(table.slice(0, size))
    assert_read_as_by_pyarrow(output.getvalue())


def test_rows_and_columns_are_limited():
    with pytest.raises(TooLarge, match="WINGSPAN_MAX_ROWS"):
        texts(written(TYPES), max_rows=2)
    with pytest.raises(TooLarge, match="16,385 cells"):
        texts(written({str(index): pa.nulls(0) for index in range(16_385)}, store_schema=False))


@pytest.mark.parametrize(
    "body",
    [
        written({"x": pa.ListArray.from_arrays([0, 1000], repeated("x" * 2000))}),
        written({"x": pa.StructArray.from_arrays([repeated(b"x" * 2000)], ["a"])}),
        written({"x": repeated(b"x" * 2000, pa.binary(2000))}),
        written({"x": repeated("x" * 600), "y": repeated("y" * 600)}),
    ],
    ids=["in a list", "in a struct", "of fixed length", "in two columns"],
)
def test_repeated_texts_are_measured(body):
    assert texts(body)
    with pytest.raises(TooLarge, match="WINGSPAN_MAX_UNPACKED_BYTES"):
        texts(body, max_unpacked_bytes=1_000_000)


@pytest.mark.parametrize("count", [b"\x05", b"\x08"], ids=["-3", "4"])
def test_a_page_with_a_wrong_count_is_refused(count):
    body = written({"x": [1, None, 3]}, use_dictionary=False, data_page_version="1.0")
    three_values = b"\x2c\x15\x06"  # How the page's header opens its counts.
    with pytest.raises(InvalidInput, match="cannot be read as Parquet"):
        texts(body.replace(three_values, three_values[:-1] + count, 1))


def test_a_schema_too_deep_to_follow_is_refused():
    cell = 1
    for _ in range(60):
        cell = [cell]
    with pytest.raises(InvalidInput, match="cannot be read as Parquet"):
        texts(written({"x": [cell]}, store_schema=False))


def test_damaged_files_are_read_or_refused():
    rng = random.Random(0)
    bodies = [written({"x": cells}, compression="none") for cells in TYPES.values()]
    for _ in range(1000):
        body = bytearray(rng.choice(bodies))
        start, patch = rng.randrange(len(body)), rng.choice([rng.randbytes(1), b"\xfe\xff\xff\xff\x07"])
        body[start : start + len(patch)] = patch
        with suppress(InvalidInput, TooLarge):
            texts(bytes(body), max_unpacked_bytes=1_000_000)


def test_pyarrow_is_not_needed():
    program = """
import sys
sys.modules["pyarrow"] = None
import app.cli, app.main
from wingspan.schemas.limits import Limits
from wingspan.tables.readers.parquet import read_parquet
table = read_parquet(sys.stdin.buffer.read(), Limits())
for column in map(table.column, range(len(table.header))):
    column.floats(), column.blank(), column.distinct()
"""
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", program], input=written(TYPES), cwd=root, check=True, timeout=60)
