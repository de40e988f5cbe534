"""What may replace the live version when the caller has not said."""

from collections.abc import Sequence
from contextlib import suppress

from app.errors import Conflict, NotFound, listing, quote
from app.service.versions import Versions
from app.tables import same_features
from app.version import Feature


def promised_features(versions: Versions, name: str, live: int | None = None) -> list[Feature] | None:
    """What the model's clients send today. The demo has no clients to break."""
    live = live or versions.store.live(name)
    if live is None:
        return None
    with suppress(NotFound):  # replaced and deleted just now: the store will ask again
        # From the list, which still knows them if the version's file is damaged.
        for entry in versions.page(name, 1, before=versions.store.resolve(name, live) + 1):
            if entry.version == live and not entry.synthetic:
                return entry.features
    return None


def require_same_features(promised: Sequence[Feature] | None, new: Sequence[Feature]) -> None:
    def named(features: Sequence[Feature]) -> str:
        return listing(map(quote, features), len(features), limit=5)

    if promised is not None and not same_features(promised, new):
        raise Conflict(
            f"The live version takes {named(promised)}, and this one would take {named(new)}. Other names, "
            "units or order would break the model's clients. Add model=ANOTHER_NAME to keep both, "
            "or promote=true to replace it."
        )
