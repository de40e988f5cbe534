import pytest

from wingspan.errors import InvalidInput, TooLarge


def table(labels, name="label"):
    return f"span,weight,{name}\n" + "".join(f"1,2,{label}\n" for label in labels)


def test_whole_numbers_are_one_label_and_codes_stay_as_typed(train):
    specimens = train(table(["2", "2.0", "007", "7", "1.10", "1.1", "None", "-"]))
    assert specimens.classes == ["-", "007", "1.1", "1.10", "2", "7", "None"]
    assert specimens.labels.tolist() == [4, 4, 1, 5, 3, 2, 6, 0]


@pytest.mark.parametrize(
    "odd", ["GRÜN BEE", " Grün  bee", "Grünbee", "Gru\u0308n bee", "Ｇrün bee", "Grün bee\0"]
)
def test_spellings_merge_under_the_commonest(train, odd):
    specimens = train(table([odd, "Grün bee", "Grün bee", "ant"]))
    assert (specimens.classes, specimens.labels.tolist()) == (["Grün bee", "ant"], [0, 0, 0, 1])
    assert "merged" in specimens.notes[0]


def test_a_tie_of_spellings_does_not_depend_on_row_order(train):
    assert train(table(["bee", "Bee", "x"])).classes == train(table(["Bee", "bee", "x"])).classes


def test_labels_that_differ_in_punctuation_are_pointed_out(train):
    specimens = train(table(["Bee", "Bee."]))
    assert specimens.classes == ["Bee", "Bee."]
    assert "'Bee' and 'Bee.'" in specimens.notes[0]


def test_the_label_is_label_else_species(train):
    assert train("span,weight,Species,Label\n1,2,a,x\n1,2,b,y").label_column == "Label"
    assert train(table("ab", "SPECIES")).label_column == "SPECIES"
    with pytest.raises(InvalidInput, match=r"'kind'.*label="):
        train(table("ab", "kind"))


def test_classes_come_from_usable_rows(train):
    with pytest.raises(InvalidInput, match="at least two classes"):
        train("span,weight,label\n1,2,A\n1,3,a\n,2,B\n")


@pytest.mark.parametrize(
    ("name", "labels"),
    [("tag", range(40)), ("tag", range(60_000)), ("Specimen ID", [*range(30), *range(20)])],
)
def test_an_id_is_refused_as_the_label(train, name, labels):
    with pytest.raises(InvalidInput, match="looks like an ID"):
        train(table(labels, name), label=name)


@pytest.mark.parametrize(
    ("name", "labels"), [("label", "abc"), ("label", [*range(30), *range(10)]), ("species_id", [1, 2, 3] * 9)]
)
def test_small_classes_still_train(train, name, labels):
    assert len(train(table(labels, name), label=name).classes) == len(set(labels))


def test_a_spreadsheet_error_is_no_class(train):
    with pytest.raises(InvalidInput, match="Row 4, column 'label'"):
        train(table(["a", "b", "#REF!"]))


@pytest.mark.parametrize(
    ("limit", "enough", "error"),
    [
        ("max_classes", 3, InvalidInput),
        ("max_label_length", 4, InvalidInput),
        ("max_scores", 12, TooLarge),
        ("max_rows", 4, TooLarge),
    ],
)
def test_limits_are_exact_and_named(train, limit, enough, error):
    body = table(["a", "b", "moth", "a"])
    assert len(train(body, **{limit: enough}).labels) == 4
    with pytest.raises(error, match=f"WINGSPAN_{limit.upper()}"):
        train(body, **{limit: enough - 1})


def classes_of(specimens):
    return [specimens.classes[label] for label in specimens.labels]


@pytest.mark.parametrize("word", ["?", "NA", "#Bee"])
def test_a_word_for_no_label_is_left_out_unless_labels_are_literal(train, word):
    body = table([word, "EU", "AS", word, ""])
    specimens = train(body)
    assert (specimens.classes, specimens.skipped) == (["AS", "EU"], 3)
    assert any(
        note.startswith("Rows 2, 5 were") and "literal_labels=true" in note for note in specimens.notes
    )
    assert classes_of(train(body, literal_labels=True)) == [word, "EU", "AS", word]


def test_na_names_further_words_for_no_label(train):
    assert train(table(["a", "Unknown", "b"]), na=["unknown"]).classes == ["a", "b"]


def test_labels_that_all_start_with_a_hash_are_data(train):
    assert train(table(["#1", "#2", "", "#1"])).classes == ["#1", "#2"]


@pytest.mark.parametrize("ditto", ['""""', "〃", "''", "Ditto", "”"])
def test_a_ditto_mark_repeats_the_label_above(train, ditto):
    specimens = train(table([ditto, "Bee", ditto, ditto, "Moth", ditto, "", ditto]))
    assert classes_of(specimens) == ["Bee", "Bee", "Bee", "Moth", "Moth"]
    assert any("ditto mark in rows 4, 5, 7" in note for note in specimens.notes)


@pytest.mark.parametrize("labels", [["BB", "Bb", "bb"], ["AaBb", "aabb", "AABb"], ["B/B", "B/b", "x"]])
def test_genotypes_are_not_merged_unasked(train, labels):
    with pytest.raises(InvalidInput, match="literal_labels=true"):
        train(table(labels))
    assert classes_of(train(table(labels), literal_labels=True)) == labels


@pytest.mark.parametrize("slip", ["Xylocopa sonorna", "Xylocopa sonorena", "Xylocopa sonornia"])
def test_a_rare_class_one_slip_from_a_common_one_is_pointed_out(train, slip):
    others = ["Apis sp. A"] * 9 + ["Apis sp. B"] + ["Apis sp1"] * 9 + ["Apis sp2"]
    (note,) = train(table([slip, *["Xylocopa sonorina"] * 40, *others])).notes
    assert note.endswith(f"misspelt: '{slip}' for 'Xylocopa sonorina'.")
