import numpy as np
import pandas as pd

from tests.bees import FEATURES, SPECIES, bees, scaled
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


def train_bees(server, model, table, **options):
    options = {"features": FEATURES, "basis": "log", "regularization": 0.001} | options
    return server.post("/train", table.to_csv(index=False), model=model, **options)


def test_a_spoiled_or_small_table_does_not_replace_a_season_and_leaves_nothing_behind(server, model):
    season = bees(300)
    train_bees(server, model, season).raise_for_status()
    scrambled = season.copy()
    scrambled.loc[:84, "species"] = np.random.default_rng(0).permutation(season["species"][:85])
    slips = {
        "shift": (scaled(season, mass=10), "'mass'"),
        "fewer_specimens": (bees(20, 1), "add_to=live"),
        "labels_disagree": (scrambled, "promote=true"),
    }
    for kind, (table, words) in slips.items():
        reply = train_bees(server, model, table)
        assert words in refusal(reply, 409) and reply.json()["review"]["findings"][0]["kind"] == kind
        dry = train_bees(server, model, table, dry_run=True)
        assert (dry.status_code, dry.json()) == (200, {"review": reply.json()["review"]})
    week = train_bees(server, model, bees(25, 2), add_to="live").json()
    assert (week["version"], week["live"], week["review"]["added"]) == (2, True, 25)


def test_a_whole_table_in_capitals_renames_no_class(server, model):
    train_bees(server, model, bees(90))
    grown = pd.concat([bees(90), bees(10, 1)])
    version = train_bees(server, model, grown.assign(species=grown["species"].str.upper())).json()
    assert (version["classes"], version["review"]["unchanged"]) == (SPECIES, 90)


def test_a_dry_run_needs_no_model_and_makes_none(server, model):
    assert train_bees(server, model, bees(30), dry_run=True).json()["review"]["new_classes"] == SPECIES
    assert server.http.get(f"/models/{model}/versions").status_code == 404


def test_only_like_figures_are_compared(server, model):
    def by_site(seed):
        sites, random = np.arange(480) % 16, np.random.default_rng(0)
        table = pd.DataFrame(random.normal(20, 1, (16, 3))[sites], columns=FEATURES)
        table += np.random.default_rng(seed).normal(0, 0.1, (480, 3))
        return table.assign(site=sites, species=np.take(SPECIES, sites % 3))

    def train(table, **options):
        return train_bees(server, model, table, basis="landmarks", **options).raise_for_status().json()

    first, honest = train(by_site(0)), train(by_site(0), group="site")
    assert honest["evaluation"]["interval"][1] < first["evaluation"]["interval"][0] and honest["live"]
    worse = train(pd.DataFrame(partly_mislabelled(by_site(1).to_dict("records"), "species")))
    assert worse["evaluation"]["accuracy"] > honest["evaluation"]["accuracy"]
    assert "worse than version 1" in worse["held_back"]


def test_a_slow_decline_is_judged_against_the_best_ancestor_until_that_is_overruled(server, model):
    def add(seed):
        week = pd.DataFrame(partly_mislabelled(bees(12, seed).to_dict("records"), "species"))
        return train_bees(server, model, week, add_to="live").raise_for_status().json()

    train_bees(server, model, bees(200))
    held = next(version for version in map(add, range(1, 12)) if not version["live"])
    assert held["version"] > 2 and "worse than version 1" in held["held_back"]
    server.http.put(f"/models/{model}/live", json={"version": held["version"]})
    assert train_bees(server, model, bees(12, 99), add_to="live").json()["live"]


def test_more_rows_of_hard_classes_hold_nothing_back(server, model):
    def with_twins(count, seed, mix):
        table = bees(count, seed, mix)
        return table.assign(
            species=table["species"].mask((table["species"] == SPECIES[0]) & (table["sex"] == "F"), "twin")
        )

    first = train_bees(server, model, with_twins(400, 0, (1, 3, 3))).json()
    second = train_bees(server, model, with_twins(400, 1, (1, 0, 0)), add_to="live").json()
    assert second["evaluation"]["interval"][1] < first["evaluation"]["interval"][0] and second["live"]
