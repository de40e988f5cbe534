"""The replies that list models and versions, and give a version's history."""

from pydantic import Field

from wingspan.schemas.base import Schema
from wingspan.schemas.options import BasisName, Solver
from wingspan.schemas.version import Feature, Iterate


class Summary(Schema):
    """What the log says of a version, so that a list needs none of their files."""

    synthetic: bool
    features: list[Feature]
    categories: list[str] = Field([], description="Their names.")
    class_count: int
    rows: int
    basis: BasisName
    loss: float
    accuracy: float | None
    label: str | None = Field(None, description="The column that held the classes.")
    parent: int | None = None
    comment: str | None = None
    serious_findings: int | None = Field(
        None, description="How many its review had. Null if an earlier Wingspan stored it, and did not count."
    )


class VersionEntry(Summary):
    version: int
    live: bool
    created_at: str
    damaged: bool
    held_back: str | None


class WentLive(Schema):
    version: int
    at: str


class Live(Schema):
    model: str
    version: int
    history: list[WentLive] = Field(description="Newest first.")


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


class Versions(Schema):
    versions: list[VersionEntry]
