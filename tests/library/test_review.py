"""The review of a table that would change a collection. The tables are synthetic, unless they are named."""

import io

import numpy as np
import pandas as pd
import pytest

import wingspan
from tests.bees import FEATURES, SPECIES, bees, coarse_bees, exchanged, scaled
from tests.measurements import FOLDER, need_tasks
from tests.tps import outlines, tps_file
from wingspan.tables.specimens import as_csv

QUICK = {"basis": "log", "regularization": 0.001}
FIRST = bees(150, first_id=1)
WEEK = bees(25, seed=1, first_id=201)


def train(table, **options):
    return wingspan.train(table, **{"features": FEATURES} | QUICK | options)


@pytest.fixture(scope="module")
def parent():
    return train(FIRST, id="id", categories="sex")


def download(model):
    return pd.read_csv(io.BytesIO(as_csv(model._specimens)), dtype={"id": str})


def counts(model):
    review = model.version.review.model_dump(exclude={"new_classes", "new_values", "findings"})
    return {kind: count for kind, count in review.items() if count}


def stopped(table, parent):
    with pytest.raises(wingspan.Conflict) as caught:
        wingspan.train(table, add_to=parent)
    assert caught.value.review == wingspan.train(table, add_to=parent, dry_run=True)
    return caught.value.review.findings[0]


def renamed(table, old, new):
    return table.assign(species=table["species"].replace(old, new))


@pytest.mark.parametrize(
    ("table", "kind", "words"),
    [
        (scaled(WEEK, mass=10), "shift", "'mass' runs about 10 times higher"),
        (scaled(WEEK[:4], wing=0.1), "shift", "in cm"),
        (exchanged(WEEK, "wing [mm]", "tongue [mm]"), "shift", "swapped"),
        (pd.concat([WEEK[:14], scaled(WEEK[14:], wing=10)]), "shift", "rows 15 to 25"),
        (pd.concat([WEEK[:21], scaled(WEEK[21:], wing=0.1)]), "shift", "in cm, where the model has mm"),
        (pd.concat([WEEK[:14], scaled(WEEK[14:], wing=4)]), "unfamiliar_rows", "rows 15 to 25"),
        (
            WEEK.assign(species=WEEK["species"].mask(WEEK.index < 16, SPECIES[0])),
            "labels_disagree",
            "mislabelled",
        ),
        (WEEK.assign(species=np.roll(WEEK["species"], 1)), "labels_moved", "rows above"),
        (WEEK.assign(species=np.roll(WEEK["species"], -1)), "labels_moved", "rows below"),
        (renamed(WEEK, SPECIES, SPECIES[1:] + SPECIES[:1]), "labels_disagree", "exchanged"),
        (renamed(WEEK, SPECIES[0], "Bombus lucorm"), "misspelt_class", "nearly 'Bombus lucorum'"),
        (renamed(WEEK, SPECIES[0], "Bombus lucorum (Smith)"), "misspelt_class", "nearly 'Bombus lucorum'"),
        (bees(25, 3, first_id=147), "ids_start_again", "other specimens"),
        (scaled(FIRST[:1], mass=1.1).assign(species=None), "unclear_correction", "To withdraw"),
        (bees(60, 2, first_id=1), "ids_start_again", "put the year"),
        (bees(60, 2, first_id=1).assign(species=None), "ids_start_again", "other specimens"),
        (FIRST.assign(id="2026-" + FIRST["id"]), "ids_changed", "count twice"),
        (WEEK.assign(sex="FALSE"), "new_values", "'FALSE'"),
        (WEEK.assign(sex=WEEK["sex"].map({"F": "FEMALE", "M": "MALE"})), "new_values", "beside 'F', 'M'"),
    ],
)
def test_a_slip_is_stopped_with_its_rows_and_cause_unless_the_caller_decides(parent, table, kind, words):
    finding = stopped(table, parent)
    assert (finding.kind, finding.stops) == (kind, True) and words in finding.detail and finding.rows
    recorded = wingspan.train(table, add_to=parent, promote=True).version.review.findings[0]
    assert recorded == finding.model_copy(update={"excerpt": None})


@pytest.mark.parametrize("seed", range(4))
def test_wrong_measurements_are_not_blamed_on_the_labels_nor_the_reverse(parent, seed):
    def findings(table):
        return {each.kind: each for each in wingspan.train(table, add_to=parent, dry_run=True).findings}

    week = bees(400, seed=seed + 10, first_id=201)
    assert not findings(week).keys() - {"unfamiliar_rows"}
    assert findings(scaled(week, wing=0.1)).keys() == {"shift", "unfamiliar_rows"}

    is_mislabelled = (week["species"] == SPECIES[0]) & (np.arange(len(week)) % 2 > 0)
    found = findings(week.assign(species=week["species"].mask(is_mislabelled, SPECIES[1])))
    assert found.keys() - {"unfamiliar_rows"} == {"labels_disagree"}
    assert f"{SPECIES[1]!r} looks like {SPECIES[0]!r}" in found["labels_disagree"].detail
    assert not found["labels_disagree"].stops


