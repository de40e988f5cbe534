"""Scientific names as labels. The tables are synthetic."""

import numpy as np
import pandas as pd
import pytest

import wingspan
from wingspan.errors import InvalidInput
from wingspan.tables import positions_among

BEES = ["Bombus terrestris", "Bombus lucorum"]


def table(labels, header="label"):
    rows = (label if isinstance(label, tuple) else [label] for label in labels)
    return f"span,weight,{header}\n" + "".join(
        "1,2," + ",".join(f'"{cell}"' for cell in row) + "\n" for row in rows
    )


def specimens(*labels, seed=0, **columns):
    """Twelve of each label, whose sizes go by its place among these."""
    sizes = np.repeat(np.arange(1, len(labels) + 1), 12)[:, None] * np.random.default_rng(seed).normal(
        1, 0.02, (12 * len(labels), 2)
    )
    frame = pd.DataFrame(sizes, columns=["wing_span", "weight"]).assign(species=np.repeat(labels, 12))
    return frame.assign(**{name: np.repeat(cells, 12) for name, cells in columns.items()})


@pytest.mark.parametrize(
    "spelling",
    [
        "Bombus_terrestris",
        "BOMBUS_TERRESTRIS",
        "Bombus_Terrestris",
        "Bombus terrestris.",
        "Bombus terrestris (Linnaeus, 1758)",
        "Bombus terrestris(Linnaeus,1758)",
        "BOMBUS TERRESTRIS (LINNAEUS, 1758)",
        "Bombus_terrestris_(Linnaeus,_1758)",
        "Bombus terrestris Linnaeus 1758",
        "Bombus terrestris L.",
        "Bombus terrestris (L.)",
        "Bombus terrestris Linnaeus",
        "Bombus terrestris (Scop.)",
        "Bombus terrestris van der Vecht, 1959",
        "Bombus terrestris (Müller, Denis & Schiffermüller, [1775])",
        "Bombus terrestris Pérez et al., 2003",
        "Bombus (Bombus) terrestris (Linnaeus, 1758)",
    ],
)
def test_the_spellings_of_a_species_are_one_class(train, spelling):
    body = table([spelling, *BEES, *BEES])
    assert train(body).classes == sorted(BEES) and "merged" in train(body).notes[0]
    assert positions_among(BEES, [spelling]) == positions_among([spelling], BEES[:1]) == [0]
    assert len(train(body, literal_labels=True).classes) == 3


@pytest.mark.parametrize(
    "labels",
    [
        [
            "Apis mellifera L.",
            "Apis mellifera Linné, 1758",
            "Apis mellifera Linnaeus, 1758",
            "Apis mellifera",
        ],
        ["Apis cerana F. Smith, 1857", "Apis cerana Smith 1857"],
        ["Apis mellifera ssp. carnica", "Apis_mellifera_carnica", "Apis mellifera carnica Pollmann, 1879"],
        ["Pheidole sp. 3", "Pheidole_sp_3", "Pheidole sp3"],
        ["D._aldrichi", "D. aldrichi"],
        ["Apis Linnaeus, 1758", "Apis"],
    ],
)
def test_so_are_those_of_other_taxa(train, labels):
    assert len(train(table([*labels, "Vespa crabro"])).classes) == 2


