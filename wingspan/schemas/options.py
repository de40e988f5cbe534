"""Every option, with its default and its meaning.

A field here is a query parameter, a line of the OpenAPI document and a flag of the command line. It is an
argument in Python too, which `wingspan.arguments` lists for type checkers.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, TypeVar, get_origin

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from wingspan.errors import InvalidInput, quote
from wingspan.schemas.base import Schema

DEFAULT_URL = "http://127.0.0.1:8000"
DEFAULT_MODEL = "insects"
MODEL_NAME = r"^[a-z0-9][a-z0-9_-]{0,63}$"
MODEL_NAME_RULE = "use up to 64 small letters, digits, _ and -, starting with a letter or digit"

BasisName = Literal["linear", "log", "quadratic", "log_quadratic", "landmarks"]
Solver = Literal["exact", "gradient_descent"]
# What a refusal says in place of their patterns.
RULES = {"model": MODEL_NAME_RULE, "name": MODEL_NAME_RULE, "add_to": "give live, or a version's number"}
MAX_VERSION = 999_999_999

# For a training that chooses nothing.
DEFAULT_BASIS: BasisName = "linear"
DEFAULT_REGULARIZATION = 0.001

DEFAULT_COVERAGE = 0.9
Coverage = Annotated[float, Field(ge=0.5, le=0.99)]
NO_SOURCE = "none"


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str) else given or []


ColumnNames = Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(_as_list)]


class FitOptions(Schema):
    """What the mathematics is asked to do."""

    solver: Solver = Field("exact", description="`gradient_descent` is the textbook recipe.")
    basis: BasisName | None = Field(
        None, description=f"Default: chosen by cross-validation, else `{DEFAULT_BASIS}`."
    )
    regularization: float | None = Field(
        None,
        ge=1e-12,
        le=1e12,
        description=f"λ. Default: chosen by cross-validation, else {DEFAULT_REGULARIZATION}.",
    )
    standardize: bool = Field(True, description="`false` penalises theta in the raw units.")
    whiten: bool | None = Field(
        None,
        description="Penalise theta in coordinates whitened within classes. Default: chosen, else false.",
    )
    shape: bool | None = Field(
        None,
        description="Align pairs of x and y columns as one shape. Default: true where three or more pairs "
        "are named so.",
    )
    missing: Literal["fill", "skip"] = Field(
        "fill", description="`skip` leaves out a row with a gap, and gives it no answer later."
    )
    tolerance: float | None = Field(
        None,
        ge=1e-9,
        le=0.5,
        description="The relative duality gap to stop at. Default: 1e-6, or 0.01 for `landmarks`.",
    )
    delta: float = Field(1.0, ge=1e-6, le=1e6, description="The margin Δ.")
    step_size: float = Field(0.1, gt=0, description="For `gradient_descent` only.")
    iterations: int = Field(500, ge=1, description="For `gradient_descent` only.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds the folds and the start of the descent.")
    folds: int = Field(
        5, ge=0, le=20, description="2 to 20, or 0 to turn off choosing, `evaluation` and probabilities."
    )
    class_weight: Literal["none", "balanced"] = Field(
        "none", description="`balanced` makes every class count equally."
    )


class Options(Schema):
    """The query string of one call."""

    model_config = ConfigDict(allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: dict[str, Any]) -> dict[str, Any]:
        for name in given:
            if name not in cls.model_fields:
                raise InvalidInput(
                    f"Unknown option {quote(name)}. This call's options are: "
                    f"{', '.join(cls.model_fields) or 'none'}.",
                    code="bad_option",
                ).over_http("Options go in the query string, and data in the body.")
        return given


class ModelOptions(Options):
    model: str = Field(DEFAULT_MODEL, pattern=MODEL_NAME, description="Each name has its own versions.")


class VersionOptions(ModelOptions):
    version: int | None = Field(None, ge=1, le=MAX_VERSION, description="Default: the live one.")


class FileOptions(Options):
    """How to read a table, for every call that takes one."""

    sheet: str | None = Field(None, description="The sheet of a workbook, where several would do.")
    header_row: int | None = Field(
        None, ge=1, le=10_000, description="The header's row number, where finding it goes wrong."
    )
    charset: str | None = Field(
        None, max_length=40, description="The encoding of a text file, such as `cp1250`. Default: detected."
    )
    na: list[str] = Field([], description="Repeat it for further cells that mean missing, such as `0`.")
    decimal: Literal["point", "comma"] | None = Field(
        None, description="Settles `1,234`. Default: the mark that other cells show."
    )
    literal_labels: bool = Field(
        False, description="Take every label as typed: none is merged, missing or a caption."
    )
    literal_numbers: bool = Field(False, description="Take a placeholder, such as -999 or -1, as a number.")


class ColumnOptions(Options):
    """What a training takes from a table."""

    features: list[str] = Field(
        ["wing_span", "weight"],
        description="Repeat it for each numeric column, or give a pattern or a range, as `x*` or `x1:y20`. "
        "`wing_span [cm]` states a unit. A TPS file needs none.",
    )
    landmark_count: int | None = Field(
        None, ge=1, le=8000, description="How many landmarks a TPS record must have. Default: the commonest."
    )
    categories: list[str] = Field(
        [], description="Repeat it for each text column that should count, such as sex."
    )
    label: ColumnNames = Field(
        [],
        description="The class column. Repeat it to join several, such as a genus and an epithet. Default: "
        "`label`, else `species`.",
    )
    id: str | None = Field(
        None, min_length=1, description="The column that names a specimen. Its rows stay in one fold."
    )
    group: str | None = Field(
        None, min_length=1, description="A column such as site or colony, whose rows stay in one fold."
    )
    source: str | None = Field(
        None,
        min_length=1,
        description="The column that says where or by whom a row was collected, or `none`. Default: found by "
        "its name.",
    )


class CatchOptions(Options):
    """For every call that puts a table to a version."""

    known_source: bool = Field(
        False, description="Rows that name no source are from sources that training saw."
    )
    check: bool = Field(
        True, description="`false` skips the test of whether the rows were measured otherwise."
    )


class PredictOptions(CatchOptions, FileOptions, VersionOptions):
    id: str | None = Field(
        None,
        min_length=1,
        description="A column to hand back as each answer's `id`. Default: the version's own.",
    )
    top: int | None = Field(None, ge=1, description="Keep only the best so many classes, best first.")
    coverage: Coverage = Field(
        DEFAULT_COVERAGE, description="How often a `shortlist` should hold the truth, from 0.5 to 0.99."
    )


class CountOptions(CatchOptions, FileOptions, VersionOptions):
    by: str | None = Field(
        None, min_length=1, description="A column such as trap or week. Each of its values gets a count."
    )


class StoreOptions(Options):
    """For every call that makes a version."""

    promote: bool | None = Field(
        None,
        description="Given, it overrules the review. Default: live, unless that would harm the live version.",
    )
    comment: str | None = Field(
        None, max_length=500, description="A line on who or why, shown in the list of versions."
    )

    @property
    def comment_line(self) -> str | None:
        return self.comment and " ".join(self.comment.split())


class TrainOptions(StoreOptions, FitOptions, FileOptions, ColumnOptions, ModelOptions):
    add_to: str | None = Field(
        None,
        pattern=r"^(live|[1-9][0-9]{0,8})$",
        description="`live` or a version: train on its specimens and these, with its columns and options.",
    )
    dry_run: bool = Field(False, description="Only review the table. Nothing is fitted or stored.")
    keep_specimens: bool = Field(True, description="`false` stores no rows, so nothing can be added later.")


# What a training was told about its cells holds for every table that its version reads.
CELL_OPTIONS = ("na", "literal_labels", "literal_numbers")
# What an addition takes over from its parent, unless it is given anew.
INHERITED = {*FitOptions.model_fields, "landmark_count", *CELL_OPTIONS}


class EvaluateOptions(CatchOptions, FileOptions, ModelOptions):
    version: list[Annotated[int, Field(ge=1, le=MAX_VERSION)]] = Field(
        [], max_length=10, description="Repeat it to compare two. Default: the live one."
    )
    label: ColumnNames = Field([], description="The class column, or several. Default: the version's.")


class PageOptions(Options):
    limit: int = Field(50, ge=1, le=1000, description="The most versions to list.")
    before: int | None = Field(
        None, ge=1, le=MAX_VERSION, description="List only versions below this number."
    )


class MapOptions(Options):
    x: int = Field(0, ge=0, description="The position in `features` of the horizontal axis.")
    y: int | None = Field(None, ge=0, description="The same for the vertical axis. Default: the next one.")
    separating: bool = Field(
        False, description="With more than two features: the two directions that best separate the classes."
    )


def model_path(model: str) -> str:
    if not re.fullmatch(MODEL_NAME, model):
        raise InvalidInput(f"{quote(model)} is no model name: {MODEL_NAME_RULE}.", code="bad_option")
    return f"/models/{model}"


def repeatable(options: type[Options]) -> set[str]:
    return {name for name, field in options.model_fields.items() if get_origin(field.annotation) is list}


Parsed = TypeVar("Parsed", bound=Options)


def as_query(kind: type[Options], given: Mapping[str, object]) -> dict[str, str | list[str]]:
    """Python's arguments as a query string holds them. None is left out. One value may stand for a list."""
    lists, query = repeatable(kind), dict[str, str | list[str]]()
    for name, value in given.items():
        if isinstance(value, Iterable) and not isinstance(value, str | bytes):
            query[name] = [str(item) for item in value]
        elif value is not None:
            query[name] = [str(value)] if name in lists else str(value)
    return query


def parse_options(kind: type[Parsed], given: Mapping[str, object]) -> Parsed:
    """With the refusals that a server would make."""
    try:
        return kind.model_validate(as_query(kind, given))
    except ValidationError as error:
        first = error.errors()[0]
        raise bad_option(str(first["loc"][0]), first["input"], first["msg"]) from None


def bad_option(name: str, value: object, reason: str, what: str = "Option") -> InvalidInput:
    return InvalidInput(
        f"{what} {quote(name)} cannot be {quote(value)}: {RULES.get(name, reason)}.", code="bad_option"
    )


_NAMES = "|".join({**TrainOptions.model_fields, **PredictOptions.model_fields, **CountOptions.model_fields})
_QUOTED = r"(?<!\w)'.*?'(?!\w)"
# An option in an error or a note. The caller's own text, which is in quotes, matches with no groups.
MENTION = re.compile(rf"{_QUOTED}|\b({_NAMES})=('.*?'(?!\w)|[\w.-]*\w)?")
