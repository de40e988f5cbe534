"""The columns that a call needs from a table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar

from wingspan.errors import InvalidInput, quote
from wingspan.schemas.landmarks import SCALE
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import CELL_OPTIONS, NO_SOURCE, FileOptions, TrainOptions
from wingspan.schemas.version import Category, Feature, StoredVersion
from wingspan.tables.cleaning.coordinates import coordinate_positions, scale_position
from wingspan.tables.cleaning.labels import spelling_key
from wingspan.tables.cleaning.names import LABEL_JOINER, header_key, label_parts, split_unit
from wingspan.tables.cleaning.placeholders import Range, possible_placeholders

DEFAULT_LABELS = ("label", "species")

Given = TypeVar("Given", bound=FileOptions)


@dataclass(frozen=True, eq=False)  # as a key it is told by identity, which is quick
class ColumnSpec:
    """With none, a reader has to tell the header by its looks. One text column may have several roles."""

    features: Sequence[Feature] = ()
    names_features: bool = True  # If not, they are the defaults, and a format's own come first.
    landmarks: int | None = None  # how many a TPS record must have
    categories: Sequence[Category] = ()  # with no values until a training has found them
    labelled: bool = False  # If so, the label, the id and the group are needed too.
    label: str | None = None  # None for the first of DEFAULT_LABELS that is there
    classes: Sequence[str] = ()  # a version's
    id: str | None = None
    group: str | None = None
    # A table may lack these two, unless a training names its source.
    source: str | None = None
    found_id: str | None = None
    known_sources: Sequence[str] | None = None  # None where a row's source changes nothing in its answer
    finds_source: bool = False  # by its name
    fills: bool = False  # whether a row with gaps is used
    cell_options: Mapping[str, Any] = field(default_factory=dict)  # those that a version's training was given
    ranges: Sequence[Range] | None = None  # each feature's least and greatest value, in a version's training

    @classmethod
    def from_options(cls, options: TrainOptions, limits: Limits) -> Self:
        check_feature_count(len(options.features) + len(options.categories), limits)
        names = [split_unit(text).name for text in options.features]
        if not names or not all(names):
            raise InvalidInput(
                "A feature has no name. Repeat features= for each column of measurements.", code="bad_option"
            )
        name, count = Counter(names).most_common(1)[0]
        if count > 1:
            raise InvalidInput(
                f"The feature {quote(name)} is given twice. Give each measurement once.", code="bad_option"
            )
        return cls(
            # As typed: whether brackets hold a unit can depend on the table's other columns.
            features=[Feature(text, None) for text in options.features],
            names_features="features" in options.model_fields_set,
            landmarks=options.landmark_count,
            categories=[Category(name=name.strip(), values=[]) for name in options.categories],
            labelled=True,
            label=LABEL_JOINER.join(options.label) or None,
            id=options.id,
            group=options.group,
            source=None if is_turned_off(options.source) else options.source,
            finds_source=options.source is None,
            fills=options.missing == "fill",
        )

    @classmethod
    def from_version(cls, version: StoredVersion, labelled: bool) -> Self:
        source = version.source
        return cls(
            features=version.features,
            landmarks=version.given.get("landmark_count")
            or len(coordinate_positions(version.features)) // 2
            or None,
            categories=version.categories,
            labelled=labelled,
            label=version.label,
            classes=version.classes,
            id=version.id,
            group=version.group,
            source=source.name if source else None,
            found_id=version.found_id,
            known_sources=source.values if source and version.new_source_temperature else None,
            fills=version.options.missing == "fill",
            cell_options={name: version.given[name] for name in CELL_OPTIONS if version.given.get(name)},
            ranges=version.known_ranges(),
        )

    def inherit(self, options: Given) -> Given:
        """With the version's `cell_options`, where a call gives none. Readers need them too."""
        given = options.model_fields_set
        taken = {name: value for name, value in self.cell_options.items() if name not in given}
        return options.model_copy(update=taken) if taken else options

    @property
    def is_trained(self) -> bool:
        """Whether it is a version's, so that its names and units are settled."""
        return self.ranges is not None

    @cached_property
    def scale(self) -> int | None:
        """The position of a version's `SCALE`, which a table may lack."""
        return scale_position(self.features) if self.is_trained else None

    @cached_property
    def placeholders(self) -> frozenset[float]:
        return possible_placeholders(self.ranges or ())

    @cached_property
    def needed_features(self) -> list[Feature]:
        return [feature for at, feature in enumerate(self.features) if at != self.scale]

    @cached_property
    def category_names(self) -> list[str]:
        return [category.name for category in self.categories]

    @cached_property
    def input_names(self) -> list[str]:
        """Of the columns that a model takes."""
        return [*(feature.name for feature in self.features), *self.category_names]

    @cached_property
    def optional_keys(self) -> set[str]:
        """The `header_key`s of the columns that a prediction uses if they are there."""
        names = self.id, self.source if self.known_sources else None, None if self.scale is None else SCALE
        return {header_key(name) for name in names if name}

    @cached_property
    def source_keys(self) -> set[str]:
        return set(map(spelling_key, self.known_sources or ()))

    @property
    def label_choices(self) -> Sequence[str]:
        if not self.labelled:
            return ()
        return (self.label,) if self.label else DEFAULT_LABELS

    @property
    def named_roles(self) -> dict[str, str | None]:
        """The text columns that a labelled table must have, beside its label and categories."""
        return {"id": self.id, "group": self.group} | ({} if self.is_trained else {"source": self.source})

    @cached_property
    def keys(self) -> list[set[str]]:
        """For each column that is needed, the `header_key`s that will do."""
        choices: list[Sequence[str]] = [[feature.name] for feature in self.needed_features]
        choices += [[name] for name in self.category_names]
        if self.labelled:
            choices += [[name] for name in self.named_roles.values() if name]
            choices.append([*self.label_choices, *label_parts(self.label or "")])
        return [set(map(header_key, names)) for names in choices]


def check_feature_count(count: int, limits: Limits) -> None:
    if count > limits.max_features:
        raise InvalidInput(
            f"{count:,} features is over {limits.naming('max_features')}. Use fewer.", code="model_too_large"
        )


def is_turned_off(source: str | None) -> bool:
    return source is not None and source.lower() == NO_SOURCE
