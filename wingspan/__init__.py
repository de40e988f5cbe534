"""Wingspan tells insects apart by their measurements.

    model = wingspan.train("bees.csv", label="Species", features=["Wing length", "Mass"])
    model.predict("catch.csv").to_pandas()

The names in `__all__` are public, and docs/python.md describes them. The modules below them may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from wingspan.errors import (
    BadRequest,
    Busy,
    Conflict,
    Damaged,
    Forbidden,
    InvalidInput,
    NoSuchColumn,
    NotFound,
    ShiftWarning,
    StorageFailed,
    TooLarge,
    Unauthorized,
    Unavailable,
    UnsupportedMediaType,
    WingspanError,
)
from wingspan.files import DEMO_CSV

__version__ = "0.1.0"
__all__ = [
    "DEMO_CSV",
    "Answers",
    "Assessment",
    "BadRequest",
    "Busy",
    "Client",
    "Conflict",
    "Count",
    "Damaged",
    "Forbidden",
    "InvalidInput",
    "Model",
    "NoSuchColumn",
    "NotFound",
    "Review",
    "ShiftWarning",
    "StorageFailed",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
    "UnsupportedMediaType",
    "Version",
    "WingspanError",
    "load",
    "train",
]

if TYPE_CHECKING:
    from wingspan.answers import Answers
    from wingspan.client import Client
    from wingspan.model import Model, load, train
    from wingspan.schemas.assessment import Assessment
    from wingspan.schemas.catch import Count
    from wingspan.schemas.review import Review
    from wingspan.schemas.version import Version
else:
    # Imported on first use, so that the command line starts without numpy, and the server without httpx.
    _MODULES = {
        "Answers": "answers",
        "Assessment": "schemas.assessment",
        "Client": "client",
        "Count": "schemas.catch",
        "Model": "model",
        "Review": "schemas.review",
        "Version": "schemas.version",
        "load": "model",
        "train": "model",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'wingspan' has no attribute {name!r}")
        return getattr(import_module(f"wingspan.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
