"""Every way to send a table gives the same numbers, under the same limits."""

import csv
import gzip
import io
import json
import zlib

import pandas as pd
import pytest

from tests.samples import BUTTERFLY, as_csv, refusal, samples, tagged

ROWS = pd.DataFrame(samples(12)).round(3)
CSV = ROWS.to_csv(index=False).encode()
JSON = {"Content-Type": "application/json"}


def typed(content, content_type="application/json", **headers):
    return {"content": content, "headers": {"Content-Type": content_type} | headers}


def packed(content, encoding="gzip"):
    return typed(content, "text/csv", **{"Content-Encoding": encoding})


BODIES = {
    "columns": typed(json.dumps(ROWS.to_dict("list"))),
    "pandas' default": typed(ROWS.set_axis(range(36, 0, -1)).to_json()),
    "split": typed(ROWS.to_json(orient="split")),
    "split with no index": typed(ROWS.to_json(orient="split", index=False)),
    "lines": typed(
        ROWS.to_json(orient="records", lines=True).replace("\n", " \r\n\n"), "application/x-ndjson"
    ),
    "a form, by name": {"files": {"file": ("Käfer.CSV", CSV, "application/vnd.ms-excel")}},
    "a form, by type": {"files": {"file": ("blob", ROWS.to_parquet(), "application/vnd.apache.parquet")}},
    "a form, with a charset": {
        "files": {"file": ("a", CSV.decode().encode("utf-16-be"), "text/csv; charset=utf-16be")}
    },
    "gzip": packed(gzip.compress(CSV)),
    "gzip in two members": packed(gzip.compress(CSV[:99]) + gzip.compress(CSV[99:])),
    "deflate": packed(zlib.compress(CSV), "deflate"),
    "deflate with no wrapper": packed(zlib.compress(CSV, wbits=-15), "deflate"),
    "the same, stored": packed(zlib.compress(CSV, level=0, wbits=-15), "deflate"),
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_it_gives_what_the_csv_gives(server, model, body):
    def post(path, **options):
        return server.http.post(path, params=options, **body).raise_for_status().json()

    assert post("/train", model=model, folds=0)["theta"] == server.train(CSV, model=model, folds=0)["theta"]
    expected = [each["scores"] for each in server.predict(CSV)["predictions"]]
    assert [each["scores"] for each in post("/predict")["predictions"]] == expected
    assert post("/columns")["rows"] == post("/evaluate")["rows"] == 36


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (typed("[[5.1, 0.42]]"), 422, "split"),
        (typed('{"wing_span": [1, 2], "weight": [1]}'), 422, "'weight' has 1"),
        (typed('{"wing_span": [], "weight": []}'), 422, "no list of samples"),
        (typed('{"wing_span": {"0": 1, "0": 2}, "weight": {"0": 1}}'), 422, "twice"),
        (typed('{"columns": ["weight", "weight"], "data": [[1, 2]]}'), 422, "twice"),
        (typed('{"columns": ["wing_span", "weight"], "data": [[1, 2], [3]]}'), 422, "Row 2"),
        (typed('{"weight": 1}\n\n{"weight": }', "application/x-ndjson"), 422, "line 3"),
        (typed(CSV, "multipart/form-data"), 422, "boundary"),
        (
            typed(
                b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n' + CSV,
                "multipart/form-data; boundary=b",
            ),
            422,
            "whole",
        ),
        ({"files": {"table": ("a.csv", CSV)}}, 422, "field 'file'"),
        ({"files": {"file": ("a.csv", CSV)}, "data": {"model": "other"}}, 422, "query string"),
        ({"files": {"file": ("a.pdf", CSV)}}, 415, "a.pdf"),
        (packed(gzip.compress(CSV)[:-9]), 400, "cut short"),
        (packed(CSV), 400, "Content-Encoding"),
        (packed(zlib.compress(CSV, wbits=-15)[:-9], "deflate"), 400, "cut short"),
        (packed(zlib.compress(CSV, wbits=-15)), 400, "Content-Encoding"),
        (packed(CSV, "br"), 415, "gzip"),
    ],
)
def test_a_bad_one_is_refused_with_its_cause(server, body, status, cause):
    assert cause in refusal(server.http.post("/predict", **body), status)


