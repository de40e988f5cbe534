"""A model that travels: export, import, `save` and `load`."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest

import wingspan
from tests.library.answers import assert_same_answers
from tests.samples import BUTTERFLY, refusal, samples
from tests.server import WINGSPAN, Server, clean_environment
from wingspan.operations import model_file
from wingspan.schemas.limits import Limits
from wingspan.svm.preprocessing.bases import BASES

FIXTURES = Path(__file__).parents[1] / "fixtures"
AS_JSON = {"Content-Type": "application/json"}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture
def exported(server):
    return server.http.get("/models/insects/versions/1/export").content


def resigned(exported, change):
    """As someone who knows the format could write it."""
    document = json.loads(exported)
    change(document["content"])
    return json.dumps(document | {"sha256": model_file._checksum(document["content"])}).encode()


@pytest.mark.parametrize("given", [*({"basis": name} for name in BASES), {"folds": 0}, {"missing": "skip"}])
def test_a_copy_answers_exactly_as_the_original(client, model, frame, catch, columns, file, given):
    client.train(frame, model=model, regularization=0.01, **columns, **given)
    expected = client.predict(catch, model=model)
    assert expected.unfamiliar.any()
    client.export_version(file, model=model)
    assert_same_answers(wingspan.load(file).predict(catch), expected)

    wingspan.load(file).save(file)
    imported = client.import_version(file, model=f"{model}-copy", comment="from  the lab")
    assert (imported.version, imported.live, imported.comment) == (1, True, "from the lab")
    assert_same_answers(client.predict(catch, model=f"{model}-copy"), expected)
    assert client.decision_map(model=f"{model}-copy").specimens == []
    assert client.evaluate(frame, model=f"{model}-copy").rows >= 149


@pytest.mark.parametrize("store", ["format-1", "format-2"])
def test_so_does_a_copy_of_a_released_version(store, tmp_path, file):
    rows = json.loads((FIXTURES / f"{store}-answers.json").read_text())["samples"]
    rows += [rows[0] | {name: value for name in rows[0] if name.startswith("w")} for value in (-999, 500)]
    with Server(shutil.copytree(FIXTURES / store, tmp_path / "store")) as server:
        client = wingspan.Client(server.url)
        for number in (1, 2):
            client.export_version(file, version=number)
            assert_same_answers(wingspan.load(file).predict(rows), client.predict(rows, version=number))


def test_an_export_holds_no_ids_suspects_or_rows(client, model, frame, columns, file):
    frame.loc[1, "label"] = "Stout"
    client.train(frame, model=model, basis="log", **columns)
    version = client.train(frame[5:8].assign(a=7.0), model=model, add_to="live")
    assert version.suspects and "tag-5" in " ".join(version.notes)
    client.export_version(file, model=model)
    assert "tag-" not in file.read_text()

    numbers = set()
    json.loads(file.read_text(), parse_float=lambda text: numbers.add(float(text)))
    measured = frame[list("bcd")]
    assert numbers & set(measured.to_numpy().ravel()) <= {
        *measured.min(),
        *measured.max(),
        *measured.median(),
    }


def test_an_import_follows_the_rules_for_going_live(client, model, frame, columns, file):
    client.train(samples(100), model=model)
    wingspan.train(frame, **columns).save(file)
    with pytest.raises(wingspan.Conflict) as caught:
        client.import_version(file, model=model)
    assert caught.value.code == "other_columns"

    shuffled = zip(samples(100), samples(100, seed=1), strict=True)
    wingspan.train([row | {"label": other["label"]} for row, other in shuffled]).save(file)
    worse = client.import_version(file, model=model)
    assert (worse.version, worse.live) == (2, False) and "clearly worse" in worse.held_back
    assert client.import_version(file, model=model, promote=True).live
    with pytest.raises(wingspan.Conflict, match="model file"):
        client.train(samples(2), model=model, add_to="live")


def test_a_file_that_another_program_has_reformatted_still_loads(exported, file):
    def as_javascript_has_it(text):
        return int(float(text)) if float(text).is_integer() and abs(float(text)) < 1e15 else float(text)

    document = json.loads(exported, parse_float=as_javascript_has_it)
    file.write_text(json.dumps(document, indent=2, sort_keys=True), encoding="utf-8-sig", newline="\r\n")
    assert wingspan.load(file).predict(BUTTERFLY).label[0] == "Butterfly"


@pytest.mark.parametrize(
    ("spoil", "code", "cause"),
    [
        (lambda text: text[:-200], "bad_model_file", "cut short"),
        (lambda text: b"", "bad_model_file", "not a model file"),
        (lambda text: b"\x80\x04cos\nsystem\n.", "bad_model_file", "not a model file"),
        (lambda text: b"[" * 500 + b"]" * 500, "bad_model_file", "not a model file"),
        (lambda text: json.dumps(samples()).encode(), "bad_model_file", "not a model file"),
        (lambda text: text.replace(b"Beetle", b"Bottle"), "bad_model_file", "checksum"),
        (lambda text: text.replace(b'"wingspan_model":', b'"wingspan_model":9'), "newer_format", "Upgrade"),
        (lambda text: resigned(text, lambda model: model["transform"].update(new=1)), "newer_format", "new"),
        (lambda text: resigned(text, lambda model: model["theta"].pop()), "bad_model_file", "theta"),
        (lambda text: resigned(text, lambda model: model.update(temperature=0)), "bad_model_file", "fit"),
        (lambda text: resigned(text, lambda model: model["features"].pop()), "bad_model_file", "fit"),
        (
            lambda text: resigned(text, lambda model: model["classes"].__setitem__(0, "x" * 999)),
            "model_too_large",
            "LABEL",
        ),
    ],
)
def test_a_bad_file_is_refused_and_nothing_is_stored(server, model, exported, file, spoil, code, cause):
    file.write_bytes(spoil(exported))
    with pytest.raises(wingspan.InvalidInput, match=cause) as caught:
        wingspan.load(file)
    response = server.post(f"/models/{model}/versions", file.read_bytes(), AS_JSON)
    assert (refusal(response, 422), response.json()["code"]) == (str(caught.value), code)
    assert server.http.get(f"/models/{model}/versions").status_code == 404


def test_a_file_past_the_limit_is_refused(exported, file, tmp_path, monkeypatch):
    with Server(tmp_path / "store", max_model_bytes=1000) as small:
        assert "WINGSPAN_MAX_MODEL_BYTES" in refusal(small.post("/models/a/versions", exported, AS_JSON), 413)
    file.write_bytes(exported)
    monkeypatch.setenv("WINGSPAN_MAX_MODEL_BYTES", "1000")
    with pytest.raises(wingspan.TooLarge, match="WINGSPAN_MAX_MODEL_BYTES"):
        wingspan.load(file)


def test_whatever_is_changed_under_a_new_checksum_the_file_is_refused_or_answers(frame, catch, columns, file):
    def change_one_part(content):
        holder, key = content, chance.choice(["transform", "familiar", *content])
        while isinstance(holder[key], list | dict) and holder[key] and chance.random() < 0.7:
            holder = holder[key]
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if chance.random() < 0.4:
            del holder[key]
        else:
            holder[key] = chance.choice([None, 0, -1, 1e300, "", [], [[]], [1.5], [[1.5]], {}])

    wingspan.train(frame[:40], basis="landmarks", regularization=0.01, **columns).save(file)
    chance, original, refused = random.Random(0), file.read_bytes(), 0
    for _ in range(400):
        try:
            stored = model_file.import_version(resigned(original, change_one_part), Limits())
            assert len(wingspan.Model(stored, None, Limits()).predict(catch)) == len(catch)
        except wingspan.InvalidInput:
            refused += 1
    assert 200 < refused < 400


def test_a_save_that_fails_leaves_the_earlier_file(file, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    wingspan.train(samples()).save(file)
    before, other = file.read_bytes(), wingspan.train(samples(seed=1))
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"No space.*model\.json"):
        other.save(file)
    assert file.read_bytes() == before and list(file.parent.iterdir()) == [file]


def test_a_table_that_is_named_by_a_slip_is_not_overwritten(client, tmp_path):
    (table := tmp_path / "specimens.json").write_text(json.dumps(samples()))
    for write in (wingspan.train(table).save, client.export_version, client.specimens):
        with pytest.raises(FileExistsError):
            write(table)
    assert json.loads(table.read_text()) == samples()


def test_the_commands(server, model, frame, catch, columns, client, tmp_path):
    def run(*arguments, url=server.url, status=0):
        environment = clean_environment(WINGSPAN_URL=url)
        done = subprocess.run([*WINGSPAN, *arguments], capture_output=True, cwd=tmp_path, env=environment)
        assert done.returncode == status, done.stderr
        return done.stdout, done.stderr

    client.train(frame, model=model, **columns)
    catch.to_csv(tmp_path / "catch.csv", index=False)
    run("export", "--model", model, "-o", "model.json")
    assert b"exists" in run("export", "-o", "model.json", status=1)[1]
    for given in (["catch.csv"], ["catch.csv", "--json", "--top", "2"], ["a=7", "b=7", "c=9", "d=", "sex=F"]):
        offline = run("predict", *given, "--model-file", "model.json", url="no server")
        assert offline == run("predict", *given, "--model", model)
    assert (
        b"overwrite"
        in run("predict", "a=1", "--model-file", "model.json", "--json", "-o", "model.json", status=1)[1]
    )
    assert b"Leave out" in run("predict", "a=1", "--model-file", "model.json", "--version", "2", status=1)[1]
    assert f"Version 2 of {model} is live".encode() in run("import", "model.json", "--model", model)[0]
    assert run("--version")[0].decode() == f"wingspan {wingspan.__version__}\n"
