"""TPS, the landmark format of Rohlf's tps programs.

A record is `LM=n`, then n pairs of coordinates, then optional lines of `KEYWORD=value`. Numbers that follow
`CURVES=`, `OUTLINES=` or their like are no landmarks.
"""

import math
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from wingspan.arrays import Floats
from wingspan.errors import InvalidInput, listing, quote
from wingspan.schemas.landmarks import SCALE
from wingspan.schemas.limits import Limits
from wingspan.tables.cleaning.numbers import is_missing
from wingspan.tables.columns import ArrayColumn, Column, ListColumn
from wingspan.tables.readers.text import to_utf8
from wingspan.tables.table import MAX_COLUMNS, Table, check_area, check_columns, check_rows, check_unpacked
from wingspan.tables.upload import Upload

_TEXT_FIELDS = ("ID", "IMAGE", "COMMENT")
_TRACINGS = {"CURVES", "OUTLINES", "POINTS", "CHAIN", "RADII", "RADIIXY"}
_BYTES_PER_LINE = 64  # about what Python spends on one

_KEYWORD = re.compile(r'^[ \t"]*+([A-Za-z]\w*+)[ \t]*+=(.*)', re.MULTILINE)
_COMMENT = re.compile(r"#.*")
_COMMENT_AFTER_TEXT = re.compile(r"\s#\s.*")  # since `wing #3` is a name
_GAP = re.compile(r'[;"]|,(?=\s)')
# The one comma of a line that has no other gap is no decimal mark.
_COMMA_PAIR = re.compile(r"^([ \t]*+[^\s,]++),(?=[^\s,]++[ \t]*+$)", re.MULTILINE)
_NO_NUMBER = re.compile(r"[^-+.\deE\s]")
_THREE_IN_A_LINE = re.compile(r"\s*+\S++[ \t]++\S++[ \t]++\S++[ \t]*+(\n|$)")


@dataclass(slots=True)
class _Record:
    declared: str  # what follows `LM=`
    coordinates: "array[float]" = field(default_factory=lambda: array("d"))
    fields: dict[str, str] = field(default_factory=dict)
    problem: str | None = None
    has_tracings: bool = False

    def fault(self, landmarks: int | None = None) -> str | None:
        """Why it cannot be used, where a record has so many `landmarks`."""
        found = len(self.coordinates) / 2
        if self.problem:
            return self.problem
        if self.declared != f"{found:g}":
            return f"it has {len(self.coordinates):,} coordinates after {quote(f'LM={self.declared}', 20)}"
        if not found:
            return "it has no landmarks"
        return f"it has {found:g} landmarks, not {landmarks}" if landmarks not in (None, found) else None


def read_tps(upload: Upload, landmarks: int | None, limits: Limits) -> Table:
    """A row for each record. One that has not so many `landmarks`, by default the commonest, is broken."""
    text, notes = to_utf8(upload.body, upload.charset)
    lines = text.count(b"\n")
    check_unpacked(lines * _BYTES_PER_LINE, f"A TPS file of {lines:,} lines", limits)
    records = _records(text.decode(), limits)
    landmarks = landmarks or _commonest_count(records)
    names = [f"{axis}{number}" for number in range(1, landmarks + 1) for axis in "xy"]
    header = [*names, *_TEXT_FIELDS, SCALE]
    check_columns(len(header))
    check_area(len(records), len(header), limits)

    values, broken = np.full((len(records), len(names)), np.nan), dict[str, list[int]]()
    for row, record in enumerate(records):
        if fault := record.fault(landmarks):
            broken.setdefault(fault, []).append(row)
        else:
            values[row] = record.coordinates
    _blank_missing_landmarks(values.reshape(-1, 2), upload.options.literal_numbers)
    scales = np.array([_scale(record.fields.get(SCALE, "")) for record in records])
    columns: list[Column] = [*map(ArrayColumn, values.T)]
    columns += [ListColumn([record.fields.get(name) for record in records]) for name in _TEXT_FIELDS]
    columns.append(ArrayColumn(scales))
    return Table(
        header,
        columns.__getitem__,
        np.arange(1, len(records) + 1),
        broken={reason: np.array(rows) for reason, rows in broken.items()},
        notes=[*notes, *_notes(records, landmarks, scales)],
        landmarks=landmarks,
        default_features=names if np.isnan(scales).all() else [*names, SCALE],
    )


def _records(text: str, limits: Limits) -> list[_Record]:
    records: list[_Record] = []
    for keyword, value, block in _sections(text):
        if keyword == "LM3":
            raise _three_dimensions()
        if keyword == "LM":
            check_rows(len(records) + 1, limits)
            count = _COMMENT.sub("", value).strip(' \t,;"')
            records.append(_Record(count.lstrip("0") or count[:1]))
        elif not records:
            raise _no_tps(f"has {quote(keyword, 20)} before its first LM")
        _add(records[-1], keyword, value, block)
    if not records:
        raise _no_tps("has no line that starts with LM=")
    return records


