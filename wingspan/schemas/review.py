"""The review of a table that would change a live model."""

from typing import Literal, Self

from pydantic import Field

from wingspan.errors import listing, quote
from wingspan.schemas.base import Schema, omitted_if_none
from wingspan.schemas.columns import Row

Kind = Literal[
    "other_columns", "lacks_classes", "fewer_specimens", "nothing_new",
    "ids_start_again", "ids_changed", "unknown_ids", "id_of_several_classes",
    "unclear_correction", "undoes_correction", "not_sent_again",
    "shift", "unfamiliar_rows", "labels_moved", "labels_disagree", "misspelt_class", "new_values",
]  # fmt: skip
MOST_ROWS = 100


class Excerpt(Schema):
    """Rows as they were read: in the model's units, and with what a correction leaves as it was."""

    columns: list[str] = Field(description="The id and the label come first. A wide table's are cut short.")
    rows: list[Row]


class Finding(Schema):
    kind: Kind
    stops: bool = Field(description="Whether it stops the training, unless `promote` is given.")
    detail: str = Field(description="What is doubtful, its likely cause, and the way on.")
    rows: list[int] = Field([], description=f"The first {MOST_ROWS} that it is about, numbered as in errors.")
    excerpt: Excerpt | None = omitted_if_none("The cells of the first of `rows`. A version keeps none.")


class Review(Schema):
    added: int
    replaced: int = Field(description="Known specimens with other measurements or categories.")
    relabelled: int = Field(description="Known specimens with another label, whatever else changes.")
    withdrawn: int = Field(description="Stored rows that the new version lacks.")
    unchanged: int = Field(description="Rows of the table that are stored already, as they are.")
    new_classes: list[str]
    new_values: dict[str, list[str]] = Field(description="By category.")
    findings: list[Finding] = Field(description="Those that stop it come first.")

    @property
    def stops(self) -> bool:
        return any(finding.stops for finding in self.findings)

    def without_excerpts(self) -> Self:
        findings = [finding.model_copy(update={"excerpt": None}) for finding in self.findings]
        return self.model_copy(update={"findings": findings})

    def summary(self) -> str:
        """In one line, without the findings."""
        kinds = "added", "replaced", "relabelled", "withdrawn", "unchanged"
        text = "Rows: " + ", ".join(f"{getattr(self, kind):,} {kind}" for kind in kinds) + "."
        new = {f"values of {quote(name)}": values for name, values in self.new_values.items()}
        for what, texts in ({"classes": self.new_classes} | new).items():
            text += f" New {what}: {listing(map(quote, texts), len(texts), 5)}." if texts else ""
        return text

    def __str__(self) -> str:
        lines = [f"{'Serious' if each.stops else 'Doubtful'}: {each.detail}" for each in self.findings]
        return "\n".join([self.summary(), *lines])


class DryRun(Schema):
    review: Review
