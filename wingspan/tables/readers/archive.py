"""What must be known of a zipped workbook before calamine loads it.

calamine holds a sheet as a full rectangle, so one far cell in a tiny file can ask for terabytes.
"""

import io
import re
import zipfile
from xml.etree import ElementTree

from wingspan.schemas.limits import Limits
from wingspan.tables.table import check_unpacked

Merge = tuple[tuple[int, int], tuple[int, int]]  # The first and the last (row, column), from 0.

_BYTES_PER_CELL = 64  # calamine's copy and Python's.
# An xlsx cell with content. Cells that only carry a format close themselves, and take no memory.
_CELL = re.compile(rb"""<(?:\w+:)?c(?:\s(?:[^<>]*?\br\s*=\s*["']([A-Za-z]+)(\d+))?[^<>]*)?(?<!/)>""")
_ROW = re.compile(rb"""<(?:\w+:)?row\b(?:[^<>]*?\br\s*=\s*["'](\d+))?""")
_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})([1-9][0-9]{0,6})"')
_TEXT_COUNT = re.compile(rb"(sst\s[^<>]*)uniqueCount")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def inspect(body: bytes, limits: Limits) -> tuple[bytes, dict[str, list[Merge]] | None]:
    """A copy that is safe to load and, for ods, each sheet's merged cells, which calamine does not report."""
    output, merges = io.BytesIO(), None
    with zipfile.ZipFile(io.BytesIO(body)) as source, zipfile.ZipFile(output, "w") as copy:
        listed = {part.filename: part for part in source.infolist()}
        parts = {
            name: part for name, part in listed.items() if name.lower().endswith((".xml", ".rels", "type"))
        }
        check_unpacked(sum(part.file_size for part in parts.values()), "The workbook", limits)
        for name, part in parts.items():
            with source.open(part) as stream:
                xml = stream.read(part.file_size)  # No more than it declared.
            if name == "content.xml":
                merges = _inspect_ods(xml, limits)
            elif b"sheetData" in xml and not _plainly_fits(xml, limits):
                check_extent(*_xlsx_extent(xml), limits)
            # calamine reserves room for as many texts as the file claims, and aborts if it cannot.
            copy.writestr(name, _TEXT_COUNT.sub(rb"\1claimed", xml) if b"uniqueCount" in xml else xml)
    return output.getvalue(), merges


def check_extent(rows: int, columns: int, limits: Limits) -> None:
    what = f"A sheet that reaches row {rows:,} and column {columns:,}"
    check_unpacked(rows * columns * _BYTES_PER_CELL, what, limits)


def _plainly_fits(xml: bytes, limits: Limits) -> bool:
    """Whether the sheet declares a corner within the limit, and no cell may lie far past it.

    One search for such a cell takes a tenth of the time of reading every address.
    """
    if not (declared := _DECLARED_CORNER.search(xml, 0, 4096)):
        return False
    letters, last_column = _up_to(declared[1], b"A", b"Z")
    digits, last_row = _up_to(declared[2], b"0", b"9")
    if int(last_row) * _column_number(last_column) * _BYTES_PER_CELL > limits.max_unpacked_bytes:
        return False
    return not re.search(rb'c(?! r="(?=[A-Z])%b%b(?<=[0-9])")(?<=[<:]c)[\s>]' % (letters, digits), xml)


def _up_to(last: bytes, lowest: bytes, highest: bytes) -> tuple[bytes, bytes]:
    """A pattern for the numerals up to `last`, rounded up after its first place; and that rounding."""
    rest, any_one = len(last) - 1, b"[%b-%b]" % (lowest, highest)
    pattern = b"[%b-%b]?%b{0,%d}" % (lowest, last[:1], any_one, rest)
    return pattern, last[:1] + highest * rest


def _xlsx_extent(xml: bytes) -> tuple[int, int]:
    rows, letters, unplaced = 0, set(), False
    for cell in _CELL.finditer(xml):
        if cell[1]:
            letters.add(cell[1])
            rows = max(rows, int(cell[2]))
        else:
            unplaced = True
    columns = max(map(_column_number, letters), default=0)
    if unplaced:  # A cell with no address follows the one before it.
        pieces = _ROW.split(xml)
        row = 0
        for number in pieces[1::2]:
            row = int(number) if number else row + 1
            rows = max(rows, row)
        columns += max(len(re.findall(rb"<(?:\w+:)?c[\s/>]", piece)) for piece in pieces[::2])
    return rows, columns


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters.upper()[:-9:-1]))


def _inspect_ods(xml: bytes, limits: Limits) -> dict[str, list[Merge]]:
    def count(element: ElementTree.Element, what: str) -> int:
        return max(1, int(element.get(f"{_TABLE}number-{what}", 1)))

    by_sheet: dict[str, list[Merge]] = {}
    merges: list[Merge] = []
    row = height = width = earlier_cells = 0
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag == f"{_TABLE}table-row":
            column, next_row = 0, row + count(element, "rows-repeated")
            for cell in element:
                if (spanned := count(cell, "rows-spanned")) > 1:
                    merges.append(((row, column), (row + spanned - 1, column)))
                column += count(cell, "columns-repeated")
                if _VALUE_TYPE in cell.attrib or len(cell):
                    height, width = next_row, max(width, column)
            row = next_row
            element.clear()
        elif element.tag == f"{_TABLE}table":
            check_extent(height, width, limits)
            earlier_cells += height * width  # All the sheets of an ods are loaded at once.
            check_unpacked(earlier_cells * _BYTES_PER_CELL, "The workbook", limits)
            by_sheet[element.get(f"{_TABLE}name", "")], merges = merges, []
            row = height = width = 0
    return by_sheet