def test_ordinary_weeks_of_any_mix_go_through(parent):
    mixes = np.random.default_rng(0).dirichlet([0.3] * 3, 60)
    weeks = (bees(25, seed, mix, first_id=201) for seed, mix in enumerate(mixes, 1))
    assert not any(wingspan.train(week, add_to=parent, dry_run=True).stops for week in weeks)


def test_a_new_species_and_a_further_value_are_reported_and_stop_nothing(parent):
    week = pd.concat([WEEK[:10], scaled(WEEK[10:], wing=0.4).assign(species="Apis mellifera", sex="worker")])
    review = wingspan.train(week, add_to=parent).version.review
    assert (review.new_classes, review.new_values) == (["Apis mellifera"], {"sex": ["worker"]})
    assert "25 added" in str(review) and "New classes: 'Apis mellifera'" in str(review)


def test_a_new_source_is_named_as_a_likely_cause_and_may_differ_somewhat():
    model = train(FIRST.assign(site=["Kew", "Wye", "Ely"] * 50))
    assert not wingspan.train(scaled(WEEK, tongue=1.05).assign(site="Rum"), add_to=model, dry_run=True).stops
    assert "new source" in stopped(scaled(WEEK, mass=10).assign(site="Rum"), model).detail


@pytest.mark.parametrize("id_column", ["id", None])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_the_growing_spreadsheet_may_be_sent_whole(id_column, is_sorted):
    model = train(FIRST[:30], id=id_column)
    for rows in (40, 50, 60):
        sheet = FIRST[:rows].sort_values("species") if is_sorted else FIRST[:rows]
        model = wingspan.train(sheet, add_to=model)
        assert counts(model) == {"added": 10, "unchanged": rows - 10}
    assert model.version.theta == train(FIRST[:60], id=id_column).version.theta


def test_a_coarse_week_is_added_and_a_coarse_spreadsheet_is_not_doubled():
    first, week = coarse_bees(900, 0), coarse_bees(4, 1)
    model = train(first)
    assert counts(wingspan.train(week, add_to=model)) == {"added": 4}
    assert counts(wingspan.train(pd.concat([first, week]), add_to=model)) == {"added": 4, "unchanged": 900}


@pytest.mark.parametrize("id_column", ["id", None])
def test_the_mended_download_becomes_the_collection(id_column):
    model = train(FIRST, id=id_column, categories="sex")
    sheet = download(model)
    sheet.loc[0, "wing [mm]"] += 0.01
    sheet.loc[[20, 21, 149], "mass [g]"] += 0.02
    sheet.loc[30, "tongue [mm]"] = np.nan
    sheet.loc[40, "species"] = next(name for name in SPECIES if name != sheet.loc[40, "species"])
    sheet.loc[50, "sex"] = "FM".replace(sheet.loc[50, "sex"], "")
    sheet.loc[60, "species"] = None
    mended = wingspan.train(sheet, add_to=model)
    assert counts(mended) == {"replaced": 6, "relabelled": 1, "withdrawn": 1, "unchanged": 142}
    assert download(mended).equals(sheet.drop(60).reset_index(drop=True))


@pytest.mark.parametrize("others", [WEEK[:0][[]], WEEK])
def test_a_correction_keeps_what_it_leaves_out(others):
    twice = pd.concat([FIRST, scaled(FIRST[:1], wing=1.01)])  # both wings of one bee
    model = train(twice.assign(site="Kew"), id="id", categories="sex")
    other = next(name for name in SPECIES if name != FIRST["species"][0])
    correction = pd.concat([pd.DataFrame({"id": ["1"], "species": [other]}), others])
    expected = download(model)
    expected.loc[[0, 150], "species"] = other
    mended = wingspan.train(correction, add_to=model)
    assert download(mended)[:151].equals(expected) and mended.version.data.skipped == 0

    expected.loc[1, "mass [g]"] = 0.3
    assert download(wingspan.train([{"id": 2, "mass [mg]": 300}], add_to=mended))[:151].equals(expected)
    with pytest.raises(wingspan.NoSuchColumn, match="needs every column"):
        wingspan.train([{"id": 999, "mass [mg]": 300, "species": other}], add_to=mended)


