"""The options as keyword arguments, for type checkers and editors. `schemas.options` says what each means."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from wingspan.progress import Progress
from wingspan.schemas.options import BasisName, Solver


class FileArguments(TypedDict, total=False):
    sheet: str | None
    header_row: int | None
    charset: str | None
    na: Sequence[str | float] | None
    decimal: Literal["point", "comma"] | None
    literal_labels: bool
    literal_numbers: bool


class TrainArguments(FileArguments, total=False):
    model: str
    features: Sequence[str]
    landmark_count: int | None
    categories: Sequence[str]
    label: str | Sequence[str] | None
    id: str | None
    group: str | None
    source: str | None
    missing: Literal["fill", "skip"]
    keep_specimens: bool
    promote: bool | None
    comment: str | None
    solver: Solver
    basis: BasisName | None
    regularization: float | None
    standardize: bool
    whiten: bool | None
    shape: bool | None
    tolerance: float | None
    delta: float
    step_size: float
    iterations: int
    seed: int
    folds: int
    class_weight: Literal["none", "balanced"]


class ServerTrainArguments(TrainArguments, total=False):
    add_to: Literal["live"] | int | None
    idempotency_key: str | None
    progress: Progress  # called with the stage and the fraction done


class PredictArguments(FileArguments, total=False):
    id: str | None
    top: int | None
    coverage: float
    known_source: bool
    check: bool


class CountArguments(FileArguments, total=False):
    by: str | None
    known_source: bool
    check: bool


class EvaluateArguments(FileArguments, total=False):
    known_source: bool
    check: bool
    label: str | Sequence[str] | None
