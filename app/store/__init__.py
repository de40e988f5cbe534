"""Numbered model versions and the log that orders them, over a folder or a bucket. See docs/store.md."""

from app.store.check import Report, check_store
from app.store.files import Away, Data
from app.store.opening import open_store
from app.store.store import Store

__all__ = ["Away", "Data", "Report", "Store", "check_store", "open_store"]
