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
FEW_ROWS = 20  # up to here, a request does better to take its rows from the text of its whole batch
ROW = b'{"label":'
NEXT_ROW = b"," + ROW  # no class's name can hold this, since its quotes would be escaped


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
    """Writes all numbers as one JSON list, and puts the reply's fixed text in place of the commas. That is
    several times quicker than building two dictionaries for every row."""

    def __init__(self, predictor: Predictor) -> None:
        first, *others = names = [orjson.dumps(name) for name in predictor.classes]
        by_class = [b",%b:" % name for name in others]
        if predictor.calibrated:
            self._within_row, last = [*by_class, b'},"probabilities":{%b:' % first, *by_class], b"}"
        else:
            self._within_row, last = by_class, b'},"probabilities":null'
        self._starts = [b'%b,"scores":{%b:' % (name, first) for name in names]
        self._ends = [last + b',"unfamiliar":false}', last + b',"unfamiliar":true}']
        # At 2 × label + unfamiliar: the end of a row with that flag, and the start of one with that label.
        joints = [end + NEXT_ROW + start for start in self._starts for end in self._ends]
        self._joints = np.array(joints, dtype=object)
        about = {"model": predictor.name, "version": predictor.version, "synthetic": predictor.synthetic}
        self._opening = orjson.dumps(about)[:-1] + b',"predictions":[' + ROW
        self._step = max(1, SCORES_PER_CHUNK // len(names))

    def chunks(self, queries: Queries, scored: Scored) -> Iterator[bytes]:
        count, errors, step = len(queries.values), queries.errors, self._step
        for start in range(0, count, step):
            yield NEXT_ROW if start else self._opening
            part = scored if count <= step else scored.part(start, start + step)
            if count > FEW_ROWS and not errors:
                yield self._text(part.prediction)
                continue
            rows = part.by_row(self._rows)
            for row in errors.keys() & range(start, start + len(rows)) if errors else ():
                rows[row - start] = orjson.dumps(NO_ANSWER | {"error": errors[row]}).removeprefix(ROW)
            yield NEXT_ROW.join(rows)
        yield b"]}"

    def _rows(self, prediction: Prediction) -> list[bytes]:
        return self._text(prediction).split(NEXT_ROW)

    def _text(self, prediction: Prediction) -> bytes:
        """The rows, less the ROW that opens the first."""
        labels, numbers, probabilities, unfamiliar = prediction
        if probabilities is not None:
            numbers = np.concatenate((numbers, probabilities), axis=1)
        after_each = [*self._within_row, self._ends[bool(unfamiliar[-1])]] * len(labels)
        width = numbers.shape[1]
        after_each[width - 1 : -1 : width] = self._joints.take(2 * labels[1:] + unfamiliar[:-1]).tolist()
        written = orjson.dumps(numbers.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)
        template = b"%b" + written[1:-1].replace(b",", b"%b") + b"%b"
        return template % (self._starts[labels[0]], *after_each)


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
