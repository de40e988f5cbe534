import csv
import io
import json
from contextlib import closing

import numpy as np
import pytest

from app.api.requests import prefers
from app.service.registry import Registry
from app.store import open_store
from tests.problems import allometric
from tests.samples import BUTTERFLY, as_csv, refusal, samples, scores_of
from tests.server import Server
from wingspan.svm import Classifier

AS_CSV = {"Accept": "text/csv"}


def test_one_reply_shape_for_every_body(server):
    bodies = (
        BUTTERFLY,
        [BUTTERFLY],
        {"samples": [BUTTERFLY]},
        as_csv([BUTTERFLY]),
        "weight,wing_span\n-1.2,-1",
    )
    first, *others = (server.predict(body) for body in bodies)
    assert [reply["predictions"][0].pop("row", None) for reply in others] == [None, None, 2, 2]
    assert others == [first] * 4
    (prediction,) = first["predictions"]
    assert prediction["label"] == "Butterfly" == max(prediction["scores"], key=prediction["scores"].get)
    assert sum(prediction["probabilities"].values()) == pytest.approx(1)
    assert prediction["probabilities"]["Butterfly"] > 0.9
    assert prediction["unfamiliar"] is False


def test_a_far_specimen_is_unfamiliar(server):
    assert server.predict({"wing_span": 500, "weight": 1})["predictions"][0]["unfamiliar"] is True


def test_a_large_request_gives_what_small_ones_do_and_stays_aligned(server):
    rows = samples(25_000)
    empty = [0, 33_332, 33_333, 74_999]
    for row in empty:
        rows[row]["weight"] = rows[row]["wing_span"] = None
    rows[33_334]["weight"] = None
    predictions = server.predict(rows)["predictions"]
    assert [row for row, answer in enumerate(predictions) if answer["label"] is None] == empty
    assert "no measurement" in predictions[33_333]["error"] and predictions[33_334]["filled"] == ["weight"]
    for row in (1, 33_331, 33_334, 74_998):
        assert [predictions[row]] == server.predict(rows[row])["predictions"]


def test_labels_are_text_in_the_reply(server, model):
    names = {"Beetle": '100%b "%s"', "Butterfly": "a,b\\", "Grasshopper": "蝗虫 {}"}
    server.train([row | {"label": names[row["label"]]} for row in samples()], model=model)
    (prediction,) = server.predict(BUTTERFLY, model=model)["predictions"]
    assert prediction["label"] == "a,b\\"
    assert list(prediction["scores"]) == list(prediction["probabilities"]) == sorted(names.values())


@pytest.mark.parametrize("folds", [0, 2])
def test_the_reply_holds_what_the_model_gives_at_any_size(server, model, folds):
    names = {"Beetle": "label", "Butterfly": '},{"label":', "Grasshopper": "%b,{"}
    server.train([row | {"label": names[row["label"]]} for row in samples()], model=model, folds=folds)
    with closing(open_store(str(server.store))) as store:
        fitted, classes = Classifier.load(Registry(store).read(model, 1)), sorted(names.values())
    for count in (1, 2, 20, 21, 1000, 33_334):
        values = np.random.default_rng(count).normal(0, 5, (count, 2))
        labels, scores, probabilities, unfamiliar, lengths, typicality, _ = fitted.predict(values)
        ranked = np.array(classes)[np.argsort(-scores)].tolist()
        expected = [
            {
                "label": classes[labels[row]],
                "scores": dict(zip(classes, scores[row], strict=True)),
                "probabilities": dict(zip(classes, probabilities[row], strict=True)) if folds else None,
                "unfamiliar": unfamiliar[row],
                "shortlist": ranked[row][: lengths[row]] if folds else None,
                "typicality": typicality[row],
            }
            for row in range(count)
        ]
        rows = [{"wing_span": wing_span, "weight": weight} for wing_span, weight in values.tolist()]
        assert server.predict(rows, model=model)["predictions"] == expected
    assert 0.1 < unfamiliar.mean() < 0.9


def test_no_folds_means_no_probabilities(server, model):
    assert server.train(samples(), model=model, folds=0)["evaluation"] is None
    assert server.predict(BUTTERFLY, model=model)["predictions"][0]["probabilities"] is None


