"""Specimens from a site that training never saw. The tables are synthetic."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

import wingspan
from tests.library.answers import assert_same_answers
from tests.svm.test_model import documented_answer

FEATURES = ["a", "b", "c", "d"]


def survey(sites, rows=12, seed=0, bias=0.12):
    """Three species at each site, each of which has a build of its own there."""
    random, parts = np.random.default_rng(seed), []
    for site in sites:
        for species in range(3):
            centre = 2 + 0.15 * np.eye(4)[species] + np.random.default_rng([site, species]).normal(0, bias, 4)
            values = np.exp(centre + random.normal(0, 0.04, (rows + site % 5, 4))).round(3)
            parts.append(pd.DataFrame(values, columns=FEATURES).assign(Site=f"S{site}", label=f"K{species}"))
    return pd.concat(parts, ignore_index=True)


TABLE = survey(range(15))
CATCH = pd.DataFrame(
    [TABLE.iloc[0][FEATURES].to_dict() | {"Site": site} for site in ("S1", " s1", "Elsewhere", None, "NA")]
)


@pytest.fixture(scope="module")
def trained():
    return wingspan.train(TABLE, features=FEATURES)


@pytest.fixture(scope="module")
def served(client):
    return client.train(TABLE, features=FEATURES, model="sites").model


@pytest.mark.parametrize(("sites", "is_new"), [(range(15), False), (range(100, 200), True)])
def test_accuracy_confidence_and_shortlists_hold_for_known_sources_and_for_new_ones(trained, sites, is_new):
    evaluation, fresh = trained.version.evaluation, survey(sites, seed=1)
    figures = evaluation.elsewhere if is_new else evaluation
    answers = trained.predict(fresh, check=not is_new)  # other sites do have another build
    accuracy = np.mean(answers.label == fresh["label"])
    assert evaluation.accuracy > evaluation.elsewhere.accuracy + 0.15
    assert figures.interval[0] - 0.02 <= accuracy <= figures.interval[1] + 0.02
    assert answers.new_source.tolist() == [is_new] * len(fresh)
    assert answers.probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.1 if is_new else 0.04)
    assert (
        np.mean([own in names for own, names in zip(fresh["label"], answers.shortlist, strict=True)]) > 0.85
    )
    assert trained.evaluate(fresh, check=False).versions[0].mean_confidence == pytest.approx(
        answers.probabilities.max(axis=1).mean()
    )


def test_the_version_says_both_and_its_theta_is_that_without_a_source(trained):
    version, without = trained.version, wingspan.train(TABLE, features=FEATURES, source="none")
    assert (version.source.name, len(version.source.values), version.evaluation.elsewhere.sources) == (
        "Site",
        15,
        15,
    )
    assert (
        f"{version.evaluation.elsewhere.accuracy:.0%} (" in version.notes[-2]
        and "known_source" in version.notes[-1]
    )
    assert (without.version.source, without.version.evaluation.elsewhere) == (None, None)
    assert (without.version.theta, without.version.temperature) == (version.theta, version.temperature)
    assert_same_answers(
        without.predict(CATCH), trained.predict(CATCH.drop(columns="Site"), known_source=True)
    )


def test_a_rows_own_source_decides_and_the_option_speaks_for_the_others(trained):
    assert trained.predict(CATCH).new_source.tolist() == [False, False, True, True, True]
    assert trained.predict(CATCH, known_source=True).new_source.tolist() == [False, False, True, False, False]
    answers = trained.predict(CATCH)
    assert answers.probabilities[2].max() < answers.probabilities[0].max()
    for at, is_new in enumerate(answers.new_source):
        _, probabilities = documented_answer()(
            trained.version.model_dump(), CATCH.iloc[at][FEATURES].tolist(), is_new
        )
        np.testing.assert_allclose(answers.probabilities[at], probabilities, atol=1e-9)


@pytest.mark.parametrize("known_source", [False, True])
def test_every_way_in_gives_one_answer(server, client, served, trained, tmp_path, known_source):
    given = {"coverage": 0.95, "known_source": known_source}
    expected = trained.predict(CATCH, **given)
    trained.save(tmp_path / "model.json")
    assert_same_answers(wingspan.load(tmp_path / "model.json").predict(CATCH, **given), expected)
    assert_same_answers(client.predict(CATCH, model=served, **given), expected)

    rows = [row.dropna().to_dict() for _, row in CATCH.iterrows()]
    together = server.predict(rows, model=served, **given)["predictions"]
    assert together == [server.predict(row, model=served, **given)["predictions"][0] for row in rows]
    assert [each.get("new_source", "absent") for each in together] == [
        new or "absent" for new in expected.new_source
    ]

    reply = server.post("/predict", rows, {"Accept": "text/csv"}, model=served, **given)
    sheet = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
    assert [row["shortlist"].split("; ") for row in sheet] == expected.shortlist.tolist()
    assert [row["new_source"] == "true" for row in sheet] == expected.new_source.tolist()
    assert [float(row["typicality"]) for row in sheet] == expected.typicality.tolist()
    assert reply.headers["wingspan-new-source"] == str(expected.new_source.sum())

    inputs = [
        {
            "name": "x",
            "shape": [5, 4],
            "datatype": "FP64",
            "data": CATCH[FEATURES].to_numpy().ravel().tolist(),
        },
        {"name": "site", "shape": [5], "datatype": "BYTES", "data": CATCH["Site"].fillna("").tolist()},
    ]
    outputs = [{"name": name} for name in ("shortlist", "typicality", "new_source")]
    path = f"/v2/models/{served}/infer"
    asked = server.post(path, {"inputs": inputs, "outputs": outputs, "parameters": given}).json()["outputs"]
    assert list(map(json.loads, asked[0]["data"])) == expected.shortlist.tolist()
    assert [asked[1]["data"], asked[2]["data"]] == [
        expected.typicality.tolist(),
        expected.new_source.tolist(),
    ]
    unasked = server.post(path, {"inputs": inputs, "parameters": given}).json()["outputs"]
    assert [each["name"] for each in unasked] == ["label", "scores", "probabilities", "unfamiliar"]
    assert unasked[2]["data"] == expected.probabilities.ravel().tolist()


def test_the_source_is_kept_and_an_addition_may_lack_it(client, model, tmp_path):
    first = client.train(survey([0]), features=FEATURES, model=model)
    assert (first.source.values, first.evaluation.elsewhere) == (["S0"], None)
    assert "could not be measured" in first.notes[-1]
    second = client.train(survey(range(1, 15)), model=model, add_to="live", promote=True)
    assert (
        second.evaluation
        == wingspan.train(
            pd.concat([survey([0]), survey(range(1, 15))]), features=FEATURES
        ).version.evaluation
    )
    third = client.train(survey([3], seed=2).drop(columns="Site"), model=model, add_to="live")
    assert third.source == second.source
    assert third.evaluation.elsewhere.rows == second.data.rows < third.data.rows
    client.specimens(tmp_path / "all.csv", model=model)
    assert wingspan.train(tmp_path / "all.csv", features=FEATURES).version.evaluation == third.evaluation


@pytest.mark.parametrize(
    "name", ["locality", "recordedBy", "Collection site", "plotID", "COLLECTOR", "Colony_no"]
)
def test_of_several_columns_the_one_that_shows_in_the_measurements_is_taken(name):
    random = np.random.default_rng(0)
    table = TABLE.rename(columns={"Site": name}).assign(
        country=random.choice(["A", "B"], len(TABLE)), museum="#REF!", website=TABLE["Site"]
    )
    assert wingspan.train(table, features=FEATURES, folds=0).version.source.name == name


def test_any_column_can_be_named_and_must_then_be_there():
    table = TABLE.rename(columns={"Site": "Batch"})
    assert wingspan.train(table, features=FEATURES, folds=0).version.source is None
    assert wingspan.train(table, features=FEATURES, folds=0, source="batch").version.source.name == "batch"
    with pytest.raises(wingspan.NoSuchColumn, match="'Trap'"):
        wingspan.train(table, features=FEATURES, source="Trap")


def test_a_source_that_makes_no_difference_keeps_one_calibration():
    model = wingspan.train(survey(range(15), bias=0), features=FEATURES)
    evaluation = model.version.evaluation
    assert evaluation.elsewhere.accuracy == pytest.approx(evaluation.accuracy, abs=0.02)
    assert model.version.new_source_temperature is None and not model.predict(CATCH).new_source.any()


def test_sources_that_only_stand_for_the_classes_are_not_held_out():
    version = wingspan.train(TABLE.assign(Site=TABLE["label"] + " lab"), features=FEATURES).version
    assert (version.evaluation.elsewhere, version.new_source_temperature) == (None, None)


def test_a_site_that_counts_as_a_category_is_unknown_where_it_is_new():
    model, fresh = wingspan.train(TABLE, features=FEATURES, categories=["Site"]), survey(range(100, 200))
    low, high = model.version.evaluation.elsewhere.interval
    assert low <= np.mean(model.predict(fresh).label == fresh["label"]) <= high


@pytest.mark.parametrize("most", ["main", None])
def test_a_model_of_a_few_rows_does_not_speak_for_the_whole(most):
    table = survey(range(15), bias=0)
    few = np.arange(len(table)) % 40 == 0
    sites = np.where(few, np.resize(["a", "b", "c"], len(table)), most)
    version = wingspan.train(table.assign(Site=sites), features=FEATURES).version
    assert (version.evaluation.elsewhere, version.new_source_temperature) == (None, None)


def test_a_correction_without_the_column_keeps_the_specimens_sources():
    table = TABLE.assign(tag=range(len(TABLE)))
    first = wingspan.train(table, features=FEATURES, id="tag")
    corrected = table.assign(a=table["a"] + 0.001)
    grown = wingspan.train(corrected[:500].drop(columns="Site"), add_to=first).version
    assert grown.source == first.version.source and grown.evaluation.elsewhere.rows == len(table)


def test_two_columns_of_the_sources_name_count_as_none(trained, tmp_path):
    (tmp_path / "catch.csv").write_text("a,b,c,d,Site,Site\n7,7,7,8,S1,S2\n")
    assert trained.predict(tmp_path / "catch.csv").new_source.tolist() == [True]
