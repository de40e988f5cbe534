"""What the live version's clients rely on, and what a table that replaces its rows would lose."""

from collections.abc import Iterator, Sequence

from wingspan.errors import listing, quote
from wingspan.schemas.review import Finding
from wingspan.schemas.version import Feature
from wingspan.tables import header_key, positions_among, same_features

WAYS_ON = (
    "Use add_to=live to add these rows to its specimens, model=ANOTHER_NAME to keep both, or promote=true to "
    "replace it."
)
Columns = tuple[Sequence[Feature], Sequence[str]]  # the features, and the categories' names


def on_columns(live: Columns, new: Columns) -> Iterator[Finding]:
    def named(columns: Columns) -> str:
        names = [*columns[0], *columns[1]]
        return listing(map(quote, names), len(names), limit=5)

    same_categories = set(map(header_key, live[1])) == set(map(header_key, new[1]))
    if not (same_features(live[0], new[0]) and same_categories):
        yield Finding(
            kind="other_columns",
            stops=True,
            detail=f"The live version takes {named(live)}, and this one would take {named(new)}. Other "
            "names, units or order would break the model's clients. Use model=ANOTHER_NAME to keep both, or "
            "promote=true to replace it.",
        )


def on_classes(known: Sequence[str], classes: Sequence[str]) -> Iterator[Finding]:
    present = set(positions_among(known, classes))
    if lost := [label for at, label in enumerate(known) if at not in present]:
        yield Finding(
            kind="lacks_classes",
            stops=True,
            detail=f"This table lacks {len(lost):,} of the live version's {len(known):,} classes: "
            f"{listing(map(quote, lost), len(lost), 15)}. {WAYS_ON}",
        )


def on_size(before: int, rows: int, withdrawn: int) -> Iterator[Finding]:
    if 2 * rows < before or 2 * withdrawn > before:
        yield Finding(
            kind="fewer_specimens",
            stops=2 * rows < before,
            detail=f"These {rows:,} rows replace the live version's {before:,}, and lack {withdrawn:,} of "
            f"them. Were they meant to be added? {WAYS_ON}",
        )
