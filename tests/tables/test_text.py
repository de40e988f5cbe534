"""Encodings. The tables are synthetic."""

import pytest

from wingspan.errors import InvalidInput, UnsupportedMediaType
from wingspan.schemas.options import FileOptions
from wingspan.schemas.version import Feature
from wingspan.tables import ColumnSpec, Upload, is_quick_text

WESTERN = """Käfer Épeire Guêpe Araña Aranhão Øyenstikker Größe Città Linné José Ñandú Écaille Fabricius’
    “big” µ-moth Bombus–A Nässelfjäril Græshoppe Þingvellir Mehiläinen Cigarrón ×3 €5""".split()  # noqa: SIM905


def table(labels, rows):
    lines = (
        f"{labels[row % len(labels)]},{row % 7 + 1}.{row % 89},0.{row % 61 + 1}\n" for row in range(rows)
    )
    return "species,span,weight\n" + "".join(lines)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("rows", [2, 30, 3000])
def test_unicode_and_windows_1252_need_no_help(train, encoding, rows):
    for word in WESTERN:
        specimens = train(table([word, "Moth"], rows).encode(encoding))
        assert set(specimens.classes) == {word, "Moth"}
        assert ["cp1252" in note for note in specimens.notes] == [True] * (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_far_down_is_decoded(train, encoding):
    body = "span,weight,label\n" + "1,2,Moth\n" * 50_000 + "1,2,Épeire\n" + "1,2,Moth\n" * 700
    assert train(body.encode(encoding)).classes == ["Moth", "Épeire"]


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [
        (["Жук", "Бабочка", "Кузнечик"], "cp1251"),
        (["Käfer", "Grashüpfer", "Schmetterling"], "mac-roman"),
        (["Σκαθάρι", "Πεταλούδα"], "cp1253"),
        (["甲虫", "蝴蝶", "蚱蜢"], "gb18030"),
    ],
)
def test_other_code_pages_are_found_and_named(train, labels, encoding):
    specimens = train(table(labels, 30).encode(encoding))
    assert specimens.classes == sorted(labels)
    assert encoding in specimens.notes[0] and "charset=" in specimens.notes[0]


def test_a_charset_is_honoured(train):
    body = table(["Böcek", "Ağustos"], 4).encode("cp1254")
    assert train(body, charset='"Windows-1254"').classes == ["Ağustos", "Böcek"]
    with pytest.raises(InvalidInput, match="not text in 'utf-8'"):
        train(body, charset="UTF-8")
    for unknown in ("klingon", "zip"):
        with pytest.raises(UnsupportedMediaType, match=unknown):
            train(body, charset=unknown)


def test_the_charset_option_wins_over_the_content_type():
    options = FileOptions(charset="CP1250")
    assert Upload(b"", "text/csv; charset=utf-8", options).charset == "cp1250"


@pytest.mark.parametrize(
    ("body", "quick"),
    [
        (b'\xef\xbb\xbf"Span (cm)";x\r\n1;2\r\n', True),
        (b"Title\nspan\n1\n", False),
        (b"length\n1\n", False),
        (b"span\n" + b"1\n" * 1000, False),
        (b"span\n1" + b"," * 5000, False),
        ("span\n1\n".encode("utf-16"), False),
    ],
)
def test_only_small_text_under_the_wanted_header_counts_as_quick(upload, body, quick):
    assert is_quick_text(upload(body), ColumnSpec([Feature("span", "cm")])) is quick