def test_a_suspect_is_corrected_by_its_row_where_there_is_no_id():
    table = FIRST.copy()
    table.loc[7, "species"] = next(name for name in SPECIES if name != table.loc[7, "species"])
    model = train(table)
    suspect = model.version.suspects[0]
    changes = [{"specimen_row": suspect.specimen_row, "species": suspect.likelier}, {"specimen_row": 2}]
    assert wingspan.train(changes, add_to=model).version.theta == train(FIRST[1:]).version.theta


def test_a_withdrawal_takes_the_same_specimen_and_names_an_unknown_one(parent):
    cleared = pd.concat([FIRST[:2], pd.DataFrame({"id": ["77a"]})]).assign(species=None)
    model = wingspan.train(cleared, add_to=parent)
    (finding,) = model.version.review.findings
    assert counts(model) == {"withdrawn": 2} and (finding.kind, finding.rows) == ("unknown_ids", [3])


@pytest.mark.parametrize("id_column", ["id", None])
@pytest.mark.parametrize("change", [{"species": None}, {"species": "Bombus hortorum"}, {"mass [g]": 0.4}])
def test_an_old_file_does_not_undo_a_correction(id_column, change):
    grown = wingspan.train(WEEK, add_to=train(FIRST, id=id_column))
    mended = wingspan.train([{"specimen_row": 155} | change], add_to=grown)
    later = wingspan.train(bees(5, 9, first_id=301), add_to=mended)
    finding = stopped(WEEK, later)
    assert (finding.kind, finding.rows) == ("undoes_correction", [4])


@pytest.mark.parametrize("placeholder", ["-", "n.d.", "unknown", "no tag", "0"])
def test_a_placeholder_is_no_id(placeholder):
    model = train(FIRST.assign(id=FIRST["id"].mask(FIRST.index < 10, placeholder)), id="id")
    assert counts(wingspan.train(WEEK[:1].assign(id=placeholder), add_to=model)) == {"added": 1}


def test_ids_that_a_spreadsheet_has_spoiled(parent):
    padded = train(FIRST.assign(id=FIRST["id"].str.zfill(4)), id="id")
    assert counts(wingspan.train(pd.concat([FIRST, WEEK]), add_to=padded)) == {"added": 25, "unchanged": 150}
    apart = train(FIRST.assign(id=FIRST["id"].replace("2", "01")), id="id")
    assert download(wingspan.train([{"id": "01", "species": None}], add_to=apart))["id"][0] == "1"
    with pytest.raises(wingspan.InvalidInput, match="a spreadsheet has rounded"):
        wingspan.train(WEEK.assign(id="9.91214E+15"), add_to=parent)


def test_one_id_of_two_species_is_named(parent):
    week = WEEK.sort_values("species").assign(id=["500", *WEEK["id"][2:], "500"])
    (finding,) = wingspan.train(week, add_to=parent).version.review.findings
    assert (finding.kind, finding.rows) == ("id_of_several_classes", [1, 25])
    assert "more than one class: rows 1, 25" in " ".join(train(week, id="id").version.notes)


def test_a_class_and_a_value_keep_their_spellings(parent):
    week = bees(400, 1, first_id=201)
    model = wingspan.train(
        week.assign(species=week["species"].str.upper(), sex=week["sex"].str.lower()), add_to=parent
    )
    assert (model.version.classes, model.version.categories) == (SPECIES, parent.version.categories)


def test_converted_values_are_kept_as_a_person_would_write_them(parent):
    week = WEEK.assign(**{"wing [mm]": (WEEK["wing [mm]"] / 10).round(3)}).rename(
        columns={"wing [mm]": "wing [cm]"}
    )
    assert (
        download(wingspan.train(week, add_to=parent))["wing [mm]"][150:].tolist()
        == WEEK["wing [mm]"].tolist()
    )


def test_the_penguins_ids_start_again_each_season():
    task = need_tasks()["penguins"]
    first, _, third = (season for _, season in pd.read_csv(FOLDER / task["file"]).groupby("studyName"))
    model = train(first, features=task["features"], label=task["label"], id="Individual ID")
    for season in (third, third.assign(**{task["label"]: None})):
        assert stopped(season, model).kind == "ids_start_again"


@pytest.mark.parametrize("rows", [(30, 55), (400, 900)])
def test_a_coarse_sheet_that_has_grown_much_is_known_by_its_order(rows):
    (before, after), sheet = rows, coarse_bees(rows[1], 0)
    grown = wingspan.train(sheet, add_to=train(sheet[:before]))
    assert counts(grown) == {"added": after - before, "unchanged": before}


