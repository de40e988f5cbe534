"""The codec of POST /predict: any table in, and JSON or the caller's own rows as CSV out."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from app.service.prediction.codec import Decoded, Reply
from wingspan.answers import Answers
from wingspan.media import JSON, JSON_LINES, TEXTS
from wingspan.operations.prediction import Predictor
from wingspan.schemas.catch import Shift
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import PredictOptions
from wingspan.svm import Asked
from wingspan.tables import (
    Queries,
    Upload,
    csv_chunks,
    is_quick_text,
    json_chunks,
    media_type,
    open_upload,
    read_queries,
)

NOTE_CHARACTERS = 300  # proxies refuse long headers


class TableCodec(NamedTuple):
    content_type: str
    options: PredictOptions
    as_csv: bool

    def is_light(self, body: bytes, predictor: Predictor) -> bool:
        if (kind := media_type(self.content_type)) in (JSON, JSON_LINES):
            return not self.as_csv
        upload = Upload(body, self.content_type, self.options)
        return kind in TEXTS.values() and is_quick_text(upload, predictor.spec)

    def decode(self, body: bytes, predictor: Predictor, limits: Limits) -> Decoded:
        upload = open_upload(body, self.content_type, self.options)
        queries = read_queries(
            upload, predictor.spec, limits, self.as_csv, self.options.id, self.options.known_source
        )
        encode = partial(self._encode, predictor, queries)
        return Decoded(queries, encode, Asked(coverage=self.options.coverage), self.options.top)

    def _encode(self, predictor: Predictor, queries: Queries, blocks: Iterable[Answers]) -> Reply:
        shift = predictor.shift(queries) if self.options.check else None
        if self.as_csv:
            return _as_csv(predictor, queries, blocks, shift)
        return Reply({"content-type": JSON}, json_chunks(blocks, shift))


def csv_headers(
    name: str, model: str, version: int, notes: Sequence[str], shift: Shift | None
) -> dict[str, str]:
    """What a JSON reply would say beside its rows."""
    headers = {
        "content-type": "text/csv; charset=utf-8",
        "content-disposition": f'attachment; filename="{name}.csv"',
        "wingspan-model": model,
        "wingspan-version": str(version),
    }
    if notes:
        headers["wingspan-notes"] = json.dumps([note[:NOTE_CHARACTERS] for note in notes[:3]])
    if shift:
        headers["wingspan-shift"] = json.dumps(shift.detail[: 2 * NOTE_CHARACTERS])
    return headers


def _as_csv(predictor: Predictor, queries: Queries, blocks: Iterable[Answers], shift: Shift | None) -> Reply:
    headers = csv_headers("predictions", predictor.name, predictor.version, queries.notes, shift) | {
        "wingspan-rows": str(len(queries.values) - len(queries.errors)),
        "wingspan-unanswered": str(len(queries.errors)),
    }
    if queries.new_source is not None:
        headers["wingspan-new-source"] = str(np.delete(queries.new_source, list(queries.errors)).sum())

    def counted() -> Iterator[Answers]:
        unfamiliar = 0
        for answers in blocks:
            unfamiliar += int(answers.unfamiliar.sum())
            yield answers
        headers["wingspan-unfamiliar"] = str(unfamiliar)

    return Reply(headers, csv_chunks(queries, counted(), shift))
