"""What holds across the formats. The tables are synthetic."""

import io
import random
from contextlib import suppress

import numpy as np
import orjson
import polars as pl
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


def test_media_types(train):
    assert media_type("Text/CSV; charset=UTF-8") == "text/csv"
    for header in ("", "application/x-www-form-urlencoded"):
        with pytest.raises(UnsupportedMediaType, match="Content-Type: text/csv"):
            media_type(header)
    with pytest.raises(InvalidInput, match="Only an xlsx"):
        train("span,weight,label", sheet="May")
