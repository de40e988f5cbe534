"""Answers as the JSON of POST /predict."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np
import orjson

from wingspan.answers import COMPUTED_FIELDS, FIELDS, Answers, best_classes
from wingspan.arrays import Floats, Ints
from wingspan.schemas.catch import Shift

ROWS_PER_CHUNK = 200  # whose dictionaries stay in the processor's cache
FEW_CLASSES = 8
NO_ANSWER = {name: None for name in COMPUTED_FIELDS if not FIELDS[name].sparse}

Row = dict[str, Any]


def json_chunks(blocks: Iterable[Answers], shift: Shift | None = None) -> Iterator[bytes]:
    is_first = True
    for answers in blocks:
        count = len(answers.label)
        for start in range(0, count, ROWS_PER_CHUNK):
            if count == 1 and not answers.top and answers.error is None:
                text = orjson.dumps(_lone_row(answers))
            else:
                part = answers if count <= ROWS_PER_CHUNK else answers.rows(start, start + ROWS_PER_CHUNK)
                text = orjson.dumps(_rows(part))[1:-1]
            yield (_opening(answers.model, answers.version, answers.synthetic) if is_first else b",") + text
            is_first = False
    notes = b',"notes":%b' % orjson.dumps(answers.notes) if answers.notes else b""
    yield b"]%b%b}" % (notes, b',"shift":%b' % shift.model_dump_json().encode() if shift else b"")


@lru_cache(maxsize=256)
def _opening(model: str, version: int, synthetic: bool) -> bytes:
    about = {"model": model, "version": version, "synthetic": synthetic}
    return orjson.dumps(about).removesuffix(b"}") + b',"predictions":['


def _rows(answers: Answers) -> list[Row]:
    rows: list[Row] = [{} for _ in range(len(answers))]
    best = best_classes(answers.scores, answers.top) if answers.top else None
    for name, spec in FIELDS.items():
        values = getattr(answers, name)
        if values is None:
            _fill(rows if spec.computed else [], name, repeat(None))
        elif spec.sparse:
            for at in np.flatnonzero(values).tolist():
                rows[at][name] = values.item(at)
        else:
            _fill(rows, name, _by_class(values, answers.classes, best) if spec.heading else values.tolist())
    for at in np.flatnonzero(answers.unanswered).tolist():
        rows[at] |= NO_ANSWER
    return rows


def _lone_row(answers: Answers) -> Row:
    """The commonest request, in half the time."""
    row: Row = {}
    for name, spec in FIELDS.items():
        if (values := getattr(answers, name)) is None:
            if spec.computed:
                row[name] = None
        elif spec.heading:
            row[name] = dict(zip(answers.classes, values.tolist()[0]))  # noqa: B905
        elif not spec.sparse or values.item():
            row[name] = values.item()
    return row


def _by_class(values: Floats, classes: Sequence[str], best: Ints | None) -> Iterable[Row]:
    """With `best`, only those classes of each row."""
    if best is not None:
        names = np.array(classes, object)[best]
        return map(dict, map(zip, names.tolist(), np.take_along_axis(values, best, axis=1).tolist()))
    if len(classes) > FEW_CLASSES:
        return map(dict, map(zip, repeat(classes), values.tolist()))
    cells: list[Row] = [{} for _ in range(len(values))]
    for label, column in zip(classes, values.T.tolist(), strict=True):  # twice as quick as row by row
        _fill(cells, label, column)
    return cells


def _fill(rows: list[Row], key: str, cells: Iterable[Any]) -> None:
    for row, cell in zip(rows, cells, strict=False):
        row[key] = cell
