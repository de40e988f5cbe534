"""A client of a running server, with one method for each of its native calls."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, Unpack, overload

import numpy as np
import orjson

from wingspan.answers import FIELDS, Answers, Field
from wingspan.arguments import (
    CountArguments,
    EvaluateArguments,
    FileArguments,
    PredictArguments,
    ServerTrainArguments,
)
from wingspan.data import Data, gathered, index_of, to_payload
from wingspan.files import FilePath, Payload, write_model_file, write_new
from wingspan.media import JSON
from wingspan.progress import ignore_progress
from wingspan.schemas.alignment import Alignment, AlignOptions
from wingspan.schemas.assessment import Assessment
from wingspan.schemas.base import Schema
from wingspan.schemas.catch import Count, Shift, warn_of
from wingspan.schemas.columns import Columns
from wingspan.schemas.decision_map import DecisionMap
from wingspan.schemas.options import (
    DEFAULT_MODEL,
    DEFAULT_URL,
    CountOptions,
    EvaluateOptions,
    FileOptions,
    MapOptions,
    Options,
    PageOptions,
    PredictOptions,
    StoreOptions,
    TrainOptions,
    VersionOptions,
    as_query,
    model_path,
    parse_options,
)
from wingspan.schemas.registry import Live, LossHistory, ModelEntry, Models, VersionEntry, Versions
from wingspan.schemas.review import DryRun, Review
from wingspan.schemas.version import Version
from wingspan.transport import Transport

Reply = TypeVar("Reply", bound=Schema)


class Client:
    """Where a method takes a `version`, None is the live one. `timeout` bounds each wait, in seconds."""

    def __init__(
        self, url: str = DEFAULT_URL, key: str | None = None, *, timeout: float | None = None
    ) -> None:
        self._transport = Transport(url, key, timeout)

    def __repr__(self) -> str:
        return f"<wingspan.Client of {self._transport.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    @overload
    def train(
        self,
        data: Data,
        *,
        labels: Data | None = None,
        dry_run: Literal[False] = False,
        **options: Unpack[ServerTrainArguments],
    ) -> Version: ...
    @overload
    def train(
        self,
        data: Data,
        *,
        labels: Data | None = None,
        dry_run: Literal[True],
        **options: Unpack[ServerTrainArguments],
    ) -> Review: ...
    def train(
        self,
        data: Data,
        *,
        labels: Data | None = None,
        dry_run: bool = False,
        **options: Unpack[ServerTrainArguments],
    ) -> Version | Review:
        """Fit and store a new version or, with `dry_run`, only review the table."""
        key, progress = options.pop("idempotency_key", None), options.pop("progress", ignore_progress)
        query = _query(TrainOptions, options, dry_run=dry_run or None)
        reply = self._transport.train(query, to_payload(data, labels), key, progress)
        return DryRun.model_validate(reply).review if dry_run else Version.model_validate(reply)

    def predict(
        self,
        data: Data,
        *,
        labels: Data | None = None,
        model: str = DEFAULT_MODEL,
        version: int | None = None,
        **options: Unpack[PredictArguments],
    ) -> Answers:
        """Name each specimen of a file, a frame or a list of samples, or one sample."""
        data = gathered(data)
        query = _query(PredictOptions, options, model=model, version=version)
        top = query.pop("top", None)  # the arrays hold every class
        answers = _answers(
            orjson.loads(self._transport.call("POST", "/predict", query, to_payload(data, labels)).content)
        )
        answers.top, answers.index = top and int(top), index_of(data)
        warn_of(answers.shift)
        return answers

    def count(
        self,
        data: Data,
        *,
        labels: Data | None = None,
        model: str = DEFAULT_MODEL,
        version: int | None = None,
        **options: Unpack[CountArguments],
    ) -> Count:
        """Estimate how many of each class a catch holds."""
        query = _query(CountOptions, options, model=model, version=version)
        found = self._call(Count, "POST", "/count", query, to_payload(data, labels))
        warn_of(found.shift)
        return found

    def evaluate(
        self,
        data: Data,
        *,
        labels: Data | None = None,
        model: str = DEFAULT_MODEL,
        version: int | Sequence[int] | None = None,
        **options: Unpack[EvaluateArguments],
    ) -> Assessment:
        """Test a version on labelled specimens that are new to it, or compare two."""
        query = _query(EvaluateOptions, options, model=model, version=version)
        found = self._call(Assessment, "POST", "/evaluate", query, to_payload(data, labels))
        warn_of(found.shift)
        return found

    def align(
        self,
        data: Data,
        *,
        labels: Data | None = None,
        model: str = DEFAULT_MODEL,
        version: int | None = None,
        id: str | None = None,
        **options: Unpack[FileArguments],
    ) -> Alignment:
        """Each wing's aligned landmarks, with the mean shape of the class that it is named as."""
        query = _query(AlignOptions, options, model=model, version=version, id=id)
        return self._call(Alignment, "POST", "/align", query, to_payload(data, labels))

    def columns(self, data: Data, *, labels: Data | None = None, **options: Unpack[FileArguments]) -> Columns:
        """Describe a table's columns, to pick the features and the label from."""
        return self._call(Columns, "POST", "/columns", _query(FileOptions, options), to_payload(data, labels))

    def loss(self, *, model: str = DEFAULT_MODEL, version: int | None = None) -> LossHistory:
        """A version's training history."""
        return self._call(
            LossHistory, "GET", "/loss", _query(VersionOptions, {}, model=model, version=version)
        )

    def models(self) -> list[ModelEntry]:
        """Every model, with its live version."""
        return self._call(Models, "GET", "/models").models

    def versions(
        self, model: str = DEFAULT_MODEL, *, limit: int | None = None, before: int | None = None
    ) -> list[VersionEntry]:
        """A model's versions, newest first."""
        query = _query(PageOptions, {}, limit=limit, before=before)
        return self._call(Versions, "GET", f"{model_path(model)}/versions", query).versions

    def version(self, version: int | None = None, *, model: str = DEFAULT_MODEL) -> Version:
        """A version, as `train` gave it."""
        return self._call(Version, "GET", self._transport.version_path(model, version))

    def decision_map(
        self,
        version: int | None = None,
        *,
        model: str = DEFAULT_MODEL,
        x: int | None = None,
        y: int | None = None,
        separating: bool = False,
    ) -> DecisionMap:
        """A version's decision regions, for drawing."""
        query = _query(MapOptions, {}, x=x, y=y, separating=separating)
        return self._call(DecisionMap, "GET", f"{self._transport.version_path(model, version)}/map", query)

    def specimens(self, path: FilePath, *, model: str = DEFAULT_MODEL, version: int | None = None) -> None:
        """Write the rows that a version was trained on to a new CSV file."""
        reply = self._transport.call("GET", f"{self._transport.version_path(model, version)}/specimens")
        write_new(path, reply.content)

    def export_version(
        self, path: FilePath, *, model: str = DEFAULT_MODEL, version: int | None = None
    ) -> None:
        """Write a version to a model file, which `wingspan.load` reads."""
        reply = self._transport.call("GET", f"{self._transport.version_path(model, version)}/export")
        write_model_file(path, reply.content)

    def import_version(
        self,
        path: FilePath,
        *,
        model: str = DEFAULT_MODEL,
        promote: bool | None = None,
        comment: str | None = None,
    ) -> Version:
        """Store a model file as the next version."""
        query = _query(StoreOptions, {}, promote=promote, comment=comment)
        body = Payload(Path(path).expanduser().read_bytes(), JSON)
        return self._call(Version, "POST", f"{model_path(model)}/versions", query, body)

    def live(self, model: str = DEFAULT_MODEL) -> Live:
        """The live version's number, and when each earlier one went live."""
        return self._call(Live, "GET", f"{model_path(model)}/live")

    def promote(self, version: int, *, model: str = DEFAULT_MODEL) -> Live:
        """Promote or roll back to a version."""
        body = Payload(orjson.dumps({"version": version}, option=orjson.OPT_SERIALIZE_NUMPY), JSON)
        return self._call(Live, "PUT", f"{model_path(model)}/live", body=body)

    def delete_version(self, version: int, *, model: str = DEFAULT_MODEL) -> None:
        """Delete a version that is not live, with its specimens."""
        self._transport.call("DELETE", self._transport.version_path(model, version))

    def delete_model(self, model: str) -> None:
        """Delete a model with all its versions and specimens."""
        self._transport.call("DELETE", model_path(model))

    def health(self) -> bool:
        """True, or else it raises `Unavailable`."""
        return bool(self._transport.call("GET", "/health").json()["live"])

    def ready(self) -> bool:
        """True, or else it raises `Unavailable` with the cause."""
        return bool(self._transport.call("GET", "/ready").json()["ready"])

    def metrics(self) -> str:
        """In Prometheus' text format."""
        return self._transport.call("GET", "/metrics").text

    def _call(
        self,
        reply: type[Reply],
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        body: Payload | None = None,
    ) -> Reply:
        return reply.model_validate_json(self._transport.call(method, path, query, body).content)


