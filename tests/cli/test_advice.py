import pytest

from app.cli.flags import as_flags
from tests.samples import as_csv, samples
from wingspan.errors import quote


@pytest.mark.parametrize(
    ("message", "restated"),
    [
        ("Name it with label=. Or not.", "Name it with --label. Or not."),
        ("Use add_to=live, or promote=true.", "Use --add-to live, or --promote."),
        ("With keep_specimens=false or tolerance=0.01.", "With --no-keep-specimens or --tolerance 0.01."),
        ("As in features='wing [cm]', then", "As in --features 'wing [cm]', then"),
        (
            "The version's 'na=0' and 'it's id=7' need na=0.",
            "The version's 'na=0' and 'it's id=7' need --na 0.",
        ),
        ("Give wing_span=5.1", "Give wing_span=5.1"),
    ],
)
def test_options_become_flags_and_the_users_text_stays(message, restated):
    assert as_flags(message) == restated


def test_no_text_of_a_user_ends_its_quotes():
    assert "--" not in as_flags(quote("wings' id=3"))


def test_a_problem_sets_its_remedies_and_its_http_advice_apart(server, model):
    problem = server.post("/predict", samples(1), model=model).json()
    assert problem["detail"].endswith(f"first. {problem['http_advice']}") and "remedies" not in problem
    server.train(samples(), model=model)
    fewer = as_csv([row for row in samples() if row["label"] != "Beetle"])
    remedies = server.post("/train", fewer, model=model).json()["remedies"]
    assert {"option": "add_to", "value": "live"} in remedies and len(remedies) == 3
