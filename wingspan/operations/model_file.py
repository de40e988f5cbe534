"""A version as one JSON file, which holds all that answering needs and none of the user's rows.

    {"wingspan_model": 1, "sha256": "…", "content": {…}}

It is only ever parsed as data. Anyone can write a checksum, so the content is checked too.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from pydantic import ValidationError

from wingspan import svm
from wingspan.errors import InvalidInput, TooLarge, quote
from wingspan.operations.shift import find_shift
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import INHERITED, TrainOptions
from wingspan.schemas.version import PlottedRows, StoredVersion
from wingspan.svm import notes
from wingspan.svm.probabilities import COVERAGES
from wingspan.svm.shape import find_landmarks
from wingspan.tables.readers.json_text import check_depth, load_json

FORMAT = 1  # An unknown field is refused anyway, so raise this only if a known one changes its meaning.


def export_version(version: StoredVersion) -> bytes:
    content = _without_specimens(version).model_dump(exclude={"live", "held_back"})
    document = {"wingspan_model": FORMAT, "sha256": _checksum(content), "content": content}
    return orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE)


def import_version(body: bytes, limits: Limits) -> StoredVersion:
    if len(body) > limits.max_model_bytes:
        raise TooLarge(f"The model file has more bytes than {limits.naming('max_model_bytes')}.")
    try:
        version = StoredVersion.model_validate(_content(body, limits), extra="forbid")
        TrainOptions.model_validate(version.given | {"model": version.model})
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = quote(".".join(map(str, first["loc"])) or "content")
        if first["type"] == "extra_forbidden":
            raise _newer(f"has the field {place}, which this Wingspan does not know") from None
        raise _damaged(f"{place} is wrong: {first['msg']}") from None
    _check_limits(version, limits)
    for part, fits in _agreements(version).items():
        if not fits:
            raise _damaged(f"its part {quote(part)} does not fit the rest")
    if not _can_answer(version):
        raise _damaged("its theta, transform and calibration do not fit each other")
    return _without_specimens(version)


def read_version(path: Path, limits: Limits) -> StoredVersion:
    with path.open("rb") as file:
        return import_version(file.read(limits.max_model_bytes + 1), limits)


def _without_specimens(version: StoredVersion) -> StoredVersion:
    """Most notes go too, since they quote ids and cells. Those on how far the model can be trusted stay."""
    evaluation, kept_notes = version.evaluation, list[str]()
    if evaluation:
        kept_notes += notes.on_evaluation(evaluation, version.options)
    if evaluation and version.source:
        kept_notes += notes.on_source(version.source.name, evaluation, bool(version.new_source_temperature))
    return version.model_copy(
        update={
            "live": False,
            "held_back": None,
            "parent": None,
            "review": None,
            "records": [],
            "superseded": [],
            "suspects": [],
            "notes": kept_notes,
            "sample": PlottedRows(values=[], classes=[], medians=version.sample.medians),
            "ranges": version.known_ranges(),  # which the oldest versions take from their sample
            "data": version.data.model_copy(update={"kept": False}),
        }
    )


def _checksum(content: Any) -> str:
    """Of the values and not their spelling, so that a JSON library or git may reformat the file."""
    as_floats = json.loads(orjson.dumps(content), parse_int=float, parse_float=lambda text: float(text) + 0.0)
    return hashlib.sha256(json.dumps(as_floats, sort_keys=True).encode()).hexdigest()


def _content(body: bytes, limits: Limits) -> Any:
    try:
        document = load_json(body, limits)
        check_depth(document, limits)
    except InvalidInput:
        if b'"wingspan_model"' in body:
            raise _damaged("it is no longer JSON, and may have been cut short") from None
        document = None
    found = document.get("wingspan_model") if type(document) is dict else None
    if type(found) is not int or found < 1:
        raise InvalidInput(
            "This is not a model file. Make one with `wingspan export`, or with Model.save in Python.",
            code="bad_model_file",
        )
    if found > FORMAT:
        raise _newer(f"is in format {found}, and this Wingspan reads up to {FORMAT}")
    if document.get("sha256") != _checksum(document.get("content")):
        raise _damaged("its checksum shows that it was changed")
    return document.get("content")


def _check_limits(version: StoredVersion, limits: Limits) -> None:
    texts = [version.classes, *(category.values for category in version.categories)]
    sizes = {
        "max_features": ("features", len(version.features) + len(version.categories)),
        "max_classes": ("classes, or values of a category", max(map(len, texts))),
        "max_coefficients": ("coefficients", len(version.terms) * len(version.classes)),
        "max_label_length": (
            "characters in a label",
            max((len(text) for each in texts for text in each), default=0),
        ),
    }
    for limit, (what, size) in sizes.items():
        if size > getattr(limits, limit):
            raise InvalidInput(
                f"The model has {size:,} {what}, past {limits.naming(limit)}.", code="model_too_large"
            )


def _agreements(version: StoredVersion) -> dict[str, bool]:
    classes, evaluation = len(version.classes), version.evaluation
    sizes = [len(category.values) for category in version.categories]
    agreements = {
        "classes": len(set(version.classes)) == classes > 1,
        "ranges": len(version.ranges or ()) == len(version.features) > 0,
        "categories": [len(shares) for shares in version.transform.shares or ()] == sizes and all(sizes),
        "options": (version.transform.cloud is not None) == (version.options.missing == "fill"),
        "shape": (version.transform.shape is not None) == version.options.shape and _is_a_shape(version),
        "temperature": all(
            each is None or each > 0 for each in (version.temperature, version.new_source_temperature)
        ),
        "thresholds": all(
            each is None or len(each) == len(COVERAGES)
            for each in (version.thresholds, version.new_source_thresholds)
        ),
        "new_source_temperature": not version.new_source_temperature
        or bool(version.source and version.new_source_thresholds),
        "history": len(version.history) > 0,
        "given": version.given.keys() <= INHERITED,
    }
    if mixture := version.mixture:
        agreements["mixture"] = (
            mixture.classes == sorted(mixture.classes)
            and set(mixture.classes) == set(range(classes))
            and min(mixture.rows, default=0) > 0
        )
    if scale := version.likelihoods:
        agreements["likelihoods"] = (
            mixture is not None
            and len(scale.biases) == len(scale.means) == len(scale.rows) == classes
            and min([*scale.means, *scale.rows]) > 0
            and all(0 <= at < classes for pair in scale.alike for at in pair)
        )
    if evaluation:
        agreements["evaluation"] = (
            [entry.label for entry in evaluation.classes] == version.classes
            and [len(row) for row in evaluation.confusion] == [classes] * classes
            and len(evaluation.interval) == 2
            and (not evaluation.elsewhere or len(evaluation.elsewhere.interval) == 2)
            and evaluation.rows > 0
        )
    return agreements


def _is_a_shape(version: StoredVersion) -> bool:
    """Whether its landmarks, if any, are those that the features' names give."""
    if not (shape := version.transform.shape):
        return True
    found = find_landmarks(version.features, shape=None)
    return bool(found and dict(found).items() <= dict(shape).items() and len(shape.reference) == len(shape.x))


