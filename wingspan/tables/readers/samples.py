"""JSON samples. This runs in the serving process, so it does without polars."""

import json
import re
from collections.abc import Sequence
from functools import cache
from itertools import chain, repeat
from operator import itemgetter
from typing import Any

import numpy as np

from wingspan.arrays import Floats
from wingspan.errors import MAX_LISTED_CELLS, BadCell, InvalidInput, quote
from wingspan.schemas.limits import Limits
from wingspan.tables.cleaning.names import header_key, label_parts, split_unit
from wingspan.tables.columns import ListColumn
from wingspan.tables.plain import plan_for
from wingspan.tables.readers.json_columns import SPLIT, from_columns
from wingspan.tables.readers.json_text import as_numbers, check_depth, load_json
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import Table, bad_cells, check_rows

Sample = dict[str, Any]

_SHAPE = 'Send {"samples": [{"wing_span": 5.1, …}, …]}: one object for each specimen, with named values.'
_OPTIONS = "Options go in the query string, as in ?model=insects."
_DEPTH_OF_A_SAMPLE = 3
_KEY_ENDS = re.compile(rb'"\s*:')
_AS_DIGITS = bytes.maketrans(b"123456789:,[-\t\r\n", b"000000000       ")


def read_samples(body: bytes, spec: ColumnSpec, limits: Limits) -> Table:
    return to_table(with_long_numbers(parse(body, spec, limits), body, spec), spec)


def with_long_numbers(samples: list[Sample], body: bytes, spec: ColumnSpec) -> list[Sample]:
    """orjson rounds whole numbers past 64 bits, which matters to a label or an id."""
    return _unwrap(json.loads(body), spec) if b" " + b"0" * 19 in body.translate(_AS_DIGITS) else samples


def parse(body: bytes, spec: ColumnSpec, limits: Limits) -> list[Sample]:
    document = load_json(body, limits)
    samples = _unwrap(document, spec)
    check_rows(len(samples), limits)
    try:
        keys = sum(map(dict.__len__, samples))  # which also finds a sample that is no object
    except TypeError:
        position = next(i for i, sample in enumerate(samples, 1) if type(sample) is not dict)
        raise InvalidInput(
            f"Sample {position} is not an object. {_SHAPE} For rows of bare numbers, name the columns as in "
            f"pandas' split, {SPLIT}.",
            code="bad_json",
        ).over_http("Or send a tensor to /v2.") from None
    is_lone_sample = samples[0] is document
    if not is_lone_sample and samples is not document:
        keys += 1  # "samples"
    is_flat = _has_only(body, keys=keys, lists=0 if is_lone_sample else 1)
    # These two checks cost several times the parse, so they are left for the bodies that could fail them.
    if not is_flat or limits.max_json_depth <= _DEPTH_OF_A_SAMPLE:
        check_depth(document, limits)
        json.loads(body, object_pairs_hook=_check_keys)  # orjson would keep the last of two without a word.
    return samples


def _has_only(body: bytes, keys: int, lists: int) -> bool:
    """True only if the text has no more keys and lists than these, so that nothing is nested or repeated."""
    # Counting colons is quicker, but texts may hold some too.
    if body.count(b":") != keys and len(_KEY_ENDS.findall(body)) != keys:
        return False
    after_the_list = body.find(b"[") + 1 if lists else 0
    return body.find(b"[", after_the_list) < 0


def plain_values(samples: list[Sample], spec: ColumnSpec) -> Floats | None:
    """The features of samples that all have the same keys and hold plain numbers. None for anything else."""
    keys = tuple(samples[0])
    if len(samples) > 1 and len(set().union(*samples)) > len(keys):
        return None
    if not (plan := plan_for(keys, spec)):
        return None
    cells: list[Any] = []
    try:
        for index in plan.indices:
            cells += map(itemgetter(keys[index]), samples)
    except KeyError:
        return None
    if (values := as_numbers(cells)) is None or not spec.placeholders.isdisjoint(cells):
        return None
    return plan.converted(values.reshape(len(plan.indices), -1).T)


def to_table(samples: list[Sample], spec: ColumnSpec) -> Table:
    header = list(dict.fromkeys(chain.from_iterable(samples)))
    needed = spec.optional_keys.union(*spec.keys)
    spellings: dict[str, list[str]] = {}
    for key in header:
        spellings.setdefault(header_key(key), []).append(key)
    for name, keys in spellings.items():
        if name in needed and len(keys) > 1 and _respell(samples, keys):
            dropped = set(keys[1:])
            header = [key for key in header if key not in dropped]

    @cache
    def column(index: int) -> ListColumn:
        return ListColumn(list(map(dict.get, samples, repeat(header[index]))))

    present = [header_key(name) for name in spec.label_choices if header_key(name) in spellings]
    label_keys = present[:1] or list(map(header_key, label_parts(spec.label or "") * spec.labelled))
    for index, key in enumerate(header):
        if header_key(key) in label_keys:
            _check_labels(key, column(index).cells)
    return Table(header, column, np.arange(1, len(samples) + 1), from_file=False)


def _check_labels(name: str, cells: Sequence[Any]) -> None:
    if unfit := {bool, list, dict} & set(map(type, cells)):
        rows = [row for row, cell in enumerate(cells, 1) if type(cell) in unfit]
        message = "A label is text or a number. Put it in quotes."
        raise bad_cells([BadCell(row, name, message) for row in rows[:MAX_LISTED_CELLS]], len(rows))


def _respell(samples: list[Sample], keys: list[str]) -> bool:
    """Give keys that are spelled differently from row to row one spelling. Keys that meet stay apart."""
    spellings = set(keys)
    if any(len(spellings.intersection(sample)) > 1 for sample in samples):
        return False
    for key in keys:
        if split_unit(key).unit != split_unit(keys[0]).unit:
            raise InvalidInput(
                f"Some samples have {quote(keys[0])} and others {quote(key)}. Use one unit.", code="bad_unit"
            )
    for sample in samples:
        for key in spellings.intersection(sample):
            sample[keys[0]] = sample.pop(key)
    return True


def _unwrap(document: Any, spec: ColumnSpec) -> list[Any]:
    if type(document) is dict and "samples" in document:
        if len(document) > 1:
            extra = next(key for key in document if key != "samples")
            raise InvalidInput(
                f'The body may hold only "samples", but has {quote(extra)} too.', code="bad_json"
            ).over_http(_OPTIONS)
        document = document["samples"]
    elif type(document) is dict and (samples := from_columns(document, spec.keys)) is not None:
        document = samples
    elif type(document) is dict and document and not spec.label_choices:
        for option in ("model", "version"):
            if option in document and not any(option in keys for keys in spec.keys):
                raise InvalidInput(
                    f"The sample holds {quote(option)}, which is an option.", code="bad_json"
                ).over_http(_OPTIONS)
        return [document]
    if type(document) is not list or not document:
        raise InvalidInput(f"The body holds no list of samples. {_SHAPE}", code="bad_json").over_http(
            _OPTIONS
        )
    return document


def _check_keys(pairs: list[tuple[str, Any]]) -> None:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            raise InvalidInput(
                f"The key {quote(key)} occurs twice in one object. Remove one of them.", code="bad_json"
            )
        seen.add(key)
