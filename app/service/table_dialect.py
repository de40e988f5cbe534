"""The dialect of POST /predict: any table in, and JSON or the caller's own rows as CSV out."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from app.options import PredictOptions
from app.service.predictor import COMPUTED_FIELDS, Answers, Predictor, Reply, best_classes, part_of
from app.settings import Limits
from app.tables import Queries, answers_csv, open_upload, read_queries

JSON_HEADERS = {"content-type": "application/json"}
NO_ANSWER = dict.fromkeys(COMPUTED_FIELDS)
SCORES_PER_CHUNK = 100_000
FEW_ROWS = 4
NOTE_CHARACTERS = 300  # proxies refuse long headers
_HOLE = orjson.Fragment(b"\0")  # JSON never holds this byte


class TableDialect(NamedTuple):
    content_type: str
    options: PredictOptions
    as_csv: bool
    light: bool
    wants_probabilities: bool = True

    def read(self, body: bytes, predictor: Predictor, limits: Limits) -> Queries:
        upload = open_upload(body, self.content_type, self.options)
        return read_queries(upload, predictor.expected, limits, self.as_csv, self.options.id)

    def write(self, predictor: Predictor, queries: Queries, answers: Answers) -> Reply:
        top = self.options.top
        if not self.as_csv:
            writer = _json_writer(predictor, queries.from_file, queries.ids is not None, top)
            return Reply(JSON_HEADERS, writer.chunks(queries, answers))
        headers = {
            "content-type": "text/csv; charset=utf-8",
            "content-disposition": 'attachment; filename="predictions.csv"',
            "wingspan-model": predictor.name,
            "wingspan-version": str(predictor.version),
        }
        if queries.notes:
            headers["wingspan-notes"] = json.dumps([note[:NOTE_CHARACTERS] for note in queries.notes[:3]])
        return Reply(headers, [answers_csv(queries, _csv_columns(predictor, queries, answers, top))])


class _JsonWriter:
    """Few rows are built as dictionaries. For many it is over twice as quick to write each field for all
    rows at once, and deal the pieces out between the fixed parts of a row."""

    def __init__(self, predictor: Predictor, numbered: bool, named: bool, top: int | None) -> None:
        self._classes, self._top = predictor.classes, top
        row: dict[str, object] = {name: _HOLE for name, has in (("row", numbered), ("id", named)) if has}
        row |= NO_ANSWER
        for name, values in predictor.fields.items():
            row[name] = _HOLE if values.ndim == 1 else dict.fromkeys(predictor.classes, _HOLE)
        # Fixed parts at the even places, and a hole for a value at each odd one.
        self._line = re.split(b"(\0)", orjson.dumps(row) + b",")
        about = {"model": predictor.name, "version": predictor.version, "synthetic": predictor.synthetic}
        self._opening = orjson.dumps(about)[:-1] + b',"predictions":['
        self._step = max(1, SCORES_PER_CHUNK // len(predictor.classes))

    def chunks(self, queries: Queries, answers: Answers) -> Iterator[bytes]:
        count, step = len(queries.values), self._step
        if queries.ids is not None:
            answers = {"id": np.array(queries.ids, object)} | answers
        if queries.from_file:
            answers = {"row": np.asarray(queries.row_numbers)} | answers
        for start in range(0, count, step):
            part = answers if count <= step else part_of(answers, start, start + step)
            rows = min(step, count - start)
            pieces = self._by_row(part) if self._top or rows <= FEW_ROWS else self._pieces(part, rows)
            width = len(pieces) // rows
            for row in queries.filled.keys() & range(start, start + rows) if queries.filled else ():
                last = (row - start + 1) * width - 1
                pieces[last] = b'%b,"filled":%b},' % (pieces[last][:-2], orjson.dumps(queries.filled[row]))
            for row in queries.errors.keys() & range(start, start + rows) if queries.errors else ():
                known = {name: answers[name].item(row) for name in ("row", "id") if name in answers}
                at, error = (
                    (row - start) * width,
                    orjson.dumps(known | NO_ANSWER | {"error": queries.errors[row]}),
                )
                pieces[at : at + width] = [error + b","] + [b""] * (width - 1)
            yield b"," if start else self._opening
            yield b"".join(pieces)[:-1]
        yield b'],"notes":%b}' % orjson.dumps(queries.notes) if queries.notes else b"]}"

    def _by_row(self, answers: Answers) -> list[bytes]:
        """One piece for each row."""
        names: Iterable[list[str]] = repeat(self._classes)
        if self._top:
            best = best_classes(answers["scores"], self._top)
            names = np.array(self._classes, object)[best].tolist()
        fields: list[Iterable[object]] = []
        for values in answers.values():
            if values is None or values.ndim == 1:
                fields.append(repeat(None) if values is None else values.tolist())
            else:
                kept = np.take_along_axis(values, best, axis=1) if self._top else values
                fields.append(map(dict, map(zip, names, kept.tolist())))
        return [orjson.dumps(dict(zip(answers, row))) + b"," for row in zip(*fields)]  # noqa: B905

    def _pieces(self, answers: Answers, rows: int) -> list[bytes]:
        pieces, width, hole = self._line * rows, len(self._line), 1
        for texts in (_texts(values) for values in answers.values() if values is not None):
            each = len(texts) // rows
            for column in range(each):
                pieces[hole + 2 * column :: width] = texts[column::each]
            hole += 2 * each
        return pieces


def _texts(values: NDArray[Any]) -> list[bytes]:
    """The JSON of each item."""
    if values.dtype.hasobject:  # text may hold a comma, but no line end
        return orjson.dumps(values.tolist(), option=orjson.OPT_INDENT_2)[4:-2].split(b",\n  ")
    return orjson.dumps(values.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")


_json_writer = lru_cache(maxsize=64)(_JsonWriter)


def _csv_columns(predictor: Predictor, queries: Queries, answers: Answers, top: int | None) -> dict[str, Any]:
    """A column for each field. Of the probabilities it has the label's alone, and the scores come last."""
    count, errors, unanswered = len(answers["label"]), queries.errors, list(queries.errors)
    columns: dict[str, Any] = {}
    for name, values in answers.items():
        if name == "probabilities":
            columns["probability"] = np.full(count, np.nan) if values is None else values.max(axis=1)
        elif values is not None and values.ndim == 1:
            columns[name] = values if values.dtype.kind == "f" else values.astype(object)
    scores = zip(predictor.classes, answers["scores"].T, strict=True)
    by_class = (
        _ranked(predictor, answers, top) if top else {f"score {name}": column for name, column in scores}
    )
    for values in (*columns.values(), *by_class.values()):
        values[unanswered] = None
    if filled := queries.filled:
        columns["filled"] = [", ".join(filled[row]) if row in filled else None for row in range(count)]
    if errors:
        columns["error"] = [errors.get(row) for row in range(count)]
    return columns | by_class


def _ranked(predictor: Predictor, answers: Answers, top: int) -> dict[str, Any]:
    columns, rows = {}, np.arange(len(answers["label"]))
    for rank, classes in enumerate(best_classes(answers["scores"], top).T, 1):
        columns[f"class {rank}"] = np.array(predictor.classes, object)[classes]
        if answers["probabilities"] is not None:
            columns[f"probability {rank}"] = answers["probabilities"][rows, classes]
        columns[f"score {rank}"] = answers["scores"][rows, classes]
    return columns
