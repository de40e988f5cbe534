"""Answers as the JSON of POST /predict."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

import numpy as np
import orjson

from wingspan.answers import COMPUTED_FIELDS, FIELDS, Answers, best_classes

ROWS_PER_CHUNK = 200  # whose dictionaries stay in the processor's cache
NO_ANSWER = {name: None for name in COMPUTED_FIELDS if not FIELDS[name].sparse}

Row = dict[str, Any]


def json_chunks(blocks: Iterable[Answers]) -> Iterator[bytes]:
    is_first = True
    for answers in blocks:
        count = len(answers)
        for start in range(0, count, ROWS_PER_CHUNK):
            yield _opening(answers) if is_first else b","
            is_first = False
            part = answers if count <= ROWS_PER_CHUNK else answers.rows(start, start + ROWS_PER_CHUNK)
            yield orjson.dumps(_rows(part))[1:-1]
    yield b'],"notes":%b}' % orjson.dumps(answers.notes) if answers.notes else b"]}"


def _opening(answers: Answers) -> bytes:
    about = {"model": answers.model, "version": answers.version, "synthetic": answers.synthetic}
    return orjson.dumps(about).removesuffix(b"}") + b',"predictions":['


def _rows(answers: Answers) -> list[Row]:
    rows: list[Row] = [{} for _ in range(len(answers))]
    best = best_classes(answers.scores, answers.top) if answers.top else None
    for name, spec in FIELDS.items():
        values = getattr(answers, name)
        if values is None and not spec.computed:
            continue
        if values is None:
            cells: Iterable[Any] = repeat(None)
        else:
            cells = _by_class(values, answers, best) if spec.heading else values.tolist()
        for row, cell in zip(rows, cells):  # noqa: B905 (checking lengths would double its time)
            if not spec.sparse or cell:
                row[name] = cell
    if answers.error is not None:
        for at in np.flatnonzero(answers.unanswered).tolist():
            rows[at] |= NO_ANSWER
    return rows


def _by_class(values: Any, answers: Answers, best: Any) -> Iterable[Row]:
    """With `best`, only those classes of each row."""
    if best is None:
        return map(dict, map(zip, repeat(answers.classes), values.tolist()))
    names = np.array(answers.classes, object)[best]
    return map(dict, map(zip, names.tolist(), np.take_along_axis(values, best, axis=1).tolist()))