def test_a_large_packed_body_is_read_whole(server):
    reply = server.http.post("/columns", **packed(gzip.compress(b"a,b\n" + b"1,2\n" * 600_000)))
    assert reply.json()["rows"] == 600_000


@pytest.mark.parametrize("rows", [65_536, 65_540, 65_560])
def test_bare_deflate_that_ends_just_past_a_piece_is_read_whole(server, rows):
    body = zlib.compress(b"a,b\n" + b"1,2\n" * rows, wbits=-15)
    assert server.http.post("/columns", **packed(body, "deflate")).json()["rows"] == rows


def test_only_a_refused_coding_lists_the_others(server):
    assert server.http.post("/predict", **packed(CSV, "br")).headers["accept-encoding"] == "gzip, deflate"
    other = server.http.post("/predict", **typed(CSV, "application/pdf"))
    assert other.status_code == 415 and "accept-encoding" not in other.headers


def test_a_key_is_the_same_in_quotes_or_bare(server, model):
    def send(key):
        return server.post("/train", CSV, {"Idempotency-Key": key}, model=model, folds=0, promote=True)

    keys = f'{model}"a', rf'"{model}\"a"', rf'"{model}\"a";try=2', f'"{model}"'
    assert [send(key).json()["version"] for key in keys] == [1, 1, 1, 2]
    assert "empty" in refusal(send('""'), 422)


def test_a_form_that_is_sent_again_under_its_key_is_the_same_request(server, model):
    request = {"files": {"file": ("a.csv", CSV)}, "headers": {"Idempotency-Key": model}}
    assert [server.http.post(f"/train?model={model}", **request).json()["version"] for _ in "ab"] == [1, 1]


def test_ids_come_back_as_typed(server, model):
    ids = ["007", 12, 2**70, None, 'a",\n  b']
    rows = [BUTTERFLY | {"Tag": each} for each in ids] + [{"wing_span": None, "weight": None, "Tag": "x"}]
    expected = ["007", 12, str(2**70), None, ids[-1], "x"]
    assert [each["id"] for each in server.predict(rows, id="tag")["predictions"]] == expected
    assert "no column 'tag'" in refusal(server.post("/predict", BUTTERFLY, id="tag"), 422)

    server.train(tagged(samples()), model=model, id="tag", folds=0)
    assert server.predict(rows[:1], model=model)["predictions"][0]["id"] == "007"
    assert server.predict(as_csv(rows[:2]), model=model)["predictions"][1].items() >= {
        ("row", 3),
        ("id", "12"),
    }
    assert "id" not in server.predict(BUTTERFLY, model=model)["predictions"][0]


@pytest.mark.parametrize("top", [1, 2, 9])
def test_top_keeps_the_best_classes_in_order(server, top):
    rows = [*samples(3), {"wing_span": 1, "weight": None, "label": ""}]
    table = server.post("/predict", as_csv(rows).replace("None", ""), {"Accept": "text/csv"}, top=top)
    lines = csv.DictReader(io.StringIO(table.content.decode("utf-8-sig")))
    for whole, cut, line in zip(
        server.predict(rows)["predictions"], server.predict(rows, top=top)["predictions"], lines, strict=True
    ):
        best = sorted(whole["scores"], key=whole["scores"].get, reverse=True)[:top]
        assert cut == whole | {
            field: {name: whole[field][name] for name in best} for field in ("scores", "probabilities")
        }
        assert list(cut["scores"]) == list(cut["probabilities"]) == best
        assert [line[name] for name in line if name.startswith("class ")] == best
        assert float(line[f"score {len(best)}"]) == whole["scores"][best[-1]]
