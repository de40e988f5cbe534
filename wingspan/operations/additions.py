"""An addition: a training on an earlier version's specimens and some new ones."""

from typing import NamedTuple, Self

from wingspan.errors import Conflict, InvalidInput, NoSuchColumn, listing, quote
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import NO_SOURCE, TrainOptions
from wingspan.schemas.version import StoredVersion
from wingspan.tables import Collection, ColumnSpec, Upload, header_key, read_collection
from wingspan.tables.cleaning.names import label_parts, split_unit
from wingspan.tables.features import expanded

ROWS_OF_THE_WHOLE = (
    "In the notes below and among the suspects, rows are numbered as in this version's specimens."
)


class Parent(NamedTuple):
    version: StoredVersion
    specimens: bytes

    @classmethod
    def checked(cls, version: StoredVersion, specimens: bytes | None, options: TrainOptions) -> Self:
        _require_its_columns(options, version)
        if specimens is None:
            raise Conflict(
                f"Version {version.version} of '{version.model}' kept no rows to add to: it came from a "
                "model file, or was trained with keep_specimens=false or by a Wingspan that stored none. "
                "Train once on all your specimens.",
                code="no_specimens",
            )
        return cls(version, specimens)

    def inherit(self, options: TrainOptions) -> TrainOptions:
        return TrainOptions.model_validate(self.version.given | options.model_dump(exclude_unset=True))


def read_addition(upload: Upload, parent: Parent, limits: Limits) -> Collection:
    """The parent's specimens, with these added."""
    from wingspan.tables import specimens

    spec = ColumnSpec.from_version(parent.version, labelled=True)
    try:
        new = read_collection(upload, spec, limits, may_withdraw=True)
    except NoSuchColumn as error:  # whose advice is to name other columns
        texts = dict.fromkeys(filter(None, (*spec.category_names, spec.label, spec.id, spec.group)))
        needed = [*map(quote, spec.features), *map(quote, texts)]
        raise NoSuchColumn(
            f"{error.cause} An addition needs every column of version "
            f"{parent.version.version}, even where it is empty: {listing(needed, len(needed), 12)}."
        ) from None
    collection = specimens.merge(specimens.from_parquet(parent.specimens, spec), new, limits)
    collection.notes.append(ROWS_OF_THE_WHOLE)
    return collection


def _require_its_columns(options: TrainOptions, parent: StoredVersion) -> None:
    """The earlier rows were kept with these and no others."""
    settled: dict[str, list[str]] = {
        "features": list(map(str, parent.features)),
        "categories": [category.name for category in parent.categories],
        "label": label_parts(parent.label),
        "id": [parent.id] if parent.id else [],
        "group": [parent.group] if parent.group else [],
        "source": [parent.source.name if parent.source else NO_SOURCE],
        "missing": [parent.options.missing],
    }
    for option, given in options.model_dump(include=set(settled), exclude_unset=True).items():
        names, its = given if isinstance(given, list) else [given], settled[option]
        if option == "features":
            names = expanded(names, its, is_wanted=lambda _: True)
        elif option == "label":
            names = [part for name in names for part in label_parts(name)]
        pairs = zip(map(split_unit, names), map(split_unit, its), strict=False)
        other_units = any(named.unit not in (None, own.unit) for named, own in pairs)
        if other_units or list(map(header_key, names)) != list(map(header_key, its)):
            raise InvalidInput(
                f"An addition keeps the {option} of version {parent.version}: "
                f"{listing(map(quote, its), len(its), 5) or 'none'}. Leave out {option}=, or train on all "
                "the specimens, and not as an addition."
                + (" A unit in a column's own name is converted." if option == "features" else ""),
                code="bad_option",
            )
