"""Training and using a model in this process, with no server."""

import io
import threading
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Unpack, overload

from threadpoolctl import threadpool_limits

from wingspan.answers import Answers, concatenate
from wingspan.arguments import CountArguments, EvaluateArguments, PredictArguments, TrainArguments
from wingspan.data import Data, gathered, index_of, is_frame, to_payload
from wingspan.errors import InvalidInput
from wingspan.files import FilePath, write_model_file
from wingspan.operations import model_file
from wingspan.operations.additions import Parent
from wingspan.operations.counting import count
from wingspan.operations.evaluation import Contender, evaluate
from wingspan.operations.prediction import Predictor
from wingspan.operations.training import TrainingJob, check_options
from wingspan.progress import ignore_progress
from wingspan.schemas.assessment import Assessment
from wingspan.schemas.catch import Count, warn_of
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import (
    CountOptions,
    EvaluateOptions,
    Parsed,
    PredictOptions,
    TrainOptions,
    parse_options,
)
from wingspan.schemas.review import DryRun, Review
from wingspan.schemas.version import StoredVersion, Version, timestamp
from wingspan.svm import Asked
from wingspan.tables import Queries, open_upload, read_queries
from wingspan.tables.queries import frame_queries
from wingspan.tables.readers.frame import read_frame
from wingspan.tables.table import check_rows

# The limit on threads holds for the whole process, so one training must not lift another's.
_one_training = threading.Lock()


class Model:
    """One version of a model. `wingspan.train` and `wingspan.load` make one, and it never changes."""

    def __init__(self, stored: StoredVersion, specimens: bytes | None, limits: Limits) -> None:
        self._stored, self._specimens, self._limits = stored, specimens, limits
        self._predictor = Predictor(stored)

    def __repr__(self) -> str:
        stored = self._stored
        accuracy = f", {stored.evaluation.accuracy:.1%} held-out accuracy" if stored.evaluation else ""
        if stored.evaluation and stored.evaluation.elsewhere:
            accuracy += f", {stored.evaluation.elsewhere.accuracy:.1%} on new sources"
        return f"<wingspan.Model of {len(stored.classes)} classes from {stored.data.rows:,} rows{accuracy}>"

    @cached_property
    def version(self) -> Version:
        """What POST /train replies: the classes, theta, the evaluation, the suspects and the notes."""
        return Version.model_validate(self._stored.model_dump(include=set(Version.model_fields)))

    def predict(
        self, data: Data, *, labels: Data | None = None, **options: Unpack[PredictArguments]
    ) -> Answers:
        """Name each specimen of a file, a frame or a list of samples, or one sample."""
        data = gathered(data)
        parsed = _local_options(PredictOptions, options)
        queries, asked = self._read(data, labels, parsed), Asked(coverage=parsed.coverage)
        answers = concatenate(self._predictor.answer(queries, self._limits, asked, parsed.top))
        answers.index = index_of(data)
        answers.shift = self._predictor.shift(queries) if parsed.check else None
        warn_of(answers.shift)
        return answers

    def count(self, data: Data, *, labels: Data | None = None, **options: Unpack[CountArguments]) -> Count:
        """Estimate how many of each class a catch holds."""
        parsed = _local_options(CountOptions, options)
        found = count(open_upload(*to_payload(data, labels), parsed), parsed, self._predictor, self._limits)
        warn_of(found.shift)
        return found

    def evaluate(
        self, data: Data, *, labels: Data | None = None, **options: Unpack[EvaluateArguments]
    ) -> Assessment:
        """Test the model on labelled specimens. Those that it was trained on are left out, if it has them."""
        parsed = _local_options(EvaluateOptions, options)
        named = parsed.model_copy(update={"model": self._stored.model})
        found = evaluate(
            *to_payload(data, labels), named, [Contender(self._predictor, self._specimens)], self._limits
        )
        warn_of(found.shift)
        return found

    def save(self, path: FilePath) -> None:
        """Write the one JSON file that `wingspan.load` and a server's import read. It holds no specimens."""
        write_model_file(path, model_file.export_version(self._stored))

    def _read(self, data: Data, labels: Data | None, options: PredictOptions) -> Queries:
        spec = self._predictor.spec
        if is_frame(data) and labels is None and not (options.sheet or options.header_row):
            table = read_frame(data)  # with no detour through Parquet
            check_rows(len(table.row_numbers), self._limits)
            return frame_queries(table, spec, options)
        return read_queries(
            open_upload(*to_payload(data, labels), options),
            spec,
            self._limits,
            id_column=options.id,
            known_source=options.known_source,
        )


@overload
def train(
    data: Data,
    *,
    labels: Data | None = None,
    add_to: Model | None = None,
    dry_run: Literal[False] = False,
    **options: Unpack[TrainArguments],
) -> Model: ...
@overload
def train(
    data: Data,
    *,
    labels: Data | None = None,
    add_to: Model | None = None,
    dry_run: Literal[True],
    **options: Unpack[TrainArguments],
) -> Review: ...
def train(
    data: Data,
    *,
    labels: Data | None = None,
    add_to: Model | None = None,
    dry_run: bool = False,
    **options: Unpack[TrainArguments],
) -> Model | Review:
    """Fit a model to labelled specimens: a file, a pandas or polars frame, or a list of samples.

    `labels` is a second table that gives their labels, as a TPS file needs. With `add_to`, the fit is to that
    model's specimens and these, with that model's columns and options. The table is reviewed first, and
    `dry_run` gives that review alone.
    """
    limits, parsed, parent = Limits(), parse_options(TrainOptions, {**options, "dry_run": dry_run}), None
    if add_to is not None:
        if not isinstance(add_to, Model):
            raise InvalidInput("With no server, add_to= takes the Model to add to.", code="bad_option")
        parent = Parent.checked(add_to._stored, add_to._specimens, parsed)
        parsed = parent.inherit(parsed).model_copy(
            update={"model": options.get("model", parent.version.model)}
        )
    check_options(parsed, limits)
    content, content_type = to_payload(data, labels)
    job = TrainingJob(content_type, parsed, limits, parent)
    with _one_training, threadpool_limits(1):  # as on a server: more threads would round otherwise
        result = job(io.BytesIO(content), ignore_progress)
    if isinstance(result, DryRun):
        return result.review
    stamp = {"version": (result.version.parent or 0) + 1, "created_at": timestamp()}
    return Model(result.version.model_copy(update=stamp), result.specimens, limits)


def load(path: FilePath) -> Model:
    """Read a file that `Model.save` or a server's export wrote. It is only ever parsed as data."""
    limits = Limits()
    return Model(model_file.read_version(Path(path).expanduser(), limits), None, limits)


def _local_options(kind: type[Parsed], given: Mapping[str, Any]) -> Parsed:
    for name in ("model", "version"):
        if given.get(name) is not None:
            raise InvalidInput(
                f"The option {name}= is for a server's store. Use wingspan.Client.", code="bad_option"
            )
    return parse_options(kind, given)
