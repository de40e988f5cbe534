"""A sheet's merged cells, which fastexcel does not report."""

import io
import re
import zipfile
from pathlib import PurePosixPath
from xml.etree import ElementTree

import numpy as np

from app.tables.table import Integers

_MERGE = re.compile(rb"""mergeCell\s+ref\s*=\s*["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")


def merged_rows(workbook: bytes, sheet: str) -> dict[bytes, Integers]:
    """By the letters of their leftmost column, the first and last row of each range, as (ranges, 2)."""
    with zipfile.ZipFile(io.BytesIO(workbook)) as parts:
        by_name = {PurePosixPath(path).name.lower(): path for path in parts.namelist()}

        def entry(part: str, attribute: str, value: str) -> dict[str, str]:
            elements = ElementTree.fromstring(parts.read(by_name[part])).iterfind(".//*")
            return next(element.attrib for element in elements if element.get(attribute) == value)

        # The namespace of `r:id` differs between strict and transitional files.
        link = next(text for key, text in entry("workbook.xml", "name", sheet).items() if key.endswith("}id"))
        target = entry("workbook.xml.rels", "Id", link)["Target"].lower().lstrip("./")
        xml = parts.read(next(path for path in parts.namelist() if path.lower().endswith(target)))
    ranges: dict[bytes, list[tuple[int, int]]] = {}
    for letters, first, last in _MERGE.findall(xml):
        ranges.setdefault(letters, []).append((int(first), int(last)))
    return {letters: np.array(sorted(rows)) for letters, rows in ranges.items()}
