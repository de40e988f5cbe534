"""From a labelled table to a new version."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, NamedTuple

from wingspan import svm
from wingspan.dataset import Dataset
from wingspan.errors import InvalidInput, NoSuchColumn, listing, quote
from wingspan.operations import review
from wingspan.operations.additions import Parent, apply_addition, read_addition
from wingspan.operations.ancestry import records_after
from wingspan.operations.demo import is_made_up
from wingspan.operations.version import to_version
from wingspan.progress import Progress
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import TrainOptions
from wingspan.schemas.review import DryRun, Review
from wingspan.schemas.version import Source, StoredVersion
from wingspan.tables import (
    Collection,
    ColumnSpec,
    Upload,
    open_upload,
    positions_among,
    read_collection,
    to_dataset,
)

READING_SHARE = 0.1  # of the progress
MOST_MATCHED_ROWS = 250_000


class Trained(NamedTuple):
    version: StoredVersion
    specimens: bytes | None  # as Parquet


def check_options(options: TrainOptions, limits: Limits) -> None:
    """The refusals that need no table."""
    if options.folds == 1:
        raise InvalidInput(
            "Option 'folds': one fold holds nothing out. Use 2 to 20, or 0 for none.", code="bad_option"
        )
    if options.solver == "gradient_descent" and options.iterations > limits.max_iterations:
        raise InvalidInput(
            f"Option 'iterations' is past {limits.naming('max_iterations')}.", code="bad_option"
        )


class Live(NamedTuple):
    """The version that a new table would replace."""

    version: StoredVersion
    specimens: bytes | None

    @staticmethod
    def is_matched(version: StoredVersion) -> bool:
        """Whether the review wants its specimens. Matching very many costs as much as the fit, and a slip in
        so few rows that only matching would show it cannot move such a model."""
        return version.data.rows <= MOST_MATCHED_ROWS


class _Reviewed(NamedTuple):
    collection: Collection
    dataset: Dataset
    review: Review | None
    superseded: list[int]


@dataclass(frozen=True)
class TrainingJob:
    """All that a training needs beside the table. A server calls it in a worker process."""

    content_type: str
    options: TrainOptions
    limits: Limits
    parent: Parent | None = None
    live: Live | None = None  # None for an addition, and where there is only the demo to replace

    def __call__(self, file: IO[bytes], progress: Progress) -> Trained | DryRun:
        from wingspan.tables import specimens

        progress("reading", 0.0)
        options, limits, parent = self.options, self.limits, self.parent
        upload = open_upload(file.read(), self.content_type, options)
        sha256 = hashlib.sha256(upload.body + (upload.labels.body if upload.labels else b"")).hexdigest()
        collection, dataset, found, superseded = (
            self._add(upload, sha256, parent) if parent else self._replace(upload)
        )
        del upload  # the fit can use its memory
        if options.dry_run:
            return DryRun(review=found or review.of_first_table(dataset))
        if collection.spec.landmarks:  # which the features do not show, if they are only the first ones
            options = options.model_copy(update={"landmark_count": collection.spec.landmarks})

        def fit_progress(stage: str, fraction: float) -> None:
            progress(stage, READING_SHARE + (1 - READING_SHARE) * fraction)

        training = svm.train(dataset, options, limits, fit_progress)
        collection = collection.settled(training.source, training.found_id)
        spec, texts = collection.spec, collection.texts
        version = to_version(training, dataset, options, sha256, texts[spec.id] if spec.id else None)
        lineage = {
            "parent": parent and parent.version.version,
            "synthetic": parent.version.synthetic if parent else is_made_up(sha256, dataset.values),
            "id": spec.id,
            "group": spec.group,
            "source": spec.source and Source(name=spec.source, values=texts[spec.source].values()),
            "found_id": spec.found_id,
            "review": found and found.without_excerpts(),  # which the read key would see
            "superseded": superseded,
        }
        if parent and found:
            lineage["revised"] = parent.version.revised + found.relabelled + found.withdrawn
        version = version.model_copy(update=lineage)
        if before := parent or self.live:
            version = version.model_copy(update={"records": records_after(before.version, version)})
        rows = specimens.to_parquet(collection) if options.keep_specimens else None
        return Trained(version, rows)

    def _add(self, upload: Upload, sha256: str, parent: Parent) -> _Reviewed:
        changes, left_out = read_addition(upload, parent, self.limits)
        found = self._heed(review.of_addition(changes, parent.version, sha256))
        collection = apply_addition(changes, left_out, self.limits)
        superseded = (
            changes.superseded_after(parent.version.superseded) if self.options.keep_specimens else []
        )
        return _Reviewed(collection, to_dataset(collection, self.options, self.limits), found, superseded)

    def _replace(self, upload: Upload) -> _Reviewed:
        collection, live = self._read(upload), self.live
        if live and self.options.promote is None:  # its clients rely on its spellings too
            collection = collection.spelt_as(live.version.classes, live.version.categories)
        elif live:
            collection.notes[:0] = _on_respelt(live.version.classes, collection.labels.values())
        dataset = to_dataset(collection, self.options, self.limits)
        return _Reviewed(
            collection, dataset, live and self._heed(review.of_replacement(collection, *live)), []
        )

    def _heed(self, found: Review) -> Review:
        if found.stops and self.options.promote is None and not self.options.dry_run:
            raise review.refusal(found.findings, found)
        return found

    def _read(self, upload: Upload) -> Collection:
        """By the columns asked for. If defaults are among them and are not there, by the live version's."""
        given, live = self.options.model_fields_set, self.live and self.live.version
        try:
            return read_collection(upload, ColumnSpec.from_options(self.options, self.limits), self.limits)
        except NoSuchColumn:
            if not live or live.synthetic or {"features", "label"} <= given:
                raise
        borrowed: dict[str, object] = {"label": [live.label]}
        if "features" not in given:
            borrowed["features"] = list(map(str, live.features))
            borrowed["categories"] = [category.name for category in live.categories]
        if live.id or live.group:
            with suppress(NoSuchColumn):
                return self._read_with(upload, borrowed | {"id": live.id, "group": live.group})
        return self._read_with(upload, borrowed)

    def _read_with(self, upload: Upload, columns: dict[str, object]) -> Collection:
        given = self.options.model_fields_set
        taken = {name: value for name, value in columns.items() if value and name not in given}
        spec = ColumnSpec.from_options(self.options.model_copy(update=taken), self.limits)
        collection = read_collection(upload, spec, self.limits)
        collection.notes.append(f"Taken from the live version, being not given: {', '.join(taken)}.")
        return collection


def _on_respelt(known: list[str], classes: list[str]) -> Iterator[str]:
    places = zip(classes, positions_among(known, classes), strict=True)
    if pairs := [
        f"{quote(known[at])} as {quote(new)}" for new, at in places if at is not None and known[at] != new
    ]:
        yield f"This version spells some of the live version's classes anew: {listing(pairs, len(pairs), 5)}."