@pytest.mark.parametrize("mended", [range(145, 150), range(130, 150), range(0, 150, 30), range(150)])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_one_column_may_be_mended_or_filled_in_anywhere_in_a_sheet_with_no_ids(mended, is_sorted):
    first, sheet = FIRST.copy(), pd.concat([FIRST, WEEK])
    first.loc[mended, "mass [g]"] = np.where(
        np.arange(len(mended)) % 2, np.nan, first["mass [g]"][mended] + 0.01
    )
    grown = wingspan.train(sheet.sort_values("wing [mm]") if is_sorted else sheet, add_to=train(first))
    assert (grown.version.review.added, grown.version.review.replaced) == (25, len(mended))


def test_no_new_specimen_takes_the_place_of_one_that_was_left_out_of_the_sheet():
    table = bees(200, decimals=(0, 2, 0))
    model = train(table[:150], features=FEATURES[:2], categories="sex")
    for left_out in range(0, 149, 5):
        review = wingspan.train(table.drop(left_out), add_to=model, dry_run=True)
        assert (review.replaced, review.relabelled) == (0, 0)
    assert "not_sent_again" in [finding.kind for finding in review.findings]


def test_rows_that_give_only_what_changes_erase_nothing(parent):
    changes = [{"id": at + 1, "wing [mm]": 40 + at} for at in range(6)]
    changes += [
        {"id": 7, "mass [g]": 0.3},
        {"id": 8, "sex": "worker"},
        {"id": 9, "species": "Apis mellifera"},
    ]
    expected = download(parent)
    expected.loc[:5, "wing [mm]"], expected.loc[6, "mass [g]"] = range(40, 46), 0.3
    expected.loc[7, "sex"], expected.loc[8, "species"] = "worker", "Apis mellifera"
    assert download(wingspan.train(changes, add_to=parent, promote=True)).equals(expected)


def test_one_of_two_wings_is_corrected_only_where_it_is_clear_which():
    both = pd.concat([FIRST.assign(side="L"), scaled(FIRST, wing=1.01).assign(side="R")])
    model = train(both, id="id", categories="side")
    expected = download(model)
    expected.loc[150, "mass [g]"] += 0.01
    correction = {"id": 1, "mass [g]": expected["mass [g]"][150]}
    assert download(wingspan.train([correction | {"side": "R"}], add_to=model)).equals(expected)
    assert stopped([correction], model).kind == "unclear_correction"


def test_a_withdrawal_by_row_number_is_not_carried_out_twice():
    withdrawal = [{"specimen_row": 5, "species": None}]
    assert "other specimens" in stopped(withdrawal, wingspan.train(withdrawal, add_to=train(FIRST))).detail


def test_a_finer_value_is_a_correction_and_a_rounded_one_is_not():
    rounded = FIRST.round({"tongue [mm]": 1})
    assert download(wingspan.train(FIRST, add_to=train(rounded)))[FEATURES].equals(FIRST[FEATURES])
    grown = wingspan.train(pd.concat([rounded, WEEK.round({"tongue [mm]": 1})]), add_to=train(FIRST))
    halves = np.count_nonzero((FIRST["tongue [mm]"] * 1000).round() % 100 == 50)  # which may go either way
    assert (download(grown)[FEATURES][:150] != FIRST[FEATURES]).any(axis=1).sum() <= halves < 5
    assert grown.version.review.added == 25


def test_labels_that_moved_are_stopped_for_a_model_with_no_probabilities():
    assert (
        stopped(WEEK.assign(species=np.roll(WEEK["species"], 1)), train(FIRST, folds=0)).kind
        == "labels_moved"
    )


def test_an_open_determination_beside_one_new_value_is_not_taken_for_an_empty_cell(parent):
    row = FIRST[:1].assign(**{"wing [mm]": 28.01, "mass [g]": None, "tongue [mm]": None})
    assert stopped(row.assign(species="indet."), parent).kind == "unclear_correction"
    assert counts(wingspan.train(row.assign(species=None), add_to=parent)) == {"replaced": 1}


def test_a_wing_that_is_digitised_again_takes_nothing_from_its_old_photograph(tmp_path):
    wings, names = outlines()
    fields = [{"ID": f"w{at}", "COMMENT": name, "SCALE": 0.01} for at, name in enumerate(names)]
    model = wingspan.train(tps_file(tmp_path / "all.tps", wings, fields), label="COMMENT", id="ID")
    again = 2 * wings[:1] + 40
    again[0, 3] = -1
    added = wingspan.train(
        tps_file(tmp_path / "one.tps", again, [{"ID": "w0", "COMMENT": names[0]}]), add_to=model
    )
    stored = download(added).iloc[0]
    assert stored[stored.isna()].index.tolist() == ["x4", "y4", "SCALE"]
    assert "no SCALE for 1 of" in model.predict(tmp_path / "one.tps").notes[0]
    assert not model.predict(tmp_path / "all.tps").notes
