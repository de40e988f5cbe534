"""Small synthetic versions, and ways to look at a store from outside."""

import time
from collections.abc import Callable

from app.store import Store

MODEL = "insects"


def add(store: Store, mark: object = 0, *, promote: bool = True, name: str = MODEL, **more) -> int:
    document = {"mark": mark, "theta": [[0.5, -0.5], [1e-9, 3.0]]}
    return store.add(name, document, promote=promote, summary={"rows": 9}, **more)["version"]


def listed(store: Store) -> list[int]:
    return [version["version"] for version in store.versions(MODEL, 1000, None)]


def eventually(condition: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def before_next_write(store: Store, monkeypatch, rival: Callable[[], object], folder: str = "log") -> None:
    """Let `rival` act after `store` has decided on its next file in `folder`, and before it is written."""
    create, rivals = store.files.create, [rival]

    def delayed(path: str, data: bytes) -> bool:
        if f"/{folder}/" in path and rivals:
            rivals.pop()()
        return create(path, data)

    monkeypatch.setattr(store.files, "create", delayed)
