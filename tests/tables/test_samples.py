import json
import subprocess
import sys
from pathlib import Path

import pytest

from wingspan.errors import InvalidInput, TooLarge

ONE = '{"span": 5, "weight": 0.5}'


@pytest.mark.parametrize(
    "body",
    [
        ONE,
        f"[{ONE}]",
        f'{{"samples": [{ONE}]}}',
        "\ufeff" + ONE,
        '{"weight": 0.5, "SPAN (mm)": 50}',
        '{"span": " 5 ", "weight": "0,5"}',
        '{"span": 5, "weight": 0.5, "at": "12:30", "trap": {"span": [1, 2]}}',
    ],
)
@pytest.mark.parametrize("keep_cells", [False, True])
def test_forms_of_one_sample(ask, body, keep_cells):
    queries = ask(body, ".json", keep_cells=keep_cells)
    assert (queries.values.tolist(), queries.errors, list(queries.row_numbers)) == ([[5, 0.5]], {}, [1])


def test_keys_may_be_spelled_differently_from_row_to_row(train, ask):
    body = '[{"span": 1, "weight": 2, "label": 2}, {"Weight": 4, "SPAN": 3, "Label": 2.5}]'
    assert train(body, ".json").values.tolist() == ask(body, ".json").values.tolist() == [[1, 2], [3, 4]]
    assert train(body, ".json").classes == ["2", "2.5"]


def test_a_similar_key_does_not_stand_in_for_a_missing_one(ask):
    queries = ask('[{"R": 1, "r": 2}, {"r": 3}]', ".json", features=[("R", None)])
    assert (queries.values.tolist(), list(queries.errors)) == ([[1], [0]], [1])


def test_null_and_absent_values_keep_rows_aligned(ask):
    queries = ask(f'[{{"span": null, "weight": 1}}, {ONE}, {{"span": 1}}, {{}}]', ".json")
    assert (queries.values[1].tolist(), sorted(queries.errors)) == ([5, 0.5], [0, 2, 3])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('{"span": NaN, "weight": 1}', "not valid JSON"),
        ('{"span": 1e999, "weight": 1}', "not valid JSON"),
        (f'[{ONE}, {{"span": true, "weight": 1}}]', "Row 2, column 'span'"),
        ('{"span": [1], "weight": 1}', "Row 1, column 'span'"),
        ('{"span": "1,234", "weight": 1}', "ambiguous"),
        ('{"span": 1, "weight": 1, "span": 2}', "'span' occurs twice"),
        (f'{{"samples": [], "samples": [{ONE}]}}', "'samples' occurs twice"),
        (f'[{ONE}, {{"span [mm]": 1, "weight": 1}}]', "Use one unit"),
        ('[{"Span": 1, "weight": 1}, {"Span": 1, "SPAN": 2, "weight": 1}]', "both match"),
        (f'{{"samples": [{ONE}], "model": "bees"}}', "has 'model' too"),
        ('{"span": 1, "weight": 1, "version": 2}', "is an option"),
        (f"[{ONE}, [1, 2]]", "Sample 2 is not an object"),
        ('{"samples": {"span": 1}}', "no list of samples"),
        ("[]", "no list of samples"),
        ("7", "no list of samples"),
        ("", "empty"),
        ('{"span": 1}', "no column 'weight'"),
        ("[" * 5000 + "]" * 5000, "WINGSPAN_MAX_JSON_DEPTH"),
        ('{"span": 1, "weight": 1, "x": ' + "[" * 32 + "]" * 32 + "}", "WINGSPAN_MAX_JSON_DEPTH"),
        ('{"span": 1, "weight": 1, "x": ' + '{"x":' * 32 + "1" + "}" * 33, "WINGSPAN_MAX_JSON_DEPTH"),
    ],
    ids=lambda value: value[:40],
)
def test_refusals(ask, body, message):
    with pytest.raises(InvalidInput, match=message):
        ask(body, ".json")


@pytest.mark.parametrize("label", [True, ["Bee"], {"name": "Bee"}])
def test_a_label_is_text_or_a_number(train, label):
    body = json.dumps([{"span": 1, "weight": 2, "label": value} for value in ("Ant", label)])
    with pytest.raises(InvalidInput, match="Row 2, column 'label'"):
        train(body, ".json")


def test_the_row_limit_holds(ask):
    with pytest.raises(TooLarge, match="WINGSPAN_MAX_ROWS"):
        ask(f"[{ONE}, {ONE}]", ".json", max_rows=1)


def test_predicting_from_json_does_not_import_polars():
    program = """
import sys
from wingspan.schemas.limits import Limits
from wingspan.tables import ColumnSpec, Upload, read_queries
from wingspan.schemas.options import FileOptions
from wingspan.schemas.version import Feature
for body in (b'{"x": 1}', b'[{"x": "1,5"}, {"X": null}]'):
    upload = Upload(body, "application/json", FileOptions())
    read_queries(upload, ColumnSpec([Feature("x", None)], ranges=[(0, 9)]), Limits())
assert "polars" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2], check=True)


@pytest.mark.parametrize("first", ['"weight" :0.42', '"weight"\n:0.42, "at": "1:2"'])
def test_a_repeated_key_is_refused_however_it_is_spaced(ask, first):
    with pytest.raises(InvalidInput, match="'weight' occurs twice"):
        ask(f'{{"span": 1, {first}, "weight": 9}}', ".json")


def test_labels_past_64_bits_stay_apart(train):
    labels = [2**64 + 1, 2**64 + 2, -(2**63) - 1]
    body = json.dumps([{"span": 1, "weight": 2, "label": label} for label in labels])
    assert train(body, ".json").classes == sorted(map(str, labels))
