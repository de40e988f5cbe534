"""From a location to a working store. These messages are for the operator, so they name path and user."""

import os
import sys

from app.store.files import Files, UnsafeStore, probe, reason
from app.store.folder import Folder
from app.store.store import Store
from wingspan.errors import Unavailable, WingspanError


def open_store(location: str) -> Store:
    try:
        files = files_at(location)
        if isinstance(files, Folder):
            files.make_root()
        store = Store(files)  # before the probe, which writes: a store of a newer format stays untouched
    except WingspanError as error:
        raise Unavailable(explain("opened", location, error)) from error
    try:
        probe(files)
    except UnsafeStore as error:
        store.close()
        raise UnsafeStore(explain("used", location, error)) from error
    except WingspanError as error:
        store.write_problem = explain("written", location, error) + " Stored models still predict."
    return store


def files_at(location: str) -> Files:
    if "://" not in location:
        return Folder(location)
    if not location.startswith("s3://"):
        raise Unavailable("A store is either a folder or s3://bucket/prefix.")
    try:
        from app.store.bucket import Bucket
    except ImportError:
        raise Unavailable("A bucket needs Wingspan's s3 extra: pip install '.[s3]' in a checkout.") from None
    return Bucket(location)


def explain(verb: str, location: str, error: WingspanError) -> str:
    place = location if "://" in location else Folder(location).root
    return f"The store at {place} cannot be {verb} by user {_user()}: {reason(error)}."


def _user() -> str:
    if sys.platform == "win32":  # where `wingspan check` runs too
        return os.getlogin()
    import pwd

    try:
        return f"{pwd.getpwuid(os.geteuid()).pw_name} (uid {os.geteuid()})"
    except KeyError:  # containers often run under a number that has no name
        return f"uid {os.geteuid()}"
