import numpy as np

from tests.samples import partly_mislabelled, refusal, samples
from tests.server import Server
from wingspan.operations.demo import EXAMPLE, demo_csv


def test_a_table_that_lacks_a_class_is_refused_unless_the_caller_decides(server, model):
    server.train(samples(), model=model)
    fewer = [row | {"label": row["label"].upper()} for row in samples() if row["label"] != "Beetle"]
    detail = refusal(server.post("/train", fewer, model=model), 409)
    assert all(part in detail for part in ("1 of", "'Beetle'", "add_to=live", "model=", "promote=true"))
    assert server.train(fewer, model=model, promote=True)["version"] == 2


def test_a_clearly_worse_version_is_stored_and_held_back(server, model):
    first = server.train(samples(60), model=model)
    worse = server.train(partly_mislabelled(samples(60, seed=1)), model=model)
    assert not worse["live"]
    assert all(f"{each['evaluation']['accuracy']:.1%}" in worse["held_back"] for each in (first, worse))
    listed = server.http.get(f"/models/{model}/versions").json()["versions"]
    assert [(each["live"], each["held_back"]) for each in listed] == [
        (False, worse["held_back"]),
        (True, None),
    ]
    assert server.http.get(f"/models/{model}/versions/2").json() == worse
    assert server.train(partly_mislabelled(samples(60, seed=1)), model=model, promote=True)["live"]


def test_new_classes_that_are_hard_to_name_hold_nothing_back(server, model):
    first = server.train(samples(60), model=model)
    values = np.random.default_rng(0).normal(30, 1, (300, 2))
    hard = [{"wing_span": a, "weight": b, "label": f"new {at % 4}"} for at, (a, b) in enumerate(values)]
    second = server.train(hard, model=model, add_to="live")
    assert second["evaluation"]["interval"][1] < first["evaluation"]["interval"][0] and second["live"]


def test_columns_that_are_not_named_are_the_live_versions(server, model):
    rows = [
        {"a": row["wing_span"], "b": row["weight"], "kind": row["label"], "species": 1} for row in samples()
    ]
    server.train(rows, model=model, features=["b", "a"], label="kind")
    second = server.train(rows, model=model)
    assert (second["label"], second["terms"][:2], second["live"]) == ("kind", ["b", "a"], True)
    assert "Taken from the live version" in " ".join(second["notes"])


def test_the_example_of_the_docs_page_displaces_nothing(tmp_path):
    with Server(tmp_path, demo=True) as server:
        example = server.train(EXAMPLE)
        assert example["synthetic"] and not example["live"]
        assert server.train(demo_csv())["live"]


def test_a_literal_class_is_not_stood_in_for_by_its_like(server, model):
    genotypes = {"Beetle": "BB", "Butterfly": "Bb", "Grasshopper": "bb"}
    rows = [row | {"label": genotypes[row["label"]]} for row in samples()]
    server.train(rows, model=model, literal_labels=True, folds=0)
    fewer = [row for row in rows if row["label"] != "bb"]
    assert "'bb'" in refusal(server.post("/train", fewer, model=model, literal_labels=True), 409)
