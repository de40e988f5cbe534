"""Synthetic tables for three kinds of model, and the same rows in each format."""

import io
import json
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
import xlsxwriter

from tests.problems import three_clusters


class Workload(NamedTuple):
    features: int
    classes: int
    stored_rows: int  # of the version that predicts, is evaluated and is added to
    messy: bool = False  # with gaps, a category, and four clusters to a class
    top: int | None = None

    @property
    def names(self):
        return [f"length_{number}" for number in range(self.features)]

    @property
    def categories(self):
        return ["sex"] * self.messy


WORKLOADS = {
    "plain": Workload(2, 3, 900),
    "landmarks": Workload(6, 10, 2000, messy=True),
    "500-classes": Workload(6, 500, 5000, top=5),
}


def table(workload, rows, seed):
    """A seed draws other specimens of the same classes."""
    random = np.random.default_rng(seed)
    if workload == WORKLOADS["plain"]:
        values, labels, _ = three_clusters(rows // 3 + 1, seed=seed)
        some = random.permutation(len(labels))[:rows]
        values, labels = values[some].round(4), labels[some]
    else:
        lobes = 4 if workload.messy else 1
        centres = np.random.default_rng(0).normal(2, 0.3, (workload.classes * lobes, workload.features))
        lobe = random.permutation(np.arange(rows) % len(centres))
        values = np.exp(centres[lobe] + random.normal(0, 0.1, (rows, workload.features))).round(3)
        labels = lobe % workload.classes
    texts = {}
    if workload.messy:
        values[:, 1:][random.random((rows, workload.features - 1)) < 0.1] = np.nan
        is_male = random.random(rows) < 0.3 + 0.4 * (labels % 2)
        texts["sex"] = pl.Series(["female", "male"]).gather(is_male.astype(int))
    texts["label"] = pl.Series([f"Species {number}" for number in range(workload.classes)]).gather(labels)
    return pl.DataFrame(values, schema=workload.names, orient="row").fill_nan(None).with_columns(**texts)


@lru_cache(maxsize=8)
def written(workload, rows, seed, suffix):
    frame, file = table(workload, rows, seed), io.BytesIO()
    if suffix == ".xlsx":
        with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([frame.columns, *frame.rows()]):
                sheet.write_row(number, 0, row)
    else:
        writers = {".csv": "csv", ".json": "json", ".jsonl": "ndjson", ".parquet": "parquet"}
        getattr(frame, f"write_{writers[suffix]}")(file)
    return file.getvalue()


def as_tensors(workload, rows, seed):
    frame = table(workload, rows, seed)
    data = frame.select(pl.concat_list(workload.names).explode()).to_series().to_list()
    inputs = [{"name": "measurements", "shape": [rows, workload.features], "datatype": "FP64", "data": data}]
    for name in workload.categories:
        inputs.append({"name": name, "shape": [rows], "datatype": "BYTES", "data": frame[name].to_list()})
    outputs = ["label"] if workload.top else ["label", "scores", "probabilities"]
    return json.dumps({"inputs": inputs, "outputs": [{"name": name} for name in outputs]}).encode()
