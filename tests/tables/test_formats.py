"""What holds across the formats. The tables are synthetic."""

import io
import random
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import numpy as np
import orjson
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.samples import own_cells
from wingspan.errors import InvalidInput, TooLarge, UnsupportedMediaType
from wingspan.schemas.limits import Limits
from wingspan.tables import describe, media_type


def parquet(frame):
    output = io.BytesIO()
    frame.write_parquet(output)
    return output.getvalue()


@pytest.fixture
def every_format(workbook):
    def write(frame):
        return {
            ".csv": frame.write_csv().encode(),
            ".tsv": frame.write_csv(separator="\t", decimal_comma=True).encode(),
            ".json": orjson.dumps(frame.to_dicts()),
            ".xlsx": workbook(Data=[frame.columns, *frame.rows()]),
            ".parquet": parquet(frame),
        }

    return write


def test_every_format_gives_the_same_bits(train, every_format):
    rng = np.random.default_rng(0)
    drawn = rng.normal(size=600) * 10.0 ** rng.integers(-14, 18, 600)
    values = np.array([float(f"{value:.16g}") for value in drawn]).reshape(-1, 2)  # What xlsxwriter keeps.
    labels = rng.integers(3, size=300)
    classes = ["007", "1.10", "Käfer"]
    frame = pl.DataFrame({"weight": values[:, 1], "label": np.array(classes)[labels], "span": values[:, 0]})
    for suffix, body in every_format(frame).items():
        specimens = train(body, suffix)
        assert specimens.values.tobytes() == values.tobytes(), suffix
        assert (specimens.classes, specimens.labels.tolist()) == (classes, labels.tolist()), suffix


def test_damaged_bodies_are_read_or_refused(train, ask, upload, every_format):
    frame = pl.DataFrame({"span": [1.5, 2.0, None], "weight": [3, 4, 5], "label": ["a", 'b "c"', "a"]})
    rng = random.Random(0)
    for suffix, clean in every_format(frame).items():
        for _ in range(60):
            start = rng.randrange(len(clean))
            patch = bytes(rng.choices(b'",;\t\n\r\0\xff1.[{', k=rng.randrange(4)))
            body = clean[:start] + patch + clean[start + rng.choice([0, len(patch), len(clean)]) :]
            with suppress(InvalidInput, TooLarge):
                assert np.isfinite(train(body, suffix).values).all()
            with suppress(InvalidInput, TooLarge):
                assert own_cells(ask(body, suffix, keep_cells=True))
            with suppress(InvalidInput, TooLarge):
                assert describe(upload(body, suffix), Limits()).columns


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


def test_media_types(train):
    assert media_type("Text/CSV; charset=UTF-8") == "text/csv"
    for header in ("", "application/x-www-form-urlencoded"):
        with pytest.raises(UnsupportedMediaType, match="Content-Type: text/csv"):
            media_type(header)
    with pytest.raises(InvalidInput, match="Only an xlsx"):
        train("span,weight,label", sheet="May")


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
