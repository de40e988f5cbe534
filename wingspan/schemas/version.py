"""A version of a model: what a training makes, the store keeps and every layer reads.

Stored files outlive releases. So a field that is added here needs a default that is true of older files.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from wingspan.schemas.base import Schema, omitted_if_none
from wingspan.schemas.landmarks import FEWEST_LANDMARKS, Landmarks, coordinate_pairs
from wingspan.schemas.options import BasisName, FitOptions
from wingspan.schemas.review import Review

Matrix = list[list[float]]


def timestamp() -> str:
    """Now, as `created_at` and the store's log give times."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True)
class Feature:
    name: str
    unit: str | None

    def __str__(self) -> str:
        return f"{self.name} [{self.unit}]" if self.unit else self.name


class Category(Schema):
    name: str
    values: list[str]


class Cloud(Schema):
    """The Gaussian by which gaps are filled."""

    floor: list[float | None]
    centre: list[float]
    spread: list[float]
    precision: Matrix


class Shape(Landmarks):
    reference: list[tuple[float, float]] = Field(description="The consensus, onto which a row is aligned.")


class Transform(Schema):
    """What is needed to compute the terms from the features and categories."""

    basis: BasisName
    shape: Shape | None = omitted_if_none("Absent where no landmarks are aligned.")
    floor: list[float | None] | None = omitted_if_none(
        "Values are raised to this before their log is taken. Null for a feature whose log is not."
    )
    centre: list[float] | None = omitted_if_none("Subtracted from each feature, or from its log.")
    spread: list[float] | None = omitted_if_none("What each is then divided by.")
    metric: Matrix | None = omitted_if_none("Places a row's features among the landmarks.")
    category_weight: float | None = omitted_if_none("Does the same for its categories.")
    landmarks: Matrix | None = omitted_if_none("A row for each landmark.")
    cloud: Cloud | None = omitted_if_none("Absent where a row with a gap gets no answer.")
    shares: Matrix | None = omitted_if_none("Of each category's values, which stand in for a gap in it.")
    doubt: list[float] | None = omitted_if_none("How gaps raise the temperature.")


class ResolvedOptions(FitOptions):
    basis: BasisName
    regularization: float
    whiten: bool = False
    shape: bool = False
    missing: Literal["fill", "skip"] = "skip"
    tolerance: float = 1e-6


class DataSummary(Schema):
    rows: int = Field(description="Rows used.")
    skipped: int = Field(description="Rows left out; `notes` names them.")
    filled: int = Field(0, description="Rows used that had a gap.")
    sha256: str = Field(description="Of the file that was sent.")
    kept: bool = Field(False, description="Whether the rows are stored, to download or add to.")


class Candidate(Schema):
    basis: BasisName
    whiten: bool = False
    sharpness: float | None = omitted_if_none("Only for `landmarks`: how fast nearness falls off.")
    regularization: float
    accuracy: float
    log_loss: float
    brier: float = Field(description="The held-out Brier score, by which the choice is made.")


class ClassFigures(Schema):
    label: str
    precision: float | None
    recall: float | None
    count: int


class Figures(Schema):
    accuracy: float
    interval: list[float] = Field(description="The ends of the 95% interval of `accuracy`.")
    baseline: float = Field(description="The accuracy of always naming the commonest class.")
    balanced_accuracy: float
    rows: int
    independent_rows: float | None = Field(
        None, description="What `rows` are worth to `interval`, where some are of one specimen or group."
    )
    classes: list[ClassFigures]
    confusion: list[list[int]] = Field(description="True class by predicted class.")


class Certainty(Schema):
    """What you get if you accept only the labels that have at least this probability."""

    probability: float
    named: float = Field(description="The share of specimens that are named so surely.")
    right: float | None = Field(description="The share of those that are right. Null if there are none.")


class Elsewhere(Schema):
    """With whole sources held out: what to expect of specimens from a source that training never saw."""

    accuracy: float
    interval: list[float] = Field(description="The ends of the 95% interval of `accuracy`.")
    sources: int = Field(description="How many were held out.")
    rows: int
    unknown_classes: float = Field(
        description="The share of rows whose class was in none of the other sources. They count as wrong."
    )
    coverage: list[Certainty]


class Evaluation(Figures):
    """From held-out folds only. `accuracy` is for specimens like the training rows, from the same sources."""

    folds: int
    coverage: list[Certainty] | None = Field(None, description="How many can be named, at which certainty.")
    elsewhere: Elsewhere | None = Field(None, description="Null without two sources that share classes.")
    new_class_caught: float | None = Field(
        None, description="The share of a class that would have been `unfamiliar`, had training lacked it."
    )


class Source(Schema):
    """The column that says where or by whom a row was collected."""

    name: str
    values: list[str]


class Suspect(Schema):
    row: int = Field(description="In the file or, for an addition, in the version's specimens.")
    specimen_row: int | None = Field(None, description="In the version's specimens, if it kept them.")
    id: str | None
    label: str
    likelier: str
    probability: float = Field(description="Of `likelier`.")


