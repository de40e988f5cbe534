"""What an addition builds on, and the rules by which no added row is left behind unasked."""

from typing import NamedTuple

from app.errors import Conflict, InvalidInput, listing, quote
from app.options import TrainOptions
from app.service.versions import Versions
from app.tables import header_key
from app.tables.names import split_unit
from app.version import StoredVersion


class Parent(NamedTuple):
    version: StoredVersion
    specimens: bytes


class ParentMoved(Conflict):
    """Another version went live while the addition was trained."""


def find_parent(versions: Versions, options: TrainOptions) -> Parent:
    parent = versions.read(options.model, None if options.add_to == "live" else int(str(options.add_to)))
    require_standing(versions, options, parent.version)
    _require_its_columns(options, parent)
    specimens = versions.store.specimens(options.model, parent.version)
    if specimens is None:
        raise Conflict(
            f"Version {parent.version} of '{options.model}' kept no rows to add to: it was trained with "
            "keep_specimens=false, or by a Wingspan that stored none. Train once on all your specimens."
        )
    return Parent(parent, specimens)


def require_standing(versions: Versions, options: TrainOptions, parent: int) -> None:
    """Asked before the fit, and again at the moment when its result is stored."""
    name, to_live = options.model, options.add_to == "live"
    if versions.store.resolve(name, None if to_live else parent) != parent:
        raise ParentMoved(f"Other versions of '{name}' keep going live. Nothing was added, so send it again.")
    if to_live and options.promote is None and (others := _other_additions(versions, name, parent)):
        raise Conflict(
            f"Version {listing(others, len(others))} holds added rows that the live version {parent} lacks. "
            f"Use add_to={others[0]} to keep them, or add_to={parent} to leave them out."
        )


def noting_others(versions: Versions, new: StoredVersion) -> StoredVersion:
    if not new.parent or not (others := _other_additions(versions, new.model, new.parent)):
        return new
    note = f"This version lacks the rows that were added in version {listing(others, len(others))}."
    return new.model_copy(update={"notes": [note, *new.notes]})


def inheriting(options: TrainOptions, parent: StoredVersion) -> TrainOptions:
    return TrainOptions.model_validate(parent.given | options.model_dump(exclude_unset=True))


def _other_additions(versions: Versions, name: str, parent: int) -> list[int]:
    later = versions.store.entries_after(name, parent)
    return [entry.version for entry in later if entry.summary and entry.summary.get("parent")]


def _require_its_columns(options: TrainOptions, parent: StoredVersion) -> None:
    """The earlier rows were kept with these and no others."""
    settled: dict[str, list[str]] = {
        "features": list(map(str, parent.features)),
        "categories": [category.name for category in parent.categories],
        "label": [parent.label],
        "id": [parent.id] if parent.id else [],
        "group": [parent.group] if parent.group else [],
        "missing": [parent.options.missing],
    }
    for option, given in options.model_dump(include=set(settled), exclude_unset=True).items():
        names, its = given if isinstance(given, list) else [given], settled[option]
        pairs = zip(map(split_unit, names), map(split_unit, its), strict=False)
        other_units = any(named.unit not in (None, own.unit) for named, own in pairs)
        if other_units or list(map(header_key, names)) != list(map(header_key, its)):
            raise InvalidInput(
                f"An addition keeps the {option} of version {parent.version}: "
                f"{listing(map(quote, its), len(its), 5) or 'none'}. Leave out {option}=, or train on all "
                "the specimens, and not as an addition. A unit in a column's own name is converted."
            )