def _sections(text: str) -> Iterator[tuple[str, str, str]]:
    """Each keyword, the rest of its line, and the lines up to the next keyword."""
    found = _KEYWORD.search(text)
    while found:
        following = _KEYWORD.search(text, found.end())
        yield found[1].upper(), found[2], text[found.end() : following.start() if following else None]
        found = following


def _add(record: _Record, keyword: str, value: str, block: str) -> None:
    if keyword in _TEXT_FIELDS:
        record.fields[keyword] = _COMMENT_AFTER_TEXT.sub("", value).strip().strip('"')
    elif keyword == SCALE:
        record.fields[keyword] = _COMMENT.sub("", value).strip(' \t;"')
    if keyword in _TRACINGS:
        record.has_tracings |= value.strip() != "0"
    elif keyword in ("LM", SCALE, *_TEXT_FIELDS) and not block.isspace():
        _add_coordinates(record, _COMMENT.sub("", block))


def _add_coordinates(record: _Record, block: str) -> None:
    block = _GAP.sub(" ", block) if "," in block or ";" in block or '"' in block else block
    if "," in block:
        block = _COMMA_PAIR.sub(r"\1 ", block).replace(",", ".")
    cells = block.split(maxsplit=MAX_COLUMNS)
    check_columns(len(record.coordinates) + len(cells))
    if record.declared == f"{len(cells) / 3:g}" and _THREE_IN_A_LINE.match(block):
        raise _three_dimensions()
    numbers = _numbers(cells, is_plain=not _NO_NUMBER.search(block))
    record.coordinates.extend(numbers)
    if any(map(math.isinf, numbers)):
        cell = next(cell for cell, number in zip(cells, numbers, strict=True) if math.isinf(number))
        record.problem = f"{quote(cell, 24)} among its coordinates is no number"


def _numbers(cells: list[str], is_plain: bool) -> list[float]:
    if is_plain:
        with suppress(ValueError):
            return list(map(float, cells))
    return list(map(_number, cells))


def _number(cell: str) -> float:
    """NaN if it is missing, and infinite if it cannot be read."""
    if is_missing(cell := cell.replace("−", "-")):
        return math.nan
    try:
        return math.inf if _NO_NUMBER.search(cell) else float(cell)
    except ValueError:
        return math.inf


def _scale(text: str) -> float:
    scale = _number(text.replace(",", "."))
    return scale if 0 < scale < math.inf else math.nan


def _commonest_count(records: Sequence[_Record]) -> int:
    counts = Counter(len(record.coordinates) // 2 for record in records if not record.fault())
    if not counts:
        raise InvalidInput(
            f"No record of the TPS file can be used, the first because {records[0].fault()}. Curves and "
            "outlines count only once they have been made landmarks.",
            code="no_usable_rows",
        )
    return max(counts, key=lambda count: (counts[count], count))


def _blank_missing_landmarks(points: Floats, literal: bool) -> None:
    """tpsDig writes a missing one as -1 -1. A lone -1 is a real place where others are negative too."""
    missing = np.isnan(points).any(axis=1)
    if not literal:
        marked = points == -1
        missing |= marked.all(axis=1) if ((points < 0) & ~marked).any() else marked.any(axis=1)
    points[missing] = np.nan


def _notes(records: Sequence[_Record], landmarks: int, scales: Floats) -> Iterator[str]:
    def named(rows: Sequence[int]) -> str:
        return listing((_name(records[row], row) for row in rows), len(rows), 5)

    if unusable := [row for row, record in enumerate(records) if record.fault(landmarks)]:
        yield f"These records do not have {landmarks} readable landmarks: {named(unusable)}."
    if traced := sum(record.has_tracings for record in records):
        yield f"Curves and outlines were skipped, in {traced:,} of the {len(records):,} records."
    unscaled = np.flatnonzero(np.isnan(scales)).tolist()
    if unread := [row for row in unscaled if not is_missing(records[row].fields.get(SCALE, ""))]:
        yield f"A SCALE that is no positive number was read as missing: {named(unread)}."


def file_name(image: str) -> str:
    """An `IMAGE` may be a path of any system."""
    return image.replace("\\", "/").rpartition("/")[2]


def _name(record: _Record, row: int) -> str:
    name = file_name(record.fields.get("IMAGE", "")) or record.fields.get("ID")
    return f"row {row + 1} ({quote(name, 40)})" if name else f"row {row + 1}"


def _three_dimensions() -> InvalidInput:
    return InvalidInput(
        "The TPS file has landmarks in three dimensions, and only those in two can be read. Align them "
        "elsewhere, and send their coordinates as the columns of a table.",
        code="unreadable_file",
    )


def _no_tps(cause: str) -> InvalidInput:
    return InvalidInput(
        f"The file cannot be read as TPS, since it {cause}. Each record starts with LM= and its number of "
        "landmarks.",
        code="unreadable_file",
    )