class Iterate(Schema):
    iteration: int
    loss: float
    data_loss: float
    regularization_loss: float


class Region(Schema):
    """The ellipsoids in which the classes lie. `svm.inspection.ellipsoids` says what each part means."""

    logged: list[list[bool]]
    origin: Matrix
    whitening: Matrix
    centres: Matrix
    radii: Matrix


class Components(Region):
    """`svm.inspection.mixture` says what each part means."""

    classes: list[int]
    rows: list[float]


class LikelihoodScale(Schema):
    """`svm.inspection.likelihoods` says what each part means."""

    weights: list[float]
    biases: list[float]
    means: list[float]
    rows: list[float]
    alike: list[tuple[int, int]]


class TypicalityScale(Schema):
    """`svm.inspection.typicality` says what each part means."""

    distance: float = Field(gt=0)
    margin: float
    slope: float
    reach: float
    strangeness: list[float]
    shares: list[float]


class Record(Schema):
    """An ancestor's held-out figures, which `operations.ancestry` compares."""

    version: int
    method: list[str]
    classes: list[str]
    right: list[int]  # by class
    rows: list[int]
    worth: float  # of one row, where some are of one specimen or group


class PlottedRows(Schema):
    """Rows of features. The landmarks of a shape are as they lie once aligned."""

    values: Matrix
    classes: list[int]
    medians: list[float]
    cells: list[list[float | None]] = Field([], description="With gaps and categories, if there are any.")


class Version(Schema):
    model: str
    version: int = 0  # until the store numbers and dates it
    live: bool = False  # never stored: the log decides
    held_back: str | None = Field(None, description="Why it did not go live by itself.")  # from the log too
    created_at: str = ""
    parent: int | None = Field(None, description="The version that was added to.")
    revised: int = Field(
        0, description="Rows that it and its ancestors are known to have relabelled or withdrawn."
    )
    comment: str | None = None
    review: Review | None = Field(
        None, description="Of its table. Null where that changed no earlier version."
    )
    synthetic: bool = Field(False, description="Trained on the made-up demo data.")
    label: str = Field(description="The column that held the classes.")
    id: str | None = Field(None, description="The column that named the specimens.")
    group: str | None = Field(None, description="The column whose like rows were held out together.")
    source: Source | None = None
    found_id: str | None = Field(
        None,
        description="An unused column that showed which rows are of one specimen, to be held out together.",
    )
    classes: list[str]
    features: list[Feature]
    categories: list[Category] = Field([], description="The text columns that count.")
    terms: list[str]
    theta: Matrix = Field(description="A row for each term, bias last; a column for each class.")
    transform: Transform
    temperature: float | None = Field(None, description="Probabilities are softmax(scores / temperature).")
    new_source_temperature: float | None = Field(
        None, description="In its place, for a row from a new source. Null where the two would hardly differ."
    )
    options: ResolvedOptions
    loss: float
    converged: bool
    gap: float | None = Field(None, description="The relative duality gap; null for `gradient_descent`.")
    data: DataSummary
    selection: list[Candidate] = Field([], description="What cross-validation tried, and how each did.")
    evaluation: Evaluation | None = None
    suspects: list[Suspect] = Field([], description="The rows most likely misidentified, worst first.")
    notes: list[str] = Field([], description="Plain sentences on anything that you should know.")

    @model_validator(mode="after")
    def _theta_fits(self) -> Self:
        if [len(row) for row in self.theta] != [len(self.classes)] * len(self.terms):
            raise ValueError("theta needs a row for each term and a column for each class")
        return self


class StoredVersion(Version):
    """With the bulky parts, which a version's reply leaves out."""

    familiar: Region
    typicality: TypicalityScale | None = None  # without it, a row outside `familiar` is unfamiliar
    # For each of `svm.probabilities.COVERAGES`, the least probability that puts a class on a shortlist.
    thresholds: list[float] | None = None
    new_source_thresholds: list[float] | None = None
    mixture: Components | None = None  # where these two are absent, they are fitted to the `sample`
    likelihoods: LikelihoodScale | None = None
    history: list[Iterate]
    sample: PlottedRows
    ranges: list[tuple[float, float]] | None = None  # each feature's least and greatest value in training
    records: list[Record] = Field([], description="The best figures of the versions before it.")
    superseded: list[int] = Field([], description="Fingerprints of rows that were corrected or withdrawn.")
    given: dict[str, Any] = Field({}, description="The options that an addition inherits.")

    @model_validator(mode="after")
    def _stays_unaligned(self) -> Self:
        """An addition must not start to align columns that its parent, made before that was done, did not."""
        pairs = coordinate_pairs([feature.name for feature in self.features])
        if len(pairs) >= FEWEST_LANDMARKS and not self.options.shape:
            self.given["shape"] = False
        return self

    def known_ranges(self) -> list[tuple[float, float]]:
        return self.ranges or [(min(column), max(column)) for column in zip(*self.sample.values, strict=True)]
