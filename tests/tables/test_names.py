import pytest

from wingspan.errors import InvalidInput
from wingspan.tables import match_columns, same_features
from wingspan.tables.cleaning.names import split_unit

SPAN = split_unit("Wing span [cm]")


@pytest.mark.parametrize(
    ("name", "factor"),
    [
        ("Wing span [cm]", 1),
        ("WING_SPAN", 1),
        (" wingspan ", 1),
        ("Wing.span", 1),
        ("Wing\u00a0span\n(mm)", 0.1),
        ("WING SPAN (MM)", 0.1),
        ("wing_span_(metres)", 100),
        ("wing span (in)", 2.54),
        ("wing span [\N{MICRO SIGN}m]", 1e-4),
        ("wing span [\N{GREEK SMALL LETTER MU}m]", 1e-4),
    ],
)
def test_spellings_and_units_of_one_name(name, factor):
    assert match_columns(["id", name], [SPAN]) == [(1, factor)]


@pytest.mark.parametrize(
    ("names", "feature", "index"),
    [
        (["r", "R"], split_unit("R"), 1),
        (["mass (g)", "mass"], split_unit("mass"), 1),
        (["Mass (g)", "Mass (mg)"], split_unit("mass [mg]"), 1),
        (["Length (right)", "Length (left)"], split_unit("length (left)"), 1),
        (["x15", "x1.5"], split_unit("X1.5"), 1),
    ],
)
def test_the_closest_name_wins(names, feature, index):
    assert match_columns(names, [feature]) == [(index, 1)]


@pytest.mark.parametrize(
    ("names", "feature", "message"),
    [
        (["WING_SPAN", "wingspan"], SPAN, "'WING_SPAN' and 'wingspan' both match"),
        (["Wing span", "Wing span"], SPAN, "both match"),
        (["Wing span (mm)", "Wing span (m)"], SPAN, "both match"),
        (["Wing span (g)"], SPAN, "cannot be converted to cm"),
        (["Wing span (mm²)"], SPAN, "cannot be converted to cm"),
        (["Wing span (px)"], SPAN, "cannot be converted to cm"),
        (["mass (Mg)"], split_unit("mass [mg]"), "is in Mg"),
        (["Wing span (mm)"], split_unit("wing_span"), r"no unit.*features='wing_span \[mm\]'"),
        (["Wing span (left)"], SPAN, "hold no known unit"),
        (["Wing span (min)"], SPAN, "hold no known unit"),
        (["Wing span (M)"], SPAN, "hold no known unit"),
        (["id", "mass"], SPAN, "no column 'Wing span'. The columns found are 'id', 'mass'"),
    ],
)
def test_doubtful_matches_are_refused(names, feature, message):
    with pytest.raises(InvalidInput, match=message):
        match_columns(names, [feature])


def test_one_column_cannot_serve_two_features():
    with pytest.raises(InvalidInput, match="two features"):
        match_columns(["R"], [split_unit("R"), split_unit("r")])


def test_features_are_named_as_asked_with_the_unit_asked_or_found(train):
    body = "SPAN (mm),Weight [mg],Leg (left),label\n20,1,1,A\n30,2,2,B\n"
    specimens = train(body, features=["span [cm]", "weight", "leg (left)"])
    assert list(map(str, specimens.features)) == ["span [cm]", "weight [mg]", "leg (left)"]
    assert specimens.values.tolist() == [[2, 1, 1], [3, 2, 2]]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (["span", "span [mm]"], "given twice"),
        (["span", " "], "no name"),
        (["span", "LABEL"], "is the label"),
        (["a", "b", "c"], "WINGSPAN_MAX_FEATURES"),
    ],
)
def test_bad_lists_of_features(train, features, message):
    with pytest.raises(InvalidInput, match=message):
        train("span,label\n1,1\n2,2\n", features=features, max_features=2)


def test_same_features():
    mass = split_unit("mass")
    assert same_features([SPAN, mass], [split_unit("wing_span [cm]"), split_unit("Mass")])
    assert not same_features([SPAN, mass], [mass, SPAN])
    assert not same_features([SPAN], [split_unit("Wing span [mm]")])
    assert not same_features([SPAN], [SPAN, mass])


@pytest.mark.parametrize(("name", "factor"), [("Wing.span..mm.", 0.1), ("Wing.span.cm.", 1)])
def test_rs_dots_stand_for_brackets(name, factor):
    assert match_columns(["Length..left.", name], [SPAN, split_unit("Length (left)")]) == [
        (1, factor),
        (0, 1),
    ]


def test_a_letter_beside_another_letter_is_no_unit(train, ask):
    names = ["Length (m)", "Length (f)"]
    specimens = train("Length (f),Length (m),label\n1,2,A\n3,4,B\n", features=names)
    assert [(feature.name, feature.unit) for feature in specimens.features] == [
        (name, None) for name in names
    ]
    assert specimens.values[0].tolist() == [2, 1]
    assert ask("Length (m),x\n2,1\n", features=[("Length (m)", None)]).values.tolist() == [[2]]
    assert train("Length (m),label\n1,A\n3,B\n", features=names[:1]).features[0].unit == "m"
