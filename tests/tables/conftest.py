import io

import pytest
import xlsxwriter

from app.options import ColumnOptions, FileOptions
from app.settings import Limits
from app.tables import MEDIA_TYPES, Upload, read_queries, read_specimens
from app.version import Feature


def _upload(body, suffix=".csv", sheet=None):
    return Upload(
        body.encode() if isinstance(body, str) else body, MEDIA_TYPES[suffix], FileOptions(sheet=sheet)
    )


@pytest.fixture
def upload():
    return _upload


@pytest.fixture
def train():
    def read(body, suffix=".csv", features=("span", "weight"), label=None, sheet=None, **limits):
        return read_specimens(
            _upload(body, suffix, sheet), ColumnOptions(features=features, label=label), Limits(**limits)
        )

    return read


@pytest.fixture
def ask():
    def read(body, suffix=".csv", features=(("span", "cm"), ("weight", "g")), keep_cells=False, **limits):
        features = [Feature(name=name, unit=unit) for name, unit in features]
        return read_queries(_upload(body, suffix), features, Limits(**limits), keep_cells)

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
