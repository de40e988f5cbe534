"""The server's replies as text for a person."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from app.errors import quote

Reply = dict[str, Any]
WEAKEST_CLASSES = 3
LEADING_CLASSES = 3
HISTORY_LINES = 25


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    # Imported here so that `serve` starts without it.
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("sending", total=1)
        yield lambda stage, fraction: bar.update(task, description=stage, completed=fraction)


def training(version: Reply) -> Iterator[str]:
    state = "live" if version["live"] else "stored, not live"
    data, options, evaluation = version["data"], version["options"], version["evaluation"]
    yield f"Version {version['version']} of {version['model']} is {state}."
    yield (
        f"{data['rows']:,} rows ({data['skipped']:,} left out, {data['filled']:,} with gaps), "
        f"{len(version['classes'])} classes, {options['basis']} basis, regularization "
        f"{options['regularization']:g}."
    )
    if evaluation:
        low, high = evaluation["interval"]
        yield (
            f"Held-out accuracy {evaluation['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}); "
            f"always naming the commonest class gets {evaluation['baseline']:.1%}."
        )
        imperfect = [entry for entry in evaluation["classes"] if (entry["recall"] or 0) < 1]
        imperfect.sort(key=lambda entry: (entry["recall"] or 0, -entry["count"]))
        if imperfect:
            yield "Weakest classes:"
        for entry in imperfect[:WEAKEST_CLASSES]:
            yield f"  {_text(entry['label'])}: {entry['recall'] or 0:.0%} of {entry['count']:,} named right"
    for note in version["notes"]:
        yield f"Note: {note}"


def prediction(reply: Reply) -> Iterator[str]:
    (answer,) = reply["predictions"]
    yield _text(answer["label"])
    by_class, style = (
        (answer["probabilities"], "6.1%") if answer["probabilities"] else (answer["scores"], "+6.2f")
    )
    for label in sorted(by_class, key=by_class.get, reverse=True)[:LEADING_CLASSES]:
        yield f"  {by_class[label]:{style}}  {_text(label)}"
    if "filled" in answer:
        yield f"Filled in, being missing or unknown: {', '.join(map(_text, answer['filled']))}."
    if answer["unfamiliar"]:
        yield "Unfamiliar: unlike anything trained on. Check the units, and which value is which."
    for note in reply.get("notes", ()):
        yield f"Note: {note}"
    trained_on = ", trained on synthetic data" if reply["synthetic"] else ""
    yield f"From version {reply['version']} of {reply['model']}{trained_on}."


def loss(reply: Reply) -> Iterator[str]:
    state = "converged" if reply["converged"] else "not converged"
    yield f"Version {reply['version']} of {reply['model']}: {reply['solver']}, {state}."
    *earlier, last = reply["history"]
    shown = [*earlier[:: math.ceil(len(reply["history"]) / HISTORY_LINES)], last]
    terms = "loss", "data_loss", "regularization_loss"
    rows = [(str(entry["iteration"]), *(f"{entry[term]:.6g}" for term in terms)) for entry in shown]
    yield from _table(("iteration", *terms), rows)


def versions(reply: Reply) -> Iterator[str]:
    rows = [
        (
            str(entry["version"]),
            entry["created_at"],
            f"{entry['rows']:,}",
            str(entry["class_count"]),
            entry["basis"],
            "-" if entry["accuracy"] is None else f"{entry['accuracy']:.1%}",
            " ".join(mark for mark in ("live", "synthetic", "damaged") if entry[mark]),
        )
        for entry in reply["versions"]
    ]
    yield from _table(("version", "created", "rows", "classes", "basis", "accuracy", ""), rows)


def promotion(reply: Reply) -> Iterator[str]:
    yield f"Version {reply['version']} of {reply['model']} is live."


def _text(label: str) -> str:
    """A label without the control characters that a terminal would obey."""
    return quote(label, limit=len(label))[1:-1]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
