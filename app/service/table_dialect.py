"""The dialect of POST /predict: any table in, and JSON or the caller's own rows as CSV out."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, cast
from weakref import ref

import numpy as np

from app.media import JSON, JSON_LINES, TEXTS
from app.options import PredictOptions
from app.service.answering import Reply
from app.service.json_answers import JsonWriter
from app.service.predictor import Answers, Predictor, best_classes
from app.settings import Limits
from app.tables import Queries, Upload, answers_csv, is_quick_text, media_type, open_upload, read_queries

JSON_HEADERS = {"content-type": "application/json"}
NOTE_CHARACTERS = 300  # proxies refuse long headers


@lru_cache(maxsize=64)
def _json_writer(predictor: ref[Predictor], numbered: bool, named: bool, top: int | None) -> JsonWriter:
    """By a weak reference, so that the cache keeps no model in memory."""
    return JsonWriter(cast(Predictor, predictor()), numbered, named, top)


class TableDialect(NamedTuple):
    content_type: str
    options: PredictOptions
    as_csv: bool
    wants_probabilities: bool = True

    def is_light(self, body: bytes, predictor: Predictor) -> bool:
        if (kind := media_type(self.content_type)) in (JSON, JSON_LINES):
            return not self.as_csv
        upload = Upload(body, self.content_type, self.options)
        return kind in TEXTS.values() and is_quick_text(upload, predictor.expected.wanted)

    def read(self, body: bytes, predictor: Predictor, limits: Limits) -> Queries:
        upload = open_upload(body, self.content_type, self.options)
        return read_queries(upload, predictor.expected, limits, self.as_csv, self.options.id)

    def write(self, predictor: Predictor, queries: Queries, blocks: Iterable[Answers]) -> Reply:
        top = self.options.top
        if not self.as_csv:
            writer = _json_writer(ref(predictor), queries.from_file, queries.ids is not None, top)
            return Reply(JSON_HEADERS, writer.chunks(queries, blocks))
        headers = {
            "content-type": "text/csv; charset=utf-8",
            "content-disposition": 'attachment; filename="predictions.csv"',
            "wingspan-model": predictor.name,
            "wingspan-version": str(predictor.version),
        }
        if queries.notes:
            headers["wingspan-notes"] = json.dumps([note[:NOTE_CHARACTERS] for note in queries.notes[:3]])
        return Reply(headers, answers_csv(queries, _csv_columns(predictor, queries, blocks, top)))


def _csv_columns(
    predictor: Predictor, queries: Queries, blocks: Iterable[Answers], top: int | None
) -> Iterator[dict[str, Any]]:
    """A column for each field. Of the probabilities it has the label's alone, and the scores come last."""
    filled, errors, rows = queries.filled, queries.errors, range(0)
    for answers in blocks:
        rows = range(rows.stop, rows.stop + len(answers["label"]))
        columns: dict[str, Any] = {}
        for name, values in answers.items():
            if name == "probabilities":
                columns["probability"] = np.full(len(rows), np.nan) if values is None else values.max(axis=1)
            elif values is not None and values.ndim == 1:
                columns[name] = values
        scores = zip(predictor.classes, answers["scores"].T, strict=True)
        by_class = (
            _ranked(predictor, answers, top) if top else {f"score {name}": each for name, each in scores}
        )
        if errors:
            unanswered = np.array([row in errors for row in rows])
            for part in (columns, by_class):
                for name, values in part.items():
                    part[name] = np.where(unanswered, np.nan if values.dtype.kind == "f" else None, values)
        if filled:
            columns["filled"] = [", ".join(filled[row]) if row in filled else None for row in rows]
        if errors:
            columns["error"] = list(map(errors.get, rows))
        yield columns | by_class


def _ranked(predictor: Predictor, answers: Answers, top: int) -> dict[str, Any]:
    columns, rows = {}, np.arange(len(answers["label"]))
    for rank, classes in enumerate(best_classes(answers["scores"], top).T, 1):
        columns[f"class {rank}"] = np.array(predictor.classes, object)[classes]
        if answers["probabilities"] is not None:
            columns[f"probability {rank}"] = answers["probabilities"][rows, classes]
        columns[f"score {rank}"] = answers["scores"][rows, classes]
    return columns
