"""The dialects of POST /predict: any table in, and JSON or the caller's own rows as CSV out."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import orjson

from app.service.predictor import Predictor, Reply
from app.service.scored import Scored
from app.settings import Limits
from app.svm import Prediction
from app.tables import Queries, Upload, answers_csv, read_queries

JSON_HEADERS = {"content-type": "application/json"}
NO_ANSWER = dict.fromkeys(("label", "scores", "probabilities", "unfamiliar"))
SCORES_PER_CHUNK = 100_000


class TableDialect(NamedTuple):
    content_type: str
    sheet: str | None
    as_csv: bool
    light: bool
    wants_probabilities: bool = True

    def read(self, body: bytes, predictor: Predictor, limits: Limits) -> Queries:
        upload = Upload(body, self.content_type, self.sheet)
        return read_queries(upload, predictor.features, limits, keep_cells=self.as_csv)

    def write(self, predictor: Predictor, queries: Queries, scored: Scored) -> Reply:
        if not self.as_csv:
            return Reply(JSON_HEADERS, _json_writer(predictor).chunks(queries, scored))
        headers = {
            "content-type": "text/csv; charset=utf-8",
            "content-disposition": 'attachment; filename="predictions.csv"',
            "wingspan-model": predictor.name,
            "wingspan-version": str(predictor.version),
        }
        return Reply(
            headers, [answers_csv(queries, _csv_columns(predictor, queries.errors, scored.prediction))]
        )


class _JsonWriter:
    """Holds a reply's fixed text, with `%b` for each number. Filling that in is several times quicker than
    building two dictionaries for every row."""

    def __init__(self, predictor: Predictor) -> None:
        names = [orjson.dumps(name).replace(b"%", b"%%") for name in predictor.classes]
        by_class = b"{" + b",".join(name + b":%b" for name in names) + b"}"
        numbers = (
            b',"scores":' + by_class + b',"probabilities":' + (by_class if predictor.calibrated else b"null")
        )
        about = {"model": predictor.name, "version": predictor.version, "synthetic": predictor.synthetic}
        self._opening = orjson.dumps(about)[:-1] + b',"predictions":['
        self._by_label = [b'{"label":' + name for name in names]
        self._by_unfamiliar = [numbers + b',"unfamiliar":false}', numbers + b',"unfamiliar":true}']
        self._step = max(1, SCORES_PER_CHUNK // len(names))

    def chunks(self, queries: Queries, scored: Scored) -> Iterator[bytes]:
        count, errors, step = len(queries.values), queries.errors, self._step
        for start in range(0, count, step):
            rows = (scored if count <= step else scored.part(start, start + step)).by_row(self._rows)
            for row in errors.keys() & range(start, start + len(rows)) if errors else ():
                rows[row - start] = orjson.dumps(NO_ANSWER | {"error": errors[row]})
            yield b"," if start else self._opening
            yield b",".join(rows)
        yield b"]}"

    def _rows(self, prediction: Prediction) -> list[bytes]:
        labels, numbers, probabilities, unfamiliar = prediction
        if probabilities is not None:
            numbers = np.concatenate((numbers, probabilities), axis=1)
        written = orjson.dumps(numbers.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")
        answers = zip(labels.tolist(), unfamiliar.tolist(), strict=True)
        # JSON escapes line feeds, so one can part the rows.
        template = b"\n".join([self._by_label[label] + self._by_unfamiliar[flag] for label, flag in answers])
        return (template % tuple(written)).split(b"\n")


_json_writer = lru_cache(maxsize=64)(_JsonWriter)


def _csv_columns(predictor: Predictor, errors: dict[int, str], prediction: Prediction) -> dict[str, Any]:
    count, unanswered = len(prediction.labels), list(errors)
    labels = predictor.names_of(prediction.labels)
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
