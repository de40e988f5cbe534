"""Labels from a second table. All tables are synthetic."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest

import wingspan
from tests.bees import FEATURES, bees
from tests.server import WINGSPAN, clean_environment
from tests.tps import outlines, record, tps_file
from wingspan.data import to_payload
from wingspan.errors import InvalidInput
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import TrainOptions, parse_options
from wingspan.tables import ColumnSpec, open_upload, read_collection

WINGS, NAMES = outlines(4)
TAGS = [f"w{row}.{row % 2}" for row in range(len(WINGS))]
ROWS = range(len(WINGS))


@pytest.fixture
def join(tmp_path):
    """Gives the label of each record, None if it was left out, and the collection."""

    def read(labels, first=None, options=None, **fields):
        records = [dict(zip(fields, cells, strict=True)) for cells in zip(*fields.values(), strict=True)]
        first = tps_file(tmp_path / "wings.tps", WINGS, records) if first is None else first
        options = parse_options(TrainOptions, options or {})
        upload = open_upload(*to_payload(first, labels), options)
        found = read_collection(upload, ColumnSpec.from_options(options, Limits()), Limits())
        by_number = {number: found.labels.text_at(at) for at, number in enumerate(found.row_numbers.tolist())}
        return [by_number.get(row + 1) for row in ROWS], found

    return read


def shuffled(**columns):
    return pd.DataFrame({"species": NAMES} | columns).sample(frac=1, random_state=0)


@pytest.mark.parametrize("own", ["{}", "C:\\My wings\\{}.JPG", "/data/{}.tiff"])
@pytest.mark.parametrize("other", ["{}", "photos/{}.png", " {} "])
@pytest.mark.parametrize("field", ["ID", "IMAGE"])
def test_a_name_matches_apart_from_a_folder_and_an_ending(join, field, own, other):
    labels = shuffled(
        code=[other.format(tag.upper()) for tag in TAGS], rank=ROWS[::-1] if field == "ID" else 1
    )
    names, found = join(labels, **{"ID": [0, 1, 2] * 4} | {field: [own.format(tag) for tag in TAGS]})
    assert names == NAMES and f"matching '{field}' with 'code', which found 12 of 12" in found.notes[0]


def test_numbers_match_without_their_zeros(join):
    assert join(shuffled(wing=ROWS), ID=[f"{row:03}" for row in ROWS])[0] == NAMES


@pytest.mark.parametrize("numbers", [list(ROWS), [40_100 + row % 6 for row in ROWS]])
def test_either_table_may_have_numbers_that_the_other_lacks(join, numbers):
    labels = shuffled(specimen=numbers).drop_duplicates().replace(numbers[4], 77)
    names, _ = join(labels, ID=numbers)
    assert names == [None if number == numbers[4] else NAMES[row] for row, number in enumerate(numbers)]


def test_records_with_no_label_are_left_out_and_named(join):
    labels = pd.concat(
        [shuffled(code=TAGS).drop([2, 5]), pd.DataFrame({"species": ["Other"], "code": ["x"]})]
    )
    names, found = join(labels, IMAGE=[f"d/{tag}.jpg" for tag in TAGS])
    assert names == [None if row in (2, 5) else NAMES[row] for row in ROWS]
    assert any("row 3 ('w2.0.jpg'), row 6 ('w5.1.jpg')" in note for note in found.notes)


def test_two_wings_may_share_a_specimen_and_a_row_may_be_listed_twice(join):
    labels = shuffled(bee=[f"bee{row % 6}" for row in ROWS]).sort_index().head(7)
    assert join(labels, ID=[f"bee{row % 6}" for row in ROWS])[0] == NAMES


@pytest.mark.parametrize(
    ("labels", "fields"),
    [
        (shuffled(code=[f"other{row}" for row in ROWS]), {"ID": TAGS}),
        (shuffled(), {"ID": ROWS}),
        (shuffled(code=TAGS), {"COMMENT": TAGS}),
        (shuffled(ID=[row + 1 for row in ROWS]), {"ID": ROWS}),
        (shuffled(ID=ROWS), {"ID": [row % 6 for row in ROWS]}),
        (shuffled(**{"Unnamed: 0": ROWS}), {"ID": ROWS}),
        (shuffled(site=["a", "b"] * 6), {"ID": ["a", "b"] * 6}),
        (shuffled(image=TAGS), {"IMAGE": [f"{row}/{TAGS[row % 6]}" for row in ROWS]}),
    ],
    ids=[
        "other names",
        "no key",
        "no id",
        "off by one",
        "ids restart",
        "an index",
        "many to many",
        "folders",
    ],
)
def test_it_never_falls_back_on_the_order_of_rows(join, labels, fields):
    with pytest.raises(InvalidInput, match="order of rows is never used") as caught:
        join(labels, **fields)
    assert caught.value.code == "unmatched_labels"


def test_two_matches_must_agree(join):
    assert join(shuffled(number=ROWS, image=TAGS), ID=ROWS, IMAGE=TAGS)[0] == NAMES
    with pytest.raises(InvalidInput, match="disagree: 'ID' with 'number', or 'IMAGE' with 'image'"):
        join(shuffled(number=ROWS[::-1], image=TAGS), ID=ROWS, IMAGE=TAGS)
    assert join(shuffled(mother=[None] * 11 + TAGS[:1], image=TAGS), IMAGE=TAGS)[0] == NAMES


def test_two_rows_for_one_specimen_must_agree(join):
    labels = pd.DataFrame({"species": [*NAMES, "Other"], "code": [*TAGS, TAGS[0]]})
    with pytest.raises(InvalidInput, match=r"'w0.0' matches rows 1 and 13 .*'Apis cerana' and 'Other'"):
        join(labels, ID=TAGS)


def test_the_second_table_gives_every_kind_of_column(join, workbook, tmp_path):
    rows = [
        [tag, *NAMES[row].split(), "FM"[row % 2], f"bee {row}", row + 0.125] for row, tag in enumerate(TAGS)
    ]
    header = ["photo", "genus", "species", "sex", "ID", "mass (mg)"]
    (tmp_path / "labels.xlsx").write_bytes(workbook(Old=[header], New=[["Survey"], [], header, *rows[::-1]]))
    options = {"label": ["genus", "species"], "categories": "sex", "id": "ID", "features": ["x1:y6", "mass"]}
    names, found = join(tmp_path / "labels.xlsx", options=options | {"sheet": "New"}, ID=[0] * 12, IMAGE=TAGS)
    assert names == NAMES and str(found.spec.features[-1]) == "mass [mg]"
    assert found.values[:, 12].tolist() == [row + 0.125 for row in ROWS]
    assert (found.texts["sex"].text_at(1), found.texts["ID"].text_at(1)) == ("M", "bee 1")


def test_any_table_may_have_its_labels_apart(join, tmp_path):
    first = pd.DataFrame({"tag": TAGS, "wing_span": np.arange(12.0) + 1, "weight": 2})
    assert (
        join(shuffled(Tag=TAGS), first)[0] == join(shuffled(Tag=TAGS), first.to_dict("records"))[0] == NAMES
    )
    (tmp_path / "labels.csv").write_text('tag,species\nw0.0,"Apis\n')
    with pytest.raises(InvalidInput, match=r"^In the labels: The quote"):
        join(tmp_path / "labels.csv", first)


def test_the_form_the_command_line_and_python_agree(server, model, tmp_path):
    def files(name, seed):
        wings, names = outlines(seed=seed)
        tags = [f"{name}{row}" for row in range(len(wings))]
        labels = pd.DataFrame({"code": tags, "species": names, "sex": list("FM") * 15})[::-1]
        labels.to_csv(tmp_path / f"{name}.csv", index=False, sep=";")
        return tps_file(
            tmp_path / f"{name}.TPS", wings, [{"IMAGE": tag} for tag in tags]
        ), tmp_path / f"{name}.csv"

    def command(*arguments, **given):
        words = [*WINGSPAN, *arguments, "--url", server.url, "--model", model, "--json"]
        return json.loads(
            subprocess.run(words, capture_output=True, check=True, env=clean_environment(), **given).stdout
        )

    (wings, labels), (fresh, fresh_labels) = files("a", 0), files("b", 1)
    local = wingspan.train(wings, labels=labels, categories="sex")
    form = {"labels": ("a.csv", labels.read_bytes()), "file": ("a.TPS", wings.read_bytes())}
    posted = server.http.post("/train", params={"model": model, "categories": "sex"}, files=form).json()
    piped = command("train", "-", "--labels", labels, "-c", "sex", input=wings.read_bytes())
    assert posted["theta"] == piped["theta"] == local.version.theta
    assert command("evaluate", fresh, "--labels", fresh_labels)["versions"][0]["accuracy"] == 1
    named = [each["label"] for each in command("predict", fresh, "--labels", fresh_labels)["predictions"]]
    assert named == local.predict(fresh, labels=fresh_labels).label.tolist() == outlines()[1]
    assert (
        local.evaluate(fresh, labels=fresh_labels).rows == local.count(fresh, labels=fresh_labels).rows == 30
    )
    with wingspan.Client(server.url) as client:
        assert client.columns(wings, labels=labels).columns[-1].name == "sex"
        assert client.evaluate(fresh, labels=fresh_labels, model=model).rows == 30
        assert client.train(fresh, labels=fresh_labels, model=model, add_to="live").data.rows == 60


def test_a_form_has_no_other_fields(server):
    body = ("a.tps", record(WINGS[0], ID="a").encode())
    for fields in (["file", "file"], ["file", "label"], ["file", "labels", "labels"], ["labels"]):
        reply = server.http.post("/columns", files=[(name, body) for name in fields])
        assert (reply.status_code, reply.json()["code"]) == (422, "bad_form")


def test_a_field_of_labels_that_was_left_empty_is_no_table(server):
    file = {"file": ("a.tps", record(WINGS[0], ID="a").encode())}
    assert server.http.post("/columns", files=file, data={"labels": ""}).json()["rows"] == 1
    reply = server.http.post("/columns", files=file | {"labels": ("labels.csv", b"")})
    assert "In the labels: The table is empty" in reply.json()["detail"]


def test_the_year_of_an_id_is_no_folder():
    table = bees(40).assign(id=[f"2024/{at:03}" for at in range(40)])
    labels = table[["id", "species"]].replace({"id": {f"2024/{at:03}": f"2023/{at:03}" for at in range(10)}})
    version = wingspan.train(table.drop(columns="species"), labels=labels, features=FEATURES, folds=0).version
    assert (version.data.rows, version.data.skipped) == (30, 10)
    assert any("'2024/000'" in note for note in version.notes)


def test_other_labels_are_other_data():
    table = bees(40, first_id=1001)
    versions = [
        wingspan.train(
            table[[*FEATURES, "id"]], labels=table[["id", name]], label=name, features=FEATURES
        ).version
        for name in ("species", "sex")
    ]
    assert versions[0].data.sha256 != versions[1].data.sha256
