"""What may replace the live version when the caller has not said."""

from collections.abc import Sequence
from contextlib import suppress

from app.errors import Conflict, NotFound, listing, quote
from app.service.versions import Summary, Versions
from app.tables import header_key, same_features
from app.version import Category, Feature

Promised = Summary


def promised_columns(versions: Versions, name: str, live: int | None = None) -> Promised | None:
    """What the model's clients send today. The demo has no clients to break."""
    live = live or versions.store.live(name)
    if live is None:
        return None
    with suppress(NotFound):  # replaced and deleted just now: the store will ask again
        # From the list, which still knows them if the version's file is damaged.
        for entry in versions.page(name, 1, before=versions.store.resolve(name, live) + 1):
            if entry.version == live and not entry.synthetic:
                return entry
    return None


def require_same_columns(
    promised: Promised | None, features: Sequence[Feature], categories: Sequence[Category]
) -> None:
    def named(columns: Sequence[Feature | str]) -> str:
        return listing(map(quote, columns), len(columns), limit=5)

    if promised is None:
        return
    names = [category.name for category in categories]
    same_categories = set(map(header_key, promised.categories)) == set(map(header_key, names))
    if not (same_features(promised.features, features) and same_categories):
        raise Conflict(
            f"The live version takes {named([*promised.features, *promised.categories])}, and this one would "
            f"take {named([*features, *names])}. Other names, units or order would break the model's "
            "clients. Add model=ANOTHER_NAME to keep both, or promote=true to replace it."
        )
