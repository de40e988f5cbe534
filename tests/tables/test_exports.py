"""Tables as databases, instruments and libraries write them. All are synthetic."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wingspan
from tests.samples import own_cells
from wingspan.errors import InvalidInput, NoSuchColumn
from wingspan.files import payload_of_file
from wingspan.schemas.options import FileOptions
from wingspan.schemas.version import Feature
from wingspan.tables import open_upload

WIDE = pd.DataFrame({"label": list("aabb"), "span": [5.1, 5.3, 2.8, 2.6], "weight": [0.4, 0.5, 0.9, 1.1]})
VALUES = WIDE[["span", "weight"]].to_numpy().tolist()


def csv(frame):
    return frame.to_csv(index=False)


def long(kind, value):
    return WIDE.melt("label", var_name=kind, value_name=value)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("measurementType", "measurementValue"),
        ("variable", "value"),
        ("name", "value"),
        ("TraitName", "StdValue"),
        ("trait", "measurement"),
    ],
)
def test_values_of_several_kinds_are_refused(train, ask, kind, value):
    table = long(kind, value)
    with pytest.raises(InvalidInput, match=f"several kinds, as '{kind}' says: 'span', 'weight'") as caught:
        train(csv(table), features=[value])
    assert caught.value.code == "mixed_rows"
    with pytest.raises(InvalidInput, match="several kinds"):
        ask(table.to_json(orient="records"), ".json", features=[(value, None)])
    assert train(csv(table.head(4)), features=[value]).values.ravel().tolist() == WIDE["span"].tolist()
    assert len(train(csv(table), features=[value], categories=[kind]).labels) == 8


@pytest.mark.parametrize("name", ["span_unit", "spanUnits", "Unit of span", "unit", "length unit", "UOM"])
def test_numbers_in_several_units_are_refused(train, ask, name):
    table = WIDE.assign(**{name: ["mm", "cm", "mm", "mm"]})
    for read in (train, ask):
        for body in ((csv(table),), (table.to_json(orient="records"), ".json")):
            with pytest.raises(
                InvalidInput, match=f"'span' is in several units, going by '{name}': 'cm', 'mm'"
            ):
                read(*body)


def test_columns_of_units_that_say_nothing_against_the_features_are_ignored(train):
    table = WIDE.assign(
        depth=1,
        depth_unit=["m", "ft", "m", "m"],
        sampling_unit=list("1234"),
        weight_unit=["g", "grams", "G", None],
    )
    found = train(csv(table))
    assert (found.values.tolist(), found.features) == (
        VALUES,
        [Feature("span", None), Feature("weight", "g")],
    )


def test_one_unit_in_a_column_beside_the_numbers_is_theirs(train, ask):
    body = "span,unit,weight,unit,label\n51,mm,420,mg,a\n28,mm,900,mg,b\n"
    assert train(body).features == [Feature("span", "mm"), Feature("weight", "mg")]
    assert np.allclose(ask(body).values, [[5.1, 0.42], [2.8, 0.9]])
    assert np.allclose(ask('{"span": 51, "span_unit": "mm", "weight": 1}', ".json").values, [[5.1, 1]])
    assert ask(body, features=[("span", None)]).values.tolist() == [[51], [28]]


@pytest.mark.parametrize("features", [[("span", None), ("weight", None)], [("span", None)]])
def test_a_missing_column_in_a_long_table_lists_the_header(ask, features):
    with pytest.raises(NoSuchColumn, match="found are 'label', 'variable', 'value'"):
        ask(csv(long("variable", "value")), features=features)


def test_minus_one_is_missing_where_it_recurs_among_positive_numbers(train):
    def read(spans, weights=(1, 2, 3, 4, 5), **options):
        table = pd.DataFrame({"span": spans, "weight": weights, "label": list("aabba")})
        return train(csv(table), missing="fill", **options)

    found = read([3, -1, 4, -1.0, 5])
    assert np.isnan(found.values[:, 0]).tolist() == [False, True, False, True, False]
    assert "-1" in found.notes[0] and "literal_numbers=true" in found.notes[0]
    assert np.isnan(read([3, -1, 4, 6, 5], [-1, 2, 3, 4, 5]).values).sum() == 2
    assert np.isnan(read([3, -1, -999, -1, 5]).values).sum() == 3
    for spans in ([3, -1, 4, 6, 5], [3, -1, 0, -1, 5], [3, -1, -2, -1, 5], [1, -1, 1, -1, 1]):
        assert read(spans).values[:, 0].tolist() == spans
    assert read([3, -1, 4, -1, 5], literal_numbers=True).values[:, 0].tolist() == [3, -1, 4, -1, 5]


def test_minus_one_is_a_gap_for_a_model_that_knows_only_positive_numbers(ask, server):
    assert ask('{"span": -1, "weight": 2}', ".json", fills=True).filled == {0: ["span"]}
    server.train(csv(WIDE), model="positive", features=["span", "weight"], folds=0)
    tensor = {"name": "x", "datatype": "FP64", "shape": [1, 2], "data": [-1, 0.5]}
    outputs = server.http.post("/v2/models/positive/infer", json={"inputs": [tensor]}).json()["outputs"]
    assert outputs[-1]["data"] == [True, False]


def test_text_that_imagej_calls_xls_is_read(train):
    rows = [" \tLabel\tspan\tweight", "1\ta\t1\t2", "2\ta\t3\t4", "3\tb\t5\t6", "4\tb\t7\t8", "5\tMean\t4\t5"]
    found = train("\n".join(rows), ".xls")
    assert (found.classes, found.values.tolist()) == (["a", "b"], [[1, 2], [3, 4], [5, 6], [7, 8]])


@pytest.mark.parametrize("cell", ["ERR", "#DIV/0!", "<0.1", "5 mm", "1e999"])
def test_one_bad_cell_in_a_long_prediction_costs_its_row_alone(ask, cell):
    spans = [cell if row in (7, 30) else "oops" if row == 9 else f"{row}.5" for row in range(40)]
    found = ask(csv(pd.DataFrame({"span": spans, "weight": 1})), fills=True)
    assert sorted(found.errors) == [7, 9, 30] and not found.filled
    assert f"in 'span', '{cell}'" in found.errors[30] and "'oops'" in found.errors[9]
    assert found.values[8].tolist() == [8.5, 1] and "rows 9, 11, 32" in found.notes[0]


@pytest.mark.parametrize(
    "spans", [["long", "short"] * 20, ["1.5", "ERR"] * 20, ["long", "short", *[""] * 38]]
)
def test_a_column_of_words_is_still_refused(ask, spans):
    with pytest.raises(InvalidInput, match="column 'span'"):
        ask(csv(pd.DataFrame({"span": spans, "weight": 1})), fills=True)


def test_a_bad_cell_is_still_refused_in_training(train):
    with pytest.raises(InvalidInput, match="Row 42, column 'span'"):
        train(csv(pd.concat([WIDE] * 10)) + "a,ERR,1\n")


def test_a_sample_that_leaves_a_gap_out_is_told_to_send_null(ask):
    with pytest.raises(NoSuchColumn, match=r"no column 'weight'.*send null"):
        ask('[{"span": 5.1}]', ".json")


def test_the_preview_is_of_the_sheet_that_training_reads(train, columns, workbook):
    data = [list(WIDE), *WIDE.to_numpy().tolist() * 2]
    scattered = [
        ["By site", "n", "mean", None, "By year", "count", "sd"],
        ["Oak", 4, 2.5, None, 2024, 9, 0.3],
        [],
        ["Key"],
    ]
    for sheets in ({"Data": data, "Pivot": scattered}, {"Pivot": scattered, "Data": data}):
        body = workbook(**sheets)
        assert (columns(body, ".xlsx").sheet, len(train(body, ".xlsx").labels)) == ("Data", 8)
    body = workbook(**{"May": data[:5], "Bees' June": data, "Pivot": scattered})
    for read in (train, columns):
        with pytest.raises(InvalidInput, match="sheet='May', sheet='Bees’ June'"):
            read(body, ".xlsx")
    assert columns(body, ".xlsx", sheet="Bees’ June").rows == 8


def test_a_column_with_no_header_is_named_by_its_place(columns, ask, tmp_path):
    table = WIDE.set_axis(["w1", "w2", "w3", "w4"])
    body = table.assign(**{"": None}).to_csv()
    assert [column.name for column in columns(body).columns] == ["column 1", *WIDE]
    assert own_cells(ask(body, keep_cells=True)).decode("utf-8-sig").startswith(",label,span,weight,\r\n")
    (tmp_path / "pandas.csv").write_text("A title\n" + body)
    table.to_csv(tmp_path / "r.csv", index_label=False)
    table.to_parquet(tmp_path / "pandas.parquet")
    for file in tmp_path.iterdir():
        name = "column 4" if file.suffix == ".parquet" else "column 1"
        model = wingspan.train(file, features=["span", "weight"], id=name, folds=0)
        assert model.predict(file).id.tolist() == table.index.tolist()


@pytest.mark.parametrize("name", ["span（mm）", "span\u3000［ｍｍ］", "span【mm】"])
def test_full_width_brackets_hold_a_unit(train, name):
    assert train(csv(WIDE.rename(columns={"span": name}))).features[0] == Feature("span", "mm")


def test_parquet_numbers_are_as_their_owner_saw_them(train):
    labels = pa.array([Decimal(0), Decimal("1.5"), Decimal(100)], pa.decimal128(38, 18))
    file = io.BytesIO()
    spans = pa.array([5.1, 0.1, None], pa.float16())
    pq.write_table(pa.table({"span": spans, "weight": [1, 2, 3], "label": labels}), file)
    found = train(file.getvalue(), ".parquet", missing="fill")
    assert found.classes == ["0", "1.5", "100"]
    assert np.array_equal(found.values[:, 0], [5.1, 0.1, np.nan], equal_nan=True)


@pytest.mark.parametrize("orient", ["table", "index", "columns"])
@pytest.mark.parametrize("index", [range(4), list("wxyz")])
def test_pandas_json_is_read_in_every_orientation_with_names(train, ask, columns, orient, index):
    body = WIDE.set_axis(index).to_json(orient=orient)
    assert train(body, ".json").values.tolist() == ask(body, ".json").values.tolist() == VALUES
    assert columns(WIDE.to_json(orient=orient), ".json").rows == 4


LINES = WIDE.to_json(orient="records", lines=True).encode()


@pytest.mark.parametrize("content_type", ["application/jsonl", "application/jsonlines; charset=utf-8"])
def test_json_lines_has_other_media_types(server, content_type):
    reply = server.http.post("/columns", content=LINES, headers={"Content-Type": content_type})
    assert reply.json()["rows"] == 4


def test_json_lines_with_no_file_name_is_told_from_json():
    assert payload_of_file(LINES.replace(b"\n", b"\r\n"), "").content_type == "application/x-ndjson"
    for orient in ("records", "index"):
        for indent in (None, 2):
            assert (
                payload_of_file(WIDE.to_json(orient=orient, indent=indent).encode(), "")[1]
                == "application/json"
            )


def test_a_form_s_starred_file_name_wins():
    names = "filename=\"=?utf-8?B?S8OkZmVyLnRzdg==?=\"; filename*=utf-8''K%C3%A4fer.tsv"
    head = f"Content-Disposition: form-data; name=file; {names}"
    body = f"--b\r\n{head}\r\nContent-Type: application/octet-stream\r\n\r\nspan\r\n--b--\r\n".encode()
    upload = open_upload(body, 'multipart/form-data; boundary="b"', FileOptions())
    assert (upload.body, upload.content_type) == (b"span", "text/tab-separated-values")