def test_a_model_trained_on_whole_numbers_keeps_fractions(server, model):
    rows = [row | {"wing_span": round(row["wing_span"]), "weight": round(row["weight"])} for row in samples()]
    theta = server.train(rows, model=model, basis="linear")["theta"]
    scores = scores_of(server.predict({"wing_span": 2.5, "weight": 1}, model=model))
    np.testing.assert_allclose(scores, [np.array([2.5, 1, 1]) @ theta])


@pytest.mark.parametrize("count", [1, 7, 10_000])
def test_a_tie_goes_to_the_first_class_on_every_route(tied, count):
    predictions = tied.predict([BUTTERFLY] * count)["predictions"]
    assert {prediction["label"] for prediction in predictions} == {"Butterfly"}
    assert predictions[0]["scores"]["Butterfly"] == predictions[0]["scores"]["Grasshopper"]
    table = tied.post("/predict", [BUTTERFLY] * count, AS_CSV).content.decode("utf-8-sig")
    assert {row["label"] for row in csv.DictReader(io.StringIO(table))} == {"Butterfly"}
    tensor = {"name": "x", "shape": [count, 2], "datatype": "FP64", "data": [-1, -1.2] * count}
    outputs = tied.post("/v2/models/insects/infer", {"inputs": [tensor]}).json()["outputs"]
    assert set(outputs[0]["data"]) == {"Butterfly"}


@pytest.fixture(scope="module")
def tied(server, tmp_path_factory):
    """A server whose Grasshopper has Butterfly's column of theta."""
    folder = tmp_path_factory.mktemp("tied")
    with closing(open_store(str(server.store))) as source, closing(open_store(str(folder))) as store:
        document = source.read("insects", 1)
        document["theta"] = [[beetle, butterfly, butterfly] for beetle, butterfly, _ in document["theta"]]
        store.add("insects", document, promote=True, summary={})
    with Server(folder) as running:
        yield running


def test_a_score_that_overflows_is_refused(server, model):
    server.train(samples(), model=model, basis="quadratic")
    response = server.post("/predict", [BUTTERFLY, {"wing_span": 1e200, "weight": 1}], model=model)
    assert "Row 2" in refusal(response, 422)


@pytest.mark.parametrize(
    "body", [BUTTERFLY | {"version": 1}, BUTTERFLY | {"model": "x"}, {"samples": [BUTTERFLY], "model": "x"}]
)
def test_options_in_the_body_are_refused(server, body):
    assert "query" in refusal(server.post("/predict", body), 422)


def test_no_model_says_how_to_train_one(server, model):
    assert "/train" in refusal(server.post("/predict", BUTTERFLY, model=model), 404)
    assert "/train" in refusal(server.http.get("/loss", params={"model": model}), 404)


def test_units_are_converted_to_the_models(server, model):
    server.train(samples(), model=model, features=["wing_span [cm]", "weight [g]"])
    converted = server.predict("Wing span (mm),WEIGHT [mg]\n-10,-1200\n", model=model)
    np.testing.assert_allclose(scores_of(converted), scores_of(server.predict(BUTTERFLY, model=model)))


def test_csv_gives_the_callers_rows_back_with_answers(server):
    body = "id,wing_span,weight\n=1+1,-1,-1.2\nb,,\nc,2,2\n"
    response = server.post("/predict", body, AS_CSV)
    first, second, third = csv.DictReader(io.StringIO(response.content.decode("utf-8-sig")))
    expected = server.predict(body)["predictions"][0]
    assert (response.headers["content-type"], response.headers["wingspan-version"]) == (
        "text/csv; charset=utf-8",
        "1",
    )
    assert [row["label"] for row in (first, second, third)] == ["Butterfly", "", "Beetle"]
    assert not first["id"].startswith("=") and first["weight"] == "-1.2"
    assert float(first["probability"]) == expected["probabilities"]["Butterfly"]
    assert float(first["score Beetle"]) == expected["scores"]["Beetle"]
    assert first["unfamiliar"].lower() == "false"
    assert "no measurement" in second["error"] and second["score Beetle"] == second["probability"] == ""


