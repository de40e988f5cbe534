import io
import subprocess

import pytest
import xlsxwriter

from tests.needs import need_program
from wingspan.media import MEDIA_TYPES
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import FileOptions, TrainOptions
from wingspan.schemas.version import Feature
from wingspan.tables import (
    ColumnSpec,
    Upload,
    describe,
    read_collection,
    read_queries,
    to_dataset,
)


@pytest.fixture(params=["as small", "as large"])
def either_size(request, monkeypatch):
    """Small CSVs are split and written by the csv module, and large ones by polars."""
    if request.param == "as large":
        monkeypatch.setattr("wingspan.tables.upload.SMALL_AREA", 0)
        monkeypatch.setattr("wingspan.tables.writers.csv_answers.FEW_LINES", 0)


def _upload(body, suffix=".csv", sheet=None, charset=None, **options):
    return Upload(
        body.encode() if isinstance(body, str) else body,
        MEDIA_TYPES[suffix] + (f"; charset={charset}" if charset else ""),
        FileOptions(sheet=sheet, **options),
    )


@pytest.fixture
def upload():
    return _upload


def _upload_and_limits(body, suffix, given):
    limits = {name: given.pop(name) for name in list(given) if name in Limits.model_fields}
    return _upload(body, suffix, **given), Limits(**limits)


@pytest.fixture
def train(either_size):
    """Keywords are options or limits. Rows with gaps are left out unless `missing="fill"`."""

    def read(
        body, suffix=".csv", features=("span", "weight"), label=None, categories=(), missing="skip", **given
    ):
        upload, limits = _upload_and_limits(body, suffix, given)
        asked = TrainOptions(features=features, label=label, categories=categories, missing=missing)
        collection = read_collection(upload, ColumnSpec.from_options(asked, limits), limits)
        return to_dataset(collection, upload.options, limits)

    return read


@pytest.fixture
def ask(either_size):
    """For a model that was trained on values from 0.1 to 20."""

    def read(
        body,
        suffix=".csv",
        features=(("span", "cm"), ("weight", "g")),
        keep_cells=False,
        categories=(),
        fills=False,
        **given,
    ):
        upload, limits = _upload_and_limits(body, suffix, given)
        features = tuple(Feature(*feature) for feature in features)
        return read_queries(
            upload,
            ColumnSpec(features, categories, fills=fills, ranges=[(0.1, 20)] * len(features)),
            limits,
            keep_cells,
        )

    return read


@pytest.fixture
def columns(either_size):
    def read(body, suffix=".csv", **given):
        return describe(*_upload_and_limits(body, suffix, given))

    return read


@pytest.fixture
def workbook():
    """Makes an xlsx file of sheets given as rows. `edit` is then called with the book and its last sheet."""

    def write(edit=None, **sheets):
        output = io.BytesIO()
        with xlsxwriter.Workbook(output, {"default_date_format": "d-mmm"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)
            if edit:
                edit(book, sheet)
        return output.getvalue()

    return write


@pytest.fixture(scope="session")
def resaved(tmp_path_factory):
    """Has LibreOffice open an xlsx file and save it in the format of `suffix`."""
    folder = tmp_path_factory.mktemp("office")
    command = [need_program("localc"), f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]

    def convert(body, suffix):
        (folder / "book.xlsx").write_bytes(body)
        saving = ["--convert-to", suffix[1:], "--outdir", "saved", "book.xlsx"]
        subprocess.run([*command, *saving], cwd=folder, check=True, capture_output=True, timeout=120)
        return (folder / "saved" / f"book{suffix}").read_bytes()

    return convert
