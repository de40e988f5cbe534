"""Answers as the JSON of POST /predict."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from app.service.predictor import COMPUTED_FIELDS, Answers, Predictor, best_classes, part_of
from app.tables import Queries

NO_ANSWER = dict.fromkeys(COMPUTED_FIELDS)
SCORES_PER_CHUNK = 10_000  # whose text stays in the processor's cache
_HOLE, _BY_CLASS = orjson.Fragment(b"%b"), orjson.Fragment(b"\0")  # JSON never holds that byte


class JsonWriter:
    """A lone row is built as a dictionary. Many are several times as quick with no object for each number:
    the text of all their numbers becomes a format string, whose holes take the keys and the other fields."""

    def __init__(self, predictor: Predictor, numbered: bool, named: bool, top: int | None) -> None:
        self._classes, self._top = predictor.classes, top
        row: dict[str, object] = {name: _HOLE for name, has in (("row", numbered), ("id", named)) if has}
        row |= NO_ANSWER
        row |= {name: _HOLE if values.ndim == 1 else _BY_CLASS for name, values in predictor.fields.items()}
        # The fields with a number for each class stand together.
        self._head, *self._between, self._tail = orjson.dumps(row).split(b"\0")
        self._keys = np.array(_texts(np.array(self._classes, object)), object) + np.array(b":", object)
        self._later_keys = np.array(b",", object) + self._keys
        about = {"model": predictor.name, "version": predictor.version, "synthetic": predictor.synthetic}
        self._opening = orjson.dumps(about)[:-1] + b',"predictions":['
        self._step = max(1, SCORES_PER_CHUNK // min(top or len(self._classes), len(self._classes)))

    def chunks(self, queries: Queries, blocks: Iterable[Answers]) -> Iterator[bytes]:
        stop, step = 0, self._step
        for block in blocks:
            count = len(block["label"])
            for at in range(0, count, step):
                answers = block if count <= step else part_of(block, at, at + step)
                start, stop = stop, stop + len(answers["label"])
                yield b"," if start else self._opening
                yield self._rows(queries, answers, start, stop)
        yield b'],"notes":%b}' % orjson.dumps(queries.notes) if queries.notes else b"]}"

    def _rows(self, queries: Queries, answers: Answers, start: int, stop: int) -> bytes:
        if queries.ids is not None:
            answers = {"id": np.array(queries.ids[start:stop], object)} | answers
        if queries.from_file:
            answers = {"row": np.asarray(queries.row_numbers[start:stop])} | answers
        endings = [b"}"] * (stop - start)
        for row in queries.filled.keys() & range(start, stop) if queries.filled else ():
            endings[row - start] = b',"filled":%b}' % orjson.dumps(queries.filled[row])
        if stop - start == 1 and not self._top and start not in queries.errors:
            return self._one(answers)[:-1] + endings[0]
        if not (unanswered := queries.errors and queries.errors.keys() & range(start, stop)):
            return self._many(answers, endings, b",")
        rows = self._many(answers, endings, b"\0").split(b"\0")
        for row in unanswered:
            known = {name: answers[name].item(row - start) for name in ("row", "id") if name in answers}
            rows[row - start] = orjson.dumps(known | NO_ANSWER | {"error": queries.errors[row]})
        return b",".join(rows)

    def _one(self, answers: Answers) -> bytes:
        row = answers.copy()
        for name, values in answers.items():
            if values is not None:
                (value,) = values.tolist()
                row[name] = value if values.ndim == 1 else dict(zip(self._classes, value))  # noqa: B905
        return orjson.dumps(row)

    def _many(self, answers: Answers, endings: list[bytes], separator: bytes) -> bytes:
        rows, top = len(answers["label"]), self._top
        classes = best_classes(answers["scores"], top) if top else np.arange(len(self._classes))[None]
        openings = iter([b"{", *(b"}%b{" % text for text in self._between)])
        numbers, fillings = [], []
        for values in answers.values():
            if values is not None and values.ndim == 1:
                fillings.append(np.fromiter(_texts(values), object, rows)[:, None])
            elif values is not None:
                numbers.append(np.take_along_axis(values, classes, axis=1) if top else values)
                keys = self._later_keys[classes]
                keys[:, 0] = np.array(next(openings), object) + self._keys[classes[:, 0]]
                fillings.append(np.broadcast_to(keys, numbers[-1].shape))
        fillings += [np.fromiter(endings, object, rows)[:, None], np.empty((rows, 1), object)]
        fillings[-1][:-1], fillings[-1][-1] = separator, b""
        text = orjson.dumps(np.ascontiguousarray(np.hstack(numbers)), option=orjson.OPT_SERIALIZE_NUMPY)
        head, tail = self._head + b"%b", b"}" + self._tail[:-1] + b"%b"
        template = (text[1:-1] + b",").replace(b",", b"%b").replace(b"[", head).replace(b"]", tail)
        return template % tuple(np.hstack(fillings).ravel().tolist())


def _texts(values: NDArray[Any]) -> list[bytes]:
    """The JSON of each item."""
    if values.dtype.hasobject:  # text may hold a comma, but no line end
        return orjson.dumps(values.tolist(), option=orjson.OPT_INDENT_2)[4:-2].split(b",\n  ")
    return orjson.dumps(values.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")
