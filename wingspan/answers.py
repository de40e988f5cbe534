"""The one table of answers. JSON, CSV, /v2, data frames and the OpenAPI document are all made from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats, Ints, Objects

if TYPE_CHECKING:
    import pandas
    import polars

FEW_CLASSES = 20


class Field(NamedTuple):
    """How one array of `Answers` is written."""

    kind: Any  # the type of one row's value in JSON
    description: str
    computed: bool = True  # by the model, under the same name in `svm.Prediction`. It is null with no answer.
    sparse: bool = False  # JSON leaves it out of the rows where it is empty
    heading: str | None = None  # for a (rows, classes) array: what its columns' names start with
    brief: bool = False  # CSV has it for the label alone


def per_row(kind: type, description: str) -> Any:
    """The model gives a (rows,) array."""
    return field(metadata={Field: Field(kind, description)})


def per_class(heading: str, description: str, brief: bool = False) -> Any:
    """The model gives a (rows, classes) array. A table names its columns by `heading` and the class."""
    return field(metadata={Field: Field(dict[str, float], description, heading=heading, brief=brief)})


def from_request(kind: Any, description: str, sparse: bool = False) -> Any:
    """Reading the request gives a (rows,) array, or None if no row has such a value."""
    return field(default=None, metadata={Field: Field(kind, description, computed=False, sparse=sparse)})


@dataclass(kw_only=True, slots=True, eq=False)
class Answers:
    """An answer for each row that was sent, in the same order.

    The columns of a (rows, classes) array are in the order of `classes`. A row with an `error` has the label
    None, and NaN for its numbers.
    """

    model: str
    version: int
    synthetic: bool
    classes: Sequence[str]
    notes: Sequence[str] = ()
    top: int | None = None  # JSON and tables show only the best so many classes. The arrays hold them all.
    index: Any = None  # of the pandas frame that was asked about

    row: Ints | None = from_request(int, "Only for a file: the row's number, as in errors.")
    id: Objects | None = from_request(
        str | int | float, "Only where an id column was sent: its cell, as typed."
    )
    label: Objects = per_row(str, "The class of highest score.")
    scores: Floats = per_class("score", "The higher, the likelier.")
    probabilities: Floats | None = per_class("probability", "Null without cross-validation.", brief=True)
    unfamiliar: Bools = per_row(bool, "Unlike anything trained on: check units and columns.")
    filled: Objects | None = from_request(
        list[str], "Only for a row with gaps: the columns that were filled in.", sparse=True
    )
    error: Objects | None = from_request(str, "Only for a row with no answer: why it has none.", sparse=True)

    def __len__(self) -> int:
        return len(self.label)

    @property
    def unanswered(self) -> Bools:
        """Which rows have an `error`."""
        return np.zeros(len(self), np.bool_) if self.error is None else self.error.astype(np.bool_)

    def to_pandas(self) -> "pandas.DataFrame":
        """With the index of the frame that was asked about, so that it can be assigned or joined to that."""
        import pandas

        return pandas.DataFrame(self._for_a_frame(), index=self.index)

    def to_polars(self) -> "polars.DataFrame":
        import polars

        columns = self._for_a_frame()
        cells = {
            name: values.tolist() if values.dtype.hasobject else values for name, values in columns.items()
        }
        return polars.DataFrame(cells, nan_to_null=True, strict=False)

    def rows(self, start: int, stop: int) -> "Answers":
        parts = {name: values[start:stop] for name, values in self._arrays().items()}
        return replace(self, **parts, index=None if self.index is None else self.index[start:stop])

    def columns(self, brief: bool) -> dict[str, Any]:
        """As a flat table of (rows,) arrays, without `row` and `id`. Those for each class come last."""
        columns: dict[str, Any] = {}
        for name, spec in FIELDS.items():
            values = getattr(self, name)
            if spec.heading and spec.brief:
                columns[spec.heading] = self._of_the_label(values)
            elif values is not None and not spec.heading and name not in ("row", "id"):
                columns[name] = self._cells(values, spec)
        return columns | (self._ranked_columns(self.top) if self.top else self._class_columns(brief))

    def _arrays(self) -> dict[str, Any]:
        return {name: values for name in FIELDS if (values := getattr(self, name)) is not None}

    def _for_a_frame(self) -> dict[str, Any]:
        known = {name: values for name, values in self._arrays().items() if name in ("row", "id")}
        return known | self.columns(brief=False)

    def _of_the_label(self, values: Floats | None) -> Floats:
        if values is None:
            return np.full(len(self), np.nan)
        return np.take_along_axis(values, self.scores.argmax(axis=1)[:, None], axis=1)[:, 0]

    def _cells(self, values: Any, spec: Field) -> Any:
        if spec.kind == list[str]:
            return np.array([names and ", ".join(names) for names in values.tolist()], object)
        if spec.computed and self.error is not None and values.dtype.kind != "f":
            return np.where(self.unanswered, np.array(None), values)
        return values

    def _by_class(self) -> list[tuple[Field, Floats]]:
        arrays = [(FIELDS[name], values) for name, values in self._arrays().items() if FIELDS[name].heading]
        return sorted(arrays, key=lambda each: not each[0].brief)

    def _class_columns(self, brief: bool) -> dict[str, Any]:
        return {
            f"{spec.heading} {label}": column
            for spec, values in self._by_class()
            if not (brief and spec.brief)
            for label, column in zip(self.classes, values.T, strict=True)
        }

    def _ranked_columns(self, top: int) -> dict[str, Any]:
        columns, rows, names = {}, np.arange(len(self)), np.array(self.classes, object)
        for rank, classes in enumerate(best_classes(self.scores, top).T, 1):
            columns[f"class {rank}"] = self._cells(names[classes], FIELDS["label"])
            for spec, values in self._by_class():
                columns[f"{spec.heading} {rank}"] = values[rows, classes]
        return columns


FIELDS: dict[str, Field] = {each.name: each.metadata[Field] for each in fields(Answers) if each.metadata}
COMPUTED_FIELDS = [name for name, spec in FIELDS.items() if spec.computed]


def concatenate(blocks: Iterable[Answers]) -> Answers:
    """The blocks of one request."""
    first, *others = blocks
    if not others:
        return first
    whole = {
        name: np.concatenate([values, *(getattr(block, name) for block in others)])
        for name in FIELDS
        if (values := getattr(first, name)) is not None
    }
    return replace(first, **whole)  # type: ignore[arg-type]


def best_classes(scores: Floats, count: int) -> Ints:
    """(rows, count), best first. A tie goes to the first class, as it does for the label."""
    if count > FEW_CLASSES or scores.shape[1] <= FEW_CLASSES:
        return np.argsort(-scores, axis=1, kind="stable")[:, :count]
    left, rows = scores.copy(), np.arange(len(scores))
    best = np.empty((len(scores), count), np.intp)
    for ranked in best.T:  # far quicker than sorting them all
        ranked[:] = left.argmax(axis=1)
        left[rows, ranked] = -np.inf
    return best
