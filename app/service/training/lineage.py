"""Which version an addition builds on, and the rules by which no added row is left behind unasked."""

from app.service.registry import Registry
from wingspan.errors import Conflict, listing
from wingspan.operations.additions import Parent
from wingspan.schemas.options import TrainOptions
from wingspan.schemas.version import StoredVersion


class ParentMoved(Conflict):
    """Another version went live while the addition was trained."""


def find_parent(registry: Registry, options: TrainOptions) -> Parent:
    parent = registry.read(options.model, None if options.add_to == "live" else int(str(options.add_to)))
    require_standing(registry, options, parent.version)
    return Parent.checked(parent, registry.store.specimens(options.model, parent.version), options)


def require_standing(registry: Registry, options: TrainOptions, parent: int) -> None:
    """Asked before the fit, and again at the moment when its result is stored."""
    name, to_live = options.model, options.add_to == "live"
    if registry.store.resolve(name, None if to_live else parent) != parent:
        raise ParentMoved(f"Other versions of '{name}' keep going live. Nothing was added, so send it again.")
    if to_live and options.promote is None and (others := _other_additions(registry, name, parent)):
        raise Conflict(
            f"Version {listing(others, len(others))} holds added rows that the live version {parent} lacks. "
            f"Use add_to={others[0]} to keep them, or add_to={parent} to leave them out.",
            code="other_additions",
        )


def noting_others(registry: Registry, new: StoredVersion) -> StoredVersion:
    if not new.parent or not (others := _other_additions(registry, new.model, new.parent)):
        return new
    note = f"This version lacks the rows that were added in version {listing(others, len(others))}."
    return new.model_copy(update={"notes": [note, *new.notes]})


def _other_additions(registry: Registry, name: str, parent: int) -> list[int]:
    later = registry.store.entries_after(name, parent)
    return [entry.version for entry in later if entry.summary and entry.summary.get("parent")]
