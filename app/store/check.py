"""Verify every file of a store, writing nothing."""

from contextlib import suppress
from dataclasses import dataclass, field

from app.store import layout
from app.store.files import Files
from app.store.log import Log
from app.store.opening import explain, files_at
from wingspan.errors import NotFound, Unavailable, WingspanError


@dataclass
class Report:
    versions: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # harmless, but worth knowing


def check_store(location: str) -> Report:
    report = Report()
    try:
        files = files_at(location)
        if not files.remote and not files.exists("."):
            raise NotFound("There is no such folder.")
        names = sorted(filter(layout.MODEL_NAME.fullmatch, files.children("")))
    except WingspanError as error:
        raise Unavailable(explain("checked", location, error)) from error
    for name in names:
        try:
            _check_model(files, name, report)
        except Unavailable as error:
            report.problems.append(f"{name}: {error}")
    return report


def _check_model(files: Files, name: str, report: Report) -> None:
    stored = layout.stored_files(files, name)
    log = Log(files, name)
    log.catch_up()
    for position, problem in sorted(log.unreadable.items()):
        report.problems.append(f"{layout.entry_path(name, position)}: {problem}")
    for number, entry in sorted(log.versions.items()):
        checks = {layout.version_path(name, number): log.verified}
        if entry.specimens_sha256:
            checks[layout.specimens_path(name, number)] = log.verified_specimens
        with suppress(NotFound):  # a running server has just deleted it
            for path, verified in checks.items():
                try:
                    verified(number, files.read(path))
                except Unavailable as problem:
                    report.problems.append(f"{path}: {problem}")
            report.versions += 1
    report.notes += [
        f"{path}: The log does not list it, so it is never served. "
        "An interrupted training or deletion leaves such a file."
        for path, number in stored.items()
        if number not in log.versions
    ]
