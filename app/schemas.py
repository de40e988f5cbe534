"""The one description of the native API: what a query string may hold, and what comes back."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

DEFAULT_MODEL = "insects"
MODEL_NAME = r"^[a-z0-9][a-z0-9_-]{0,63}$"
MODEL_NAME_RULE = "use up to 64 small letters, digits, _ and -, starting with a letter or digit"

Basis = Literal["linear", "log", "quadratic", "log_quadratic"]
Solver = Literal["exact", "gradient_descent"]
ClassWeight = Literal["none", "balanced"]
VersionNumber = Annotated[int, Field(ge=1, le=999_999_999)]


class Schema(BaseModel):
    # Most of these only describe replies, so building them at import would just slow start-up.
    model_config = ConfigDict(defer_build=True)


class Options(Schema):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class FileOptions(Options):
    sheet: str | None = Field(None, description="The sheet of a workbook, where several would do.")


class ModelOptions(Options):
    model: str = Field(DEFAULT_MODEL, pattern=MODEL_NAME, description="Each name has its own versions.")


class VersionOptions(ModelOptions):
    version: VersionNumber | None = Field(None, description="Default: the live one.")


class PredictOptions(FileOptions, VersionOptions):
    pass


class TrainOptions(FileOptions, ModelOptions):
    features: list[str] = Field(
        ["wing_span", "weight"], description="The numeric columns. `wing_span [cm]` states a unit."
    )
    label: str | None = Field(
        None, min_length=1, description="The class column. Default: `label`, else `species`."
    )
    solver: Solver = Field("exact", description="`gradient_descent` is the textbook recipe.")
    regularization: float | None = Field(
        None, ge=1e-12, le=1e12, description="λ. Default: chosen by cross-validation, else 0.001."
    )
    basis: Basis | None = Field(None, description="Default: chosen by cross-validation, else `linear`.")
    standardize: bool = Field(True, description="`false` penalises theta in the raw units.")
    delta: float = Field(1.0, ge=1e-6, le=1e6, description="The margin Δ.")
    step_size: float = Field(0.1, gt=0, description="For `gradient_descent` only.")
    iterations: int = Field(500, ge=1, description="For `gradient_descent` only.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds the folds and the start of the descent.")
    folds: int = Field(
        5, ge=0, le=20, description="2 to 20, or 0 to turn off choosing, `evaluation` and probabilities."
    )
    class_weight: ClassWeight = Field("none", description="`balanced` makes every class count equally.")
    promote: bool | None = Field(
        None, description="Default: the version goes live, unless its features differ from the live one's."
    )


class PageOptions(Options):
    limit: int = Field(50, ge=1, le=1000, description="The most versions to list.")
    before: VersionNumber | None = Field(None, description="List only versions below this number.")


class MapOptions(Options):
    x: int = Field(0, ge=0, description="The position in `features` of the horizontal axis.")
    y: int | None = Field(None, ge=0, description="The same for the vertical axis. Default: the next one.")


class Promotion(Options):
    version: VersionNumber = Field(strict=True, examples=[1])


class Feature(Schema):
    name: str
    unit: str | None


class ResolvedOptions(Schema):
    solver: Solver
    basis: Basis
    regularization: float
    standardize: bool
    delta: float
    step_size: float
    iterations: int
    seed: int
    folds: int
    class_weight: ClassWeight


class DataSummary(Schema):
    rows: int = Field(description="Rows used.")
    skipped: int = Field(description="Rows left out; `notes` names them.")
    sha256: str = Field(description="Of the request's body.")


class Candidate(Schema):
    basis: Basis
    regularization: float
    accuracy: float
    log_loss: float
    brier: float = Field(description="The held-out Brier score, by which the choice is made.")


class ClassFigures(Schema):
    label: str
    precision: float | None
    recall: float | None
    count: int


class Evaluation(Schema):
    """From held-out folds only."""

    accuracy: float
    interval: list[float] = Field(description="The ends of the 95% interval of `accuracy`.")
    baseline: float = Field(description="The accuracy of always naming the commonest class.")
    balanced_accuracy: float
    rows: int
    folds: int
    classes: list[ClassFigures]
    confusion: list[list[int]] = Field(description="True class by predicted class.")


class Version(Schema):
    model: str
    version: int
    live: bool
    created_at: str
    synthetic: bool = Field(description="Trained on the made-up demo data.")
    label: str = Field(description="The column that held the classes.")
    classes: list[str]
    features: list[Feature]
    terms: list[str]
    theta: list[list[float]] = Field(description="A row for each term, bias last; a column for each class.")
    transform: dict[str, Any] = Field(description="What is needed to compute the terms from the features.")
    temperature: float | None = Field(description="Probabilities are softmax(scores / temperature).")
    options: ResolvedOptions
    loss: float
    converged: bool
    gap: float | None = Field(description="The relative duality gap; null for `gradient_descent`.")
    data: DataSummary
    selection: list[Candidate] = Field(description="What cross-validation tried, and how each did.")
    evaluation: Evaluation | None
    notes: list[str]


class Prediction(Schema):
    label: str | None
    scores: dict[str, float] | None
    probabilities: dict[str, float] | None
    unfamiliar: bool | None = Field(description="Unlike anything trained on: check units and columns.")
    error: str | None = Field(None, description="Only for a row with no answer: why it has none.")


class Predictions(Schema):
    model: str
    version: int
    synthetic: bool
    predictions: list[Prediction]


class Iterate(Schema):
    iteration: int
    loss: float
    data_loss: float
    regularization_loss: float


class LossHistory(Schema):
    model: str
    version: int
    solver: Solver
    converged: bool
    history: list[Iterate]


class ModelEntry(Schema):
    name: str
    live: int | None


class Models(Schema):
    models: list[ModelEntry]


class VersionEntry(Schema):
    version: int
    live: bool
    created_at: str | None
    damaged: bool
    synthetic: bool | None = None
    features: list[Feature] | None = None
    class_count: int | None = None
    rows: int | None = None
    basis: Basis | None = None
    loss: float | None = None
    accuracy: float | None = None


class Versions(Schema):
    versions: list[VersionEntry]


class WentLive(Schema):
    version: int
    at: str


class Live(Schema):
    model: str
    version: int
    history: list[WentLive] = Field(description="Newest first.")


class Axis(Schema):
    feature: int = Field(description="A position in the version's `features`.")
    logarithmic: bool
    values: list[float]


class DecisionMap(Schema):
    """Classes are given as positions in the version's `classes`."""

    x: Axis
    y: Axis | None = Field(description="Null for a model of one feature.")
    medians: list[float] = Field(description="Features on neither axis are held at these.")
    regions: list[list[int]] = Field(description="A row for each value of y, a column for each of x.")
    unfamiliar: list[list[bool]]
    specimens: list[list[float]] = Field(description="A stratified sample of the training rows.")
    specimen_classes: list[int]


class Column(Schema):
    name: str
    numeric: bool
    distinct: int
    examples: list[str]


class Columns(Schema):
    sheets: list[str]
    sheet: str | None
    rows: int
    columns: list[Column]


class Health(Schema):
    live: bool


class Readiness(Schema):
    ready: bool


class CellProblem(Schema):
    row: int
    column: str
    message: str


class Problem(Schema):
    """RFC 9457."""

    title: str
    status: int
    detail: str
    errors: list[CellProblem] | None = Field(None, description="At most 20 of the bad cells.")
    total_errors: int | None = None