def _can_answer(version: StoredVersion) -> bool:
    """Arrays of the wrong shape fail here, whichever step they belong to, and not in a client's request."""
    columns = len(version.features) + len(version.categories)
    rows = np.zeros((columns + 1, columns))
    rows[:, : len(version.features)] = np.mean(version.known_ranges(), axis=1)
    if version.options.missing == "fill" and len(version.features) > 1:
        np.fill_diagonal(rows, np.nan)  # a gap in each column
    try:
        model = svm.Classifier.load(version)
        names = [feature.name for feature in version.features]
        if len(names) != len(version.sample.medians):
            return False
        if model.pipeline.term_names(names, version.categories) != version.terms:
            return False
        prediction = model.predict(rows, new_source=np.arange(len(rows)) == 0)
        likelihoods = model.class_likelihoods(rows, prediction.scores) if model.likelihoods else None
        find_shift(model, version.features, rows[-1:])
    except (ValueError, IndexError, TypeError, AssertionError):
        return False
    return all(values is None or np.isfinite(values).all() for values in (*prediction, likelihoods))


def _damaged(how: str) -> InvalidInput:
    return InvalidInput(f"The model file is damaged: {how}. Copy or export it again.", code="bad_model_file")


def _newer(how: str) -> InvalidInput:
    return InvalidInput(f"The model file {how}. Upgrade Wingspan.", code="newer_format")
