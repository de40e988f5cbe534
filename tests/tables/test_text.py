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


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("unit", ["µm", "µg", "°C", "‰"])
def test_a_unit_may_be_the_only_letter_beyond_ascii(train, encoding, unit):
    specimens = train(table("12", 30).replace("span", f"span [{unit}]").encode(encoding))
    assert specimens.features[0] == Feature("span", unit)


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
        (["カブトムシ", "アゲハ", "バッタ"], "cp932"),
        (["딱정벌레", "나비", "메뚜기"], "cp949"),
        (["Čmelák", "Včela", "Střevlík"], "cp1250"),
    ],
)
def test_other_code_pages_are_offered_charset_and_read_with_it(train, labels, encoding):
    body = table(labels, 30).encode(encoding)
    assert "which gives" in (note := train(body).notes[0]) and "charset=" in note
    assert train(body, charset=encoding).classes == sorted(labels)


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
