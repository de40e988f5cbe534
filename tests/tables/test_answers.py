import numpy as np
import pytest

from wingspan.tables.writers.csv_answers import beside_own_cells
from wingspan.tables.writers.csv_text import few_rows, many_rows


@pytest.fixture
def answer(ask):
    def lines(body, added, suffix=".csv"):
        output = b"".join(beside_own_cells(ask(body, suffix, keep_cells=True), [added]))
        assert output.startswith(b"\xef\xbb\xbf")
        return output.decode("utf-8-sig").split("\r\n")[:-1]

    return lines


def test_rows_come_back_as_typed_with_the_answers(answer):
    added = {
        "label": ["Käfer", None],
        "score": np.array([-0.5, np.nan]),
        "odd": [False, None],
        "p": np.array([np.nan, 0.25]),
    }
    assert answer('Title\nid,span,weight\n007,1.50,-2\n"a, b",NA,3\n', added) == [
        "id,span,weight,label,score,odd,p",
        "007,1.50,-2,Käfer,-0.5,false,",
        '"a, b",NA,3,,,,0.25',
    ]


@pytest.mark.parametrize(
    ("body", "row"),
    [
        ("span;weight\n-1,5;2\n", "-1,5;2;-0,25"),
        ("span;weight\n1;2\n", "1;2;-0,25"),
        ("span;weight\n1.5;2\n", "1.5;2;-0.25"),
        ("span\tweight\n1,5\t2\n", "1,5;2;-0,25"),
        ("span\tweight\n1.5\t2\n", "1.5,2,-0.25"),
    ],
)
def test_the_callers_separator_and_decimal_mark_are_followed(answer, body, row):
    assert answer(body, {"score": np.array([-0.25])})[1] == row


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1"])
def test_formulas_stay_text(answer, text):
    header, row = answer(f"id,span,weight,{text}\n{text},-1e-3,+2,x\n", {"=b": np.array([text], object)})
    assert header == f"id,span,weight,'{text.strip()},'=b"
    assert row == f"'{text},-1e-3,+2,x,'{text}"


def test_added_names_are_never_taken_for_the_callers(answer):
    lines = answer("span,weight,Label,predicted label\n1,2,a,b\n", {"label": ["c"]})
    assert lines == ["span,weight,Label,predicted label,predicted_predicted_label", "1,2,a,b,c"]


def test_json_samples_become_rows(answer):
    body = '[{"span": 1.5, "weight": 2, "tags": ["a"]}, {"weight": -3, "span": null, "ok": true}]'
    assert answer(body, {"label": ["Bee", None]}, ".json") == [
        "span,weight,tags,ok,label",
        '1.5,2,"[""a""]",,Bee',
        ",-3,,true,",
    ]


def test_empty_rows_keep_their_places_within_and_between_blocks(ask):
    queries = ask("span,weight\n\n1,2\n\n3,4\n\n\n5,6\n7,8\n", keep_cells=True)
    blocks = [{"n": np.array(part)} for part in ([1.5, 2.5], [3.5], [4.5])]
    lines = b"".join(beside_own_cells(queries, blocks)).decode("utf-8-sig").split()
    assert lines == ["span,weight,n", ",,", "1,2,1.5", ",,", "3,4,2.5", ",,", ",,", "5,6,3.5", "7,8,4.5"]


@pytest.mark.parametrize("style", [(",", False), (";", False), (";", True)])
def test_both_writers_give_the_same_bytes(style):
    random = np.random.default_rng(0)
    numbers = random.normal(size=2000) * 10.0 ** random.integers(-30, 30, 2000)
    numbers[:5] = np.nan, 0, -0.0, 3, 1e15
    letters = [*'=+-@ \t\r\n",;.1e5é＝a']
    texts = ["".join(random.choice(letters, size)) for size in random.integers(0, 5, 2000)]
    columns = [numbers, texts, random.choice([True, False, None], 2000).tolist(), [None] * 2000]
    assert few_rows(columns, *style).split(b"\r\n") == many_rows(columns, *style).split(b"\r\n")
