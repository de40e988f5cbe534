"""The versions that are in memory, and the check that a request gets the one that is live now."""

import asyncio
from collections.abc import Callable
from typing import Any

from app.service.predictor import Predictor
from app.store import Store

LOADED_VERSIONS = 256


class Loaded:
    def __init__(self, store: Store, read: Callable[[str, int | None], dict[str, Any]]) -> None:
        self._store, self._read = store, read
        self._by_use: dict[tuple[str, int], Predictor] = {}  # the first is the one unused the longest
        self._just_checked: dict[tuple[str, int | None], Predictor] = {}

    async def predictor(self, name: str, version: int | None) -> Predictor:
        if checked := self._just_checked.get((name, version)):
            return checked
        predictor = self._by_use.pop((name, self._store.resolve(name, version)), None)
        if predictor:
            # Callbacks run in order, and a request's task starts as one of them, never eagerly. So any
            # request that runs before this `clear` had arrived before the check.
            self._just_checked[name, version] = predictor
            asyncio.get_running_loop().call_soon(self._just_checked.clear)
        else:
            predictor = await asyncio.to_thread(lambda: Predictor(self._read(name, version)))
            if len(self._by_use) >= LOADED_VERSIONS:
                del self._by_use[next(iter(self._by_use))]
        self._by_use[name, predictor.version] = predictor
        return predictor