@pytest.mark.parametrize(
    ("accept", "wanted"),
    [
        ("text/csv", True),
        ("Text/CSV; charset=utf-8, */*;q=0.1", True),
        ("application/json;q=0.5, text/csv;q=0.75", True),
        ("text/csv, application/json", True),
        ("application/json, text/csv", False),
        ("text/csv;q=0.9, application/json", False),
        ("text/csv;q=0.0", False),
        ("*/*", False),
        ("text/csv;q=0.5, */*", False),
        ("*/*, text/csv", True),
        ("application/json;q=0, */*", True),
        ("", False),
    ],
)
def test_accept_headers(accept, wanted):
    assert prefers(accept, "text/csv") is wanted


def test_each_answer_to_a_file_has_its_row_and_csv_keeps_empty_rows(server):
    body = "Title\nwing_span,weight,note\n-1,-1.2,a\n,,\n2,2,b\n,,c\n"
    assert [answer["row"] for answer in server.predict(body)["predictions"]] == [3, 5, 6]
    rows = csv.DictReader(io.StringIO(server.post("/predict", body, AS_CSV).content.decode("utf-8-sig")))
    assert [(row["note"], row["label"]) for row in rows] == [
        ("a", "Butterfly"),
        ("", ""),
        ("b", "Beetle"),
        ("c", ""),
    ]


@pytest.mark.parametrize(
    "body", [[BUTTERFLY, {"wing_span": -999, "weight": -999}], "wing_span,weight\n1,1\n-999,-999"]
)
def test_a_placeholder_is_missing_and_the_reply_says_how_to_undo_that(server, body):
    reply = server.predict(body)
    assert reply["predictions"][1]["label"] is None and "literal_numbers=true" in reply["notes"][0]
    assert json.loads(server.post("/predict", body, AS_CSV).headers["wingspan-notes"]) == reply["notes"]
    literal = server.predict(body, literal_numbers=True)
    assert literal["predictions"][1]["unfamiliar"] and "notes" not in literal


def test_columns_describes_a_file(server):
    reply = server.post("/columns", "Field notes\n\nSpecies,Wing (mm)\nA,1.5\nB,2\nA,3\n").json()
    described = [(column["name"], column["numeric"], column["distinct"]) for column in reply["columns"]]
    assert (reply["rows"], described) == (3, [("Species", False, 2), ("Wing (mm)", True, 3)])


@pytest.mark.parametrize("top", [None, 3, 25])
def test_a_table_of_several_blocks_is_answered_as_its_rows_are_alone(server, top):
    values, labels = allometric(30, 9000)
    classes = [f'{number}%b, "]%s[' for number in range(30)]
    rows = [{"wing_span": a, "weight": b} for a, b in values.tolist()]
    labelled = [row | {"label": classes[label]} for row, label in zip(rows, labels, strict=True)]
    options = {"model": f"blocks-{top}".lower()}
    server.train(labelled[::15], basis="log", regularization=0.01, **options)
    options |= {"top": top} if top else {}
    rows[8500]["weight"] = rows[8600]["weight"] = rows[8600]["wing_span"] = None
    answers = server.predict(rows, **options)["predictions"]
    reply = server.post("/predict", rows, {"Accept": "text/csv"}, **options)
    sheet = list(csv.DictReader(reply.content.decode("utf-8-sig").splitlines()))
    assert len(answers) == len(sheet) == 9000
    assert answers[8600]["error"] == sheet[8600]["error"] and not sheet[8600]["label"]
    assert answers[8500]["filled"] == [sheet[8500]["filled"]] == ["weight"]
    for at in (0, 333, 7811, 7812, 8500, 8999):
        (whole,) = server.predict([rows[at]], model=options["model"])["predictions"]
        kept = (
            sorted(whole["scores"], key=whole["scores"].get, reverse=True)[:top] if top else whole["scores"]
        )
        cut = {field: {name: whole[field][name] for name in kept} for field in ("scores", "probabilities")}
        assert answers[at] == whole | cut and list(answers[at]["scores"]) == list(kept)
        assert sheet[at]["label"] == whole["label"]
        assert float(sheet[at]["probability"]) == max(whole["probabilities"].values())
