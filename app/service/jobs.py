"""What a worker process does with a request's body.

A `version` is a pickled `Predictor`.
"""

from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np

from app.service.prediction.codec import Codec
from app.service.prediction.totals import Totals
from app.service.workers import versions
from app.service.workers.spool import rewrite
from app.service.workers.worker import Files
from wingspan import tables
from wingspan.answers import Answers
from wingspan.operations import alignment, counting, evaluation, model_file
from wingspan.operations.training import TrainingJob
from wingspan.progress import Progress
from wingspan.schemas.alignment import AlignOptions
from wingspan.schemas.catch import Count
from wingspan.schemas.columns import Columns
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import CountOptions, EvaluateOptions, FileOptions
from wingspan.schemas.review import DryRun
from wingspan.schemas.version import StoredVersion


def train(job: TrainingJob, files: Files, progress: Progress) -> StoredVersion | DryRun:
    """Writes the specimens to a second file. Unpickling many would hold up the server's event loop."""
    table, specimens = files
    outcome = job(table, progress)
    if isinstance(outcome, DryRun):
        return outcome
    rewrite(specimens, [outcome.specimens or b""])
    return outcome.version


def predict(codec: Codec, version: bytes, file: IO[bytes], limits: Limits) -> tuple[dict[str, str], Totals]:
    """Replaces the request in `file` with the reply."""
    predictor = versions.unpickled(version)
    request, totals = codec.decode(file.read(), predictor, limits), Totals()

    def blocks() -> Iterator[Answers]:
        for answers in predictor.answer(request.queries, limits, request.asked, request.top):
            unanswered = np.flatnonzero(answers.unanswered).tolist()
            totals.add(answers.unfamiliar, answers.typicality, answers.probabilities, unanswered)
            yield answers

    reply = request.encode(blocks())
    rewrite(file, reply.chunks)
    return reply.headers, totals


def evaluate(
    content_type: str,
    options: EvaluateOptions,
    with_specimens: Sequence[tuple[bytes, bytes | None]],
    are_few: bool,
    file: IO[bytes],
    limits: Limits,
) -> None:
    """Replaces the request with the JSON reply, which for many classes would hold up the event loop."""
    contenders = [versions.contender(version, specimens, are_few) for version, specimens in with_specimens]
    found = evaluation.evaluate(file.read(), content_type, options, contenders, limits)
    rewrite(file, [found.model_dump_json().encode()])


def count(content_type: str, options: CountOptions, version: bytes, file: IO[bytes], limits: Limits) -> Count:
    upload = tables.open_upload(file.read(), content_type, options)
    return counting.count(upload, options, versions.unpickled(version), limits)


def align(content_type: str, options: AlignOptions, version: bytes, file: IO[bytes], limits: Limits) -> None:
    """Replaces the request with the JSON reply."""
    upload = tables.open_upload(file.read(), content_type, options)
    found = alignment.align(upload, options, versions.unpickled(version), limits)
    rewrite(file, [found.model_dump_json().encode()])


def describe(content_type: str, options: FileOptions, file: IO[bytes], limits: Limits) -> Columns:
    return tables.describe(tables.open_upload(file.read(), content_type, options), limits)


def specimens_to_csv(file: IO[bytes], limits: Limits) -> None:
    from wingspan.tables import specimens

    rewrite(file, [specimens.as_csv(file.read())])


def read_model_file(file: IO[bytes], limits: Limits) -> StoredVersion:
    return model_file.import_version(file.read(), limits)
