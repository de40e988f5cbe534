"""The dialects of POST /predict: any table in, and JSON or the caller's own rows as CSV out."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import orjson

from app.service.predictor import Predictor, Reply
from app.settings import Limits
from app.svm import Prediction
from app.tables import Queries, Upload, answers_csv, media_type, read_queries

JSON_HEADERS = {"content-type": "application/json"}
SCORES_PER_CHUNK = 100_000


class TableDialect(NamedTuple):
    content_type: str
    sheet: str | None
    as_csv: bool
    light: bool

    def read(self, body: bytes, predictor: Predictor, limits: Limits) -> Queries:
        upload = Upload(body, self.content_type, self.sheet)
        return read_queries(upload, predictor.features, limits, keep_cells=self.as_csv)

    def write(self, predictor: Predictor, queries: Queries, prediction: Prediction) -> Reply:
        if not self.as_csv:
            return Reply(JSON_HEADERS, _json_chunks(predictor, queries.errors, prediction))
        headers = {
            "content-type": "text/csv; charset=utf-8",
            "content-disposition": 'attachment; filename="predictions.csv"',
            "wingspan-model": predictor.name,
            "wingspan-version": str(predictor.version),
        }
        return Reply(headers, [answers_csv(queries, _csv_columns(predictor, queries.errors, prediction))])


@lru_cache(maxsize=64)
def table_dialect(content_type: str, sheet: str | None, as_csv: bool) -> TableDialect:
    from_json = media_type(content_type) == "application/json"
    return TableDialect(content_type, sheet, as_csv, light=from_json and not as_csv)


class _Templates(NamedTuple):
    """A reply's fixed text, with `%b` for each number. Filling it in is several times quicker than
    building two dictionaries for every row."""

    opening: bytes
    by_label: list[bytes]
    by_unfamiliar: list[bytes]


def _literal(value: object) -> bytes:
    return orjson.dumps(value).replace(b"%", b"%%")


@lru_cache(maxsize=64)
def _templates(predictor: Predictor) -> _Templates:
    names = [_literal(name) for name in predictor.classes]
    by_class = b"{" + b",".join(name + b":%b" for name in names) + b"}"
    numbers = (
        b',"scores":' + by_class + b',"probabilities":' + (by_class if predictor.calibrated else b"null")
    )
    about = {"model": predictor.name, "version": predictor.version, "synthetic": predictor.synthetic}
    return _Templates(
        opening=orjson.dumps(about)[:-1] + b',"predictions":[',
        by_label=[b'{"label":' + name for name in names],
        by_unfamiliar=[numbers + b',"unfamiliar":false}', numbers + b',"unfamiliar":true}'],
    )


def _json_chunks(predictor: Predictor, errors: dict[int, str], prediction: Prediction) -> Iterator[bytes]:
    opening, by_label, by_unfamiliar = _templates(predictor)
    yield opening
    step = max(1, SCORES_PER_CHUNK // len(by_label))
    for start in range(0, len(prediction.labels), step):
        part = slice(start, start + step)
        answers = zip(prediction.labels[part].tolist(), prediction.unfamiliar[part].tolist(), strict=True)
        rows = [by_label[label] + by_unfamiliar[unfamiliar] for label, unfamiliar in answers]
        numbers = prediction.scores[part]
        if prediction.probabilities is not None:
            numbers = np.concatenate((numbers, prediction.probabilities[part]), axis=1)
        if errors:
            unanswered = [row for row in range(len(rows)) if start + row in errors]
            numbers = np.delete(numbers, unanswered, axis=0)
            for row in unanswered:
                blank = dict.fromkeys(("label", "scores", "probabilities", "unfamiliar"))
                rows[row] = _literal(blank | {"error": errors[start + row]})
        written = orjson.dumps(numbers.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
        if start:
            yield b","
        yield b",".join(rows) % (tuple(written.split(b",")) if written else ())
    yield b"]}"


def _csv_columns(predictor: Predictor, errors: dict[int, str], prediction: Prediction) -> dict[str, Any]:
    count, unanswered = len(prediction.labels), list(errors)
    labels = np.array(predictor.classes, dtype=object)[prediction.labels]
    unfamiliar = prediction.unfamiliar.astype(object)
    probabilities = prediction.probabilities
    confidence = np.full(count, np.nan) if probabilities is None else probabilities.max(axis=1)
    labels[unanswered] = unfamiliar[unanswered] = None
    confidence[unanswered] = prediction.scores[unanswered] = np.nan

    columns = {"label": labels.tolist(), "probability": confidence, "unfamiliar": unfamiliar.tolist()}
    if errors:
        columns["error"] = [errors.get(row) for row in range(count)]
    scores = zip(predictor.classes, prediction.scores.T, strict=True)
    return columns | {f"score {name}": column for name, column in scores}