def _query(kind: type[Options], options: Mapping[str, Any], **others: object) -> dict[str, Any]:
    """Checked here, since a query string cannot show an empty list, nor a list where one value belongs."""
    given = {**options, **others}
    parse_options(kind, given)
    query = as_query(kind, given)
    if query.get("features") == []:
        query["features"] = [""]  # which is refused, where none would mean the default ones
    return query


def _answers(reply: Mapping[str, Any]) -> Answers:
    """The reverse of `json_chunks`."""
    rows = reply["predictions"]
    classes = list(next(row["scores"] for row in rows if row["scores"]))
    arrays = {
        name: _array([row.get(name) for row in rows], spec, len(classes)) for name, spec in FIELDS.items()
    }
    return Answers(
        model=reply["model"],
        version=reply["version"],
        synthetic=reply["synthetic"],
        classes=classes,
        notes=reply.get("notes", []),
        shift=Shift.model_validate(reply["shift"]) if "shift" in reply else None,
        **arrays,
    )


def _array(cells: list[Any], spec: Field, classes: int) -> Any:
    if all(cell is None for cell in cells) and spec.kind is not bool:
        return None
    if spec.heading:
        return np.array([list(cell.values()) if cell else [np.nan] * classes for cell in cells], float)
    if spec.kind in (int, float, bool):
        return np.array(cells, spec.kind)  # None becomes NaN, or False
    return np.fromiter(cells, object, len(cells))
