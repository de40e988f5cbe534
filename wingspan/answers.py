"""The one table of answers. JSON, CSV, /v2, data frames and the OpenAPI document are all made from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats, Ints, Objects
from wingspan.errors import listing
from wingspan.schemas.catch import Shift

if TYPE_CHECKING:
    import pandas
    import polars

FEW_CLASSES = 20
ROW_KEYS = ("row", "id")  # a CSV does without them, since it has the caller's own rows


class Field(NamedTuple):
    """How one array of `Answers` is written."""

    kind: Any  # the type of one row's value in JSON
    description: str
    computed: bool = True  # by the model, under the same name in `svm.Prediction`. It is null with no answer.
    sparse: bool = False  # JSON leaves it out of the rows where it is empty
    heading: str | None = None  # for a (rows, classes) array: what its columns' names start with
    of_label: bool = False  # a table has a column of the label's own value, and a CSV has only that
    separator: str = ", "  # between the items of a list, in a table


def per_row(kind: Any, description: str, **how: Any) -> Any:
    """The model gives a (rows,) array."""
    return field(metadata={Field: Field(kind, description, **how)})


def per_class(heading: str, description: str, of_label: bool = False) -> Any:
    """The model gives a (rows, classes) array. A table names its columns by `heading` and the class."""
    return field(metadata={Field: Field(dict[str, float], description, heading=heading, of_label=of_label)})


def from_request(kind: Any, description: str, sparse: bool = False) -> Any:
    """Reading the request gives a (rows,) array, or None if no row has such a value."""
    return field(default=None, metadata={Field: Field(kind, description, computed=False, sparse=sparse)})


@dataclass(kw_only=True, slots=True, eq=False, repr=False)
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
    shift: Shift | None = None  # only where the rows were not measured as the training rows were
    top: int | None = None  # JSON and tables show only the best so many classes. The arrays hold them all.
    index: Any = None  # of the pandas frame that was asked about

    row: Ints | None = from_request(int, "Only for a file: the row's number, as in errors.")
    id: Objects | None = from_request(
        str | int | float, "Only where an id column was sent: its cell, as typed."
    )
    label: Objects = per_row(str, "The class of highest score.")
    scores: Floats = per_class("score", "The higher, the likelier.")
    probabilities: Floats | None = per_class("probability", "Null without cross-validation.", of_label=True)
    unfamiliar: Bools = per_row(bool, "Unlike anything trained on: check units and columns.")
    shortlist: Objects | None = per_row(
        list[str],
        "The fewest classes, best first, that hold the truth as often as `coverage` says. Null without "
        "cross-validation.",
        separator="; ",
    )
    typicality: Floats | None = per_row(
        float, "The share of held-out specimens that look stranger than this one."
    )
    new_source: Bools = per_row(
        bool,
        "Only where true: the probabilities are those for a source that training never saw.",
        sparse=True,
    )
    filled: Objects | None = from_request(
        list[str], "Only for a row with gaps: the columns that were filled in.", sparse=True
    )
    error: Objects | None = from_request(str, "Only for a row with no answer: why it has none.", sparse=True)

    def __repr__(self) -> str:
        labels = listing(map(repr, self.label), len(self), 5)
        return (
            f"<wingspan.Answers of {len(self):,} rows from version {self.version} of {self.model}: {labels}>"
        )

    def __len__(self) -> int:
        return len(self.label)

    @property
    def unanswered(self) -> Bools:
        """Which rows have an `error`."""
        return np.zeros(len(self), np.bool_) if self.error is None else self.error.astype(np.bool_)

    def to_pandas(self) -> "pandas.DataFrame":
        """With the index of the frame that was asked about, so that it can be assigned or joined to that."""
        import pandas

        frame = pandas.DataFrame(self._frame_columns(), index=self.index)
        # Not objects, on which ~ would give −1 and −2.
        flags = [name for name in frame if name in FIELDS and FIELDS[name].kind is bool]
        return frame.astype(dict.fromkeys(flags, "boolean"))

    def to_polars(self) -> "polars.DataFrame":
        import polars

        columns = self._frame_columns()
        cells = {
            name: values.tolist() if values.dtype.hasobject else values for name, values in columns.items()
        }
        return polars.DataFrame(cells, nan_to_null=True, strict=False)

    def rows(self, start: int, stop: int) -> "Answers":
        parts = {name: values[start:stop] for name, values in self._arrays().items()}
        return replace(self, **parts, index=None if self.index is None else self.index[start:stop])

    def csv_columns(self) -> dict[str, Any]:
        """What a CSV adds to the caller's own columns, as (rows,) arrays."""
        return self._row_columns() | self._class_columns(for_csv=True)

    def _frame_columns(self) -> dict[str, Any]:
        known = {name: values for name, values in self._arrays().items() if name in ROW_KEYS}
        return known | self._row_columns() | self._class_columns(for_csv=False)

    def _arrays(self) -> dict[str, Any]:
        return {name: values for name in FIELDS if (values := getattr(self, name)) is not None}

    def _row_columns(self) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for name, spec in FIELDS.items():
            values = getattr(self, name)
            if spec.heading and spec.of_label:
                columns[spec.heading] = self._of_the_label(values)
            elif values is not None and not spec.heading and name not in ROW_KEYS:
                columns[name] = self._cells(values, spec)
        return columns

    def _of_the_label(self, values: Floats | None) -> Floats:
        if values is None:
            return np.full(len(self), np.nan)
        return np.take_along_axis(values, self.scores.argmax(axis=1)[:, None], axis=1)[:, 0]

    def _cells(self, values: Any, spec: Field) -> Any:
        """Lists become text, and a row with no answer gets empty cells."""
        if spec.kind == list[str]:
            return np.array([names and spec.separator.join(names) for names in values.tolist()], object)
        if spec.computed and self.error is not None and values.dtype.kind != "f":
            return np.where(self.unanswered, np.array(None), values)
        return values

    def _class_columns(self, for_csv: bool) -> dict[str, Any]:
        arrays = [(FIELDS[name], values) for name, values in self._arrays().items() if FIELDS[name].heading]
        arrays.sort(key=lambda each: not each[0].of_label)  # probabilities stand before scores
        if self.top:
            return self._ranked_columns(arrays, self.top)
        columns = {}
        for spec, values in arrays:
            if not (for_csv and spec.of_label):
                for label, column in zip(self.classes, values.T, strict=True):
                    columns[f"{spec.heading} {label}"] = column
        return columns

    def _ranked_columns(self, arrays: list[tuple[Field, Floats]], top: int) -> dict[str, Any]:
        columns, rows, names = {}, np.arange(len(self)), np.array(self.classes, object)
        for rank, classes in enumerate(best_classes(self.scores, top).T, 1):
            columns[f"class {rank}"] = self._cells(names[classes], FIELDS["label"])
            for spec, values in arrays:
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