@pytest.mark.parametrize(
    "labels",
    [
        ["Bombus terrestris", "Bombus terrestris audax", "Bombus terrestris dalmatinus Dalla Torre, 1882"],
        ["Bombus terrestris", "Bombus aff. terrestris", "Bombus sp. nr. terrestris", "Bombus sp. nov."],
        ["Pheidole pallidula", "Pheidole sp. 3", "Pheidole sp. A", "Pheidole sp. B.", "Pheidole_sp4"],
        ["Pheidole_sp_1_2", "Pheidole_sp_12", "Pheidole sp."],
        ["Bombus terrestris", "Osmia sp.", "Andrena cf. bicolor", "Diptera indet."],
        [
            "Bombus terrestris",
            "Bombus terrestris (Queen)",
            "Bombus terrestris worker",
            "Bombus terrestris (F)",
        ],
        ["female", "male", "unknown"],
        ["Bombus terrestris F.", "Bombus terrestris M."],
        ["Apis mellifera", "Apis mellifera Africanized", "Anopheles gambiae", "Anopheles gambiae M"],
        ["Apis mellifera", "Apis mellifera (Spain)", "Apis mellifera (Sweden)"],
        ["Apis mellifera Kenya, 2019", "Apis mellifera Kenya, 2020", "Apis mellifera Ghana, 2019"],
        ["Queen", "Queen 2019", "Worker major", "Worker minor", "Large Worker", "Large"],
        ["A_1", "A1", "1_12", "11_2", "SP", "CF", "WT_A", "WTA", "K?fer"],
    ],
)
def test_other_labels_are_left_alone(train, labels):
    found = train(table(labels))
    assert (found.classes, found.skipped) == (sorted(labels), 0)


def test_a_word_that_may_be_an_author_is_pointed_out(train):
    (note,) = train(table(["Bombus impatiens", "Bombus impatiens Cresson"])).notes
    assert "author" in note and "'Bombus impatiens' and 'Bombus impatiens Cresson'" in note


@pytest.mark.parametrize(
    "label",
    [
        *("indet.", "INDET", "sp.", "unknown", "Unidentified", "sp. indet.", "not determined", "unknown sp."),
        *("Bombus sp.", "Bombus_sp", "Bombus spp.", "BOMBUS SP.", "Bombus indet.", "Bombus (Psithyrus) sp."),
        *(
            "Bombus terrestris?",
            "Bombus ?terrestris",
            "?Bombus terrestris",
            "Bombus terrestris (?)",
            "Bombus?",
        ),
        *("Bombus cf. terrestris", "Bombus_cf_hortorum", "cf. Bombus lucorum", "Bombus cf.terrestris"),
    ],
)
def test_an_undetermined_row_is_left_out_with_a_note(train, label):
    body = table([*BEES, label, *BEES, label])
    found = train(body)
    assert (found.classes, found.skipped) == (sorted(BEES), 2)
    assert found.notes[0].startswith("Rows 4, 7 were left out") and f"'{label}'" in found.notes[0]
    assert label in train(body, literal_labels=True).classes


def test_a_doubted_epithet_is_undetermined(train):
    body = table(["rufa", "fusca", "rufa?", "cf. fusca", "unknown"], "species")
    assert train(body).classes == ["fusca", "rufa"]


def test_a_database_s_null_is_missing_everywhere(train):
    body = "span,weight,sex,label\n1,\\N,F,a\n2,3,\\N,b\n3,4,M,\\N\n4,5,M,b\n"
    found = train(body, categories=["sex"], missing="fill")
    assert (found.classes, found.categories[0].values) == (["a", "b"], ["F", "M"])
    assert np.isnan(found.values).sum() == 2


def test_the_values_of_a_category_are_no_scientific_names(train):
    body = table([("a", "unknown"), ("b", "Oak wood"), ("a", "Oak wood (North)")], "label,site")
    assert train(body, categories=["site"]).categories[0].values == [
        "Oak wood",
        "Oak wood (North)",
        "unknown",
    ]


def test_a_very_long_label_is_refused_for_its_length(train):
    with pytest.raises(InvalidInput, match="MAX_LABEL_LENGTH"):
        train(table([*BEES, "Bombus terrestris " + "A de _" * 10_000]))


def test_additions_and_evaluations_read_names_as_training_does():
    model = wingspan.train(specimens(*BEES))
    week = specimens("Bombus terrestris (Linnaeus, 1758)", "Bombus_lucorum", "Bombus sp.", seed=1)
    judged = model.evaluate(week)
    assert (judged.rows, judged.unknown_classes, judged.versions[0].accuracy) == (24, {}, 1)
    assert len(model.evaluate(week, literal_labels=True).unknown_classes) == 3
    grown = wingspan.train(week.iloc[::2], add_to=model).version
    assert (grown.classes, grown.data.rows) == (sorted(BEES), 36)


def test_a_genus_is_undetermined_beside_the_species_that_only_the_version_has():
    model = wingspan.train(specimens("Bombus terrestris", "Osmia bicolor"))
    assert model.evaluate(specimens("Bombus sp.", "Osmia bicolor", seed=1)).rows == 12


def test_a_version_is_evaluated_by_the_classes_that_it_was_stored_with():
    labels = ["Bombus terrestris", "Bombus_terrestris", "Bombus terrestris L.", "Bombus sp.", "indet."]
    model = wingspan.train(specimens(*labels), literal_labels=True)
    judged = model.evaluate(specimens(*labels, seed=1), literal_labels=False)
    assert (judged.rows, judged.unknown_classes) == (60, {})
    assert [each.count for each in judged.versions[0].classes] == [12] * 5


SHARED = [("Andrena", "bicolor"), ("Osmia", "bicolor"), ("Bombus", "terrestris")]


def test_an_epithet_of_two_genera_is_refused_with_the_way_out(train):
    body = table(SHARED, "genus,species")
    with pytest.raises(
        InvalidInput, match=r"'bicolor'.*'Andrena' and 'Osmia'.*label='genus' and label='species'"
    ):
        train(body)
    found = train(body, label=["Genus", "species"])
    assert found.classes == ["Andrena bicolor", "Bombus terrestris", "Osmia bicolor"]
    assert found.label_column == "genus + species"
    assert train(body, literal_labels=True).classes == ["bicolor", "terrestris"]


def test_other_labels_may_span_genera(train):
    assert (
        len(train(table([("Apis", "male"), ("Osmia", "male"), ("Apis", "female")], "genus,label")).classes)
        == 2
    )
    synonyms = [("Bombus", "Bombus vestalis"), ("Psithyrus", "Bombus vestalis"), ("Apis", "Apis cerana")]
    assert len(train(table(synonyms, "genus,species")).classes) == 2


def test_the_parts_of_a_label_may_be_missing_or_repeat_the_genus(train):
    rows = [
        ("Apis", "mellifera", ""),
        ("〃", "mellifera", "carnica"),
        ("Apis", "Apis cerana", "NA"),
        ("Apis", "", ""),
        ("Osmia", "NA", ""),
        ("", "bicolor", ""),
    ]
    found = train(table(rows, "genus,species,subspecies"), label=["genus", "species", "subspecies"])
    assert found.classes == ["Apis cerana", "Apis mellifera", "Apis mellifera carnica", "Osmia sp."]
    assert found.row_numbers.tolist() == [2, 3, 4, 6]
    by_sex = train(table([("a", "F"), ("a", "M"), ("a", "")], "species,sex"), label=["species", "sex"])
    assert by_sex.classes == ["a F", "a M"]


def test_a_label_of_two_columns_serves_every_call(server, model, tmp_path):
    genera, epithets = zip(*SHARED, strict=True)
    first, second, third = (specimens(*epithets, genus=genera, seed=seed) for seed in range(3))
    with wingspan.Client(server.url) as client:
        version = client.train(first, model=model, label=["genus", "species"])
        assert client.evaluate(second.to_dict("records"), model=model).versions[0].accuracy == 1
        renamed = second.rename(columns={"genus": "G", "species": "S"})
        assert client.evaluate(renamed, model=model, label=["G", "S"]).unknown_classes == {}
        assert client.train(second, model=model, add_to="live").data.rows == 72
        assert client.train(third, model=model, add_to="live", label=["genus", "species"]).data.rows == 108
        client.specimens(tmp_path / "all.csv", model=model)
        assert client.train(tmp_path / "all.csv", model=model).classes == version.classes
        with pytest.raises(wingspan.NoSuchColumn, match="'genus'"):
            client.evaluate(second.drop(columns="genus"), model=model)
