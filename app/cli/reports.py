"""The server's replies as text for a person."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from app.cli.flags import as_flags
from wingspan.errors import listing, printable
from wingspan.schemas.review import Review

Reply = dict[str, Any]
WEAKEST_CLASSES = 3
LEADING_CLASSES = 3
FIRST_SUSPECTS = 5
HISTORY_LINES = 25
KNOWN_SOURCE = "For rows that name no source but are from a known one, give --known-source."
STATES = "live", "synthetic", "damaged", "held_back", "serious_findings"
SURE = 0.9  # a probability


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
    if version["held_back"]:
        yield f"Held back. {version['held_back']}"
    if version["review"]:
        yield from review(Review.model_validate(version["review"]))
    yield (
        f"{data['rows']:,} rows ({data['skipped']:,} left out, {data['filled']:,} with gaps), "
        f"{len(version['classes'])} classes, {options['basis']} basis, regularization "
        f"{options['regularization']:g}."
    )
    if evaluation:
        yield from _accuracy(evaluation, version["source"])
        imperfect = [entry for entry in evaluation["classes"] if round(entry["recall"] or 0, 2) < 1]
        imperfect.sort(key=lambda entry: (entry["recall"] or 0, -entry["count"]))
        if imperfect:
            yield "Weakest classes:"
        for entry in imperfect[:WEAKEST_CLASSES]:
            yield (
                f"  {printable(entry['label'])}: {entry['recall'] or 0:.0%} of {entry['count']:,} named right"
            )
    if suspects := version["suspects"][:FIRST_SUSPECTS]:
        yield "Rows most likely misidentified:"
    for each in suspects:
        named = f" ({printable(each['id'])})" if each["id"] else ""
        yield (
            f"  row {each['row']}{named}: labelled {printable(each['label'])}, but {each['probability']:.0%} "
            f"{printable(each['likelier'])}"
        )
    yield from notes(version["notes"])


def dry_run(reply: Reply) -> Iterator[str]:
    found = Review.model_validate(reply["review"])
    yield from review(found)
    yield f"This was a dry run. A training would {'be stopped' if found.stops else 'go ahead'}."


def review(found: Review) -> Iterator[str]:
    return map(as_flags, str(found).splitlines())


def _accuracy(evaluation: Reply, source: Reply | None) -> Iterator[str]:
    def shown(figures: Reply) -> str:
        low, high = figures["interval"]
        return f"{figures['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%})"

    yield (
        f"Held-out accuracy {shown(evaluation)}, for specimens like these; always naming the commonest class "
        f"gets {evaluation['baseline']:.1%}."
    )
    if source and (elsewhere := evaluation["elsewhere"]):
        yield f"For specimens from a new {printable(source['name'])}, expect {shown(elsewhere)}."
    for row in evaluation["coverage"] or ():
        if row["probability"] == SURE and row["named"]:
            yield (
                f"Of specimens like these, {row['named']:.0%} get a probability of {SURE:.0%} or more, and "
                f"{row['right']:.0%} of those are right."
            )
    if (caught := evaluation["new_class_caught"]) is not None:
        yield f"Of a class that is not among these, about {caught:.0%} would be marked unfamiliar."


def assessment(reply: Reply) -> Iterator[str]:
    yield f"{reply['rows']:,} rows were judged, and {reply['seen']:,} left out for having been trained on."
    for each in reply["versions"]:
        (low, high), confidence = each["interval"], each["mean_confidence"]
        yield (
            f"Version {each['version']} of {reply['model']}: accuracy {each['accuracy']:.1%} (95% interval "
            f"{low:.1%} to {high:.1%})" + (f", mean confidence {confidence:.1%}." if confidence else ".")
        )
    if comparison := reply["comparison"]:
        better, (low, high) = comparison["better"], comparison["interval"]
        yield (
            f"{f'Version {better} is better' if better else 'These rows cannot tell the two apart'}: the "
            f"second differs by {100 * comparison['difference']:+.1f} points ({100 * low:+.1f} to "
            f"{100 * high:+.1f})."
        )
    if unknown := [f"{printable(label)} ({count:,})" for label, count in reply["unknown_classes"].items()]:
        yield f"Unknown classes, whose rows count as wrong: {listing(unknown, len(unknown))}."
    yield from notes(reply["notes"])


def prediction(reply: Reply) -> Iterator[str]:
    (answer,) = reply["predictions"]
    yield printable(answer["label"])
    by_class, style = (
        (answer["probabilities"], "6.1%") if answer["probabilities"] else (answer["scores"], "+6.2f")
    )
    for label in sorted(by_class, key=by_class.get, reverse=True)[:LEADING_CLASSES]:
        yield f"  {by_class[label]:{style}}  {printable(label)}"
    if len(shortlist := answer["shortlist"] or ()) > 1:
        yield f"Shortlist: {listing(map(printable, shortlist), len(shortlist))}."
    if answer["typicality"] is not None:
        yield f"Typicality: {answer['typicality']:.0%} of known specimens look stranger."
    if answer.get("new_source"):
        yield f"These are the probabilities for a new source. {KNOWN_SOURCE}"
    if "filled" in answer:
        yield f"Filled in, being missing or unknown: {', '.join(map(printable, answer['filled']))}."
    if answer["unfamiliar"]:
        yield "Unfamiliar: unlike anything trained on. Check the units, and which value is which."
    yield from notes(reply.get("notes", ()))
    trained_on = ", trained on synthetic data" if reply["synthetic"] else ""
    yield f"From version {reply['version']} of {reply['model']}{trained_on}."


def count(reply: Reply) -> Iterator[str]:
    yield from _counted("In all", reply)
    for group in reply.get("groups", ()):
        yield ""
        yield from _counted(printable(f"{reply['by']} {group['value'] or 'not given'}"), group)
    yield from notes(reply["notes"])
    yield f"From version {reply['version']} of {reply['model']}."


def _counted(title: str, part: Reply) -> Iterator[str]:
    yield f"{title}: {part['rows']:,} rows, of which {part['unfamiliar']:,} are unfamiliar and not counted."
    rows = [
        (
            printable(each["label"]),
            f"{each['count']:,.1f}",
            "{:,} to {:,}".format(*each["interval"]),
            f"{each['named']:,}",
        )
        for each in sorted(part["classes"], key=lambda each: -each["count"])
        if each["count"] or each["named"]
    ]
    yield from _table(("class", "count", "90% interval", "named"), rows)


def warning(shift: str) -> str:
    return f"WARNING: These answers may be wrong. {shift}"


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
            str(entry["parent"] or "-"),
            printable(entry["label"] or "-"),
            f"{entry['rows']:,}",
            str(entry["class_count"]),
            entry["basis"],
            "-" if entry["accuracy"] is None else f"{entry['accuracy']:.1%}",
            " ".join(state for state in STATES if entry.get(state)),
            printable(entry["comment"] or ""),
        )
        for entry in reply["versions"]
    ]
    header = (
        "version",
        "created",
        "parent",
        "label",
        "rows",
        "classes",
        "basis",
        "accuracy",
        "state",
        "comment",
    )
    yield from _table(header, rows)
    for entry in reply["versions"]:
        if entry["held_back"]:
            yield f"Version {entry['version']} was held back. {entry['held_back']}"


def models(reply: Reply) -> Iterator[str]:
    yield from _table(
        ("model", "live"), [(each["name"], str(each["live"] or "-")) for each in reply["models"]]
    )


def promotion(reply: Reply) -> Iterator[str]:
    yield f"Version {reply['version']} of {reply['model']} is live."


def notes(sentences: Iterable[str]) -> Iterator[str]:
    return (f"Note: {as_flags(each)}" for each in sentences)


def on_answered_file(headers: Mapping[str, str]) -> Iterator[str]:
    yield from notes(json.loads(headers.get("wingspan-notes", "[]")))
    for what, column in (("unanswered", "error"), ("unfamiliar", "unfamiliar")):
        if count := int(headers.get(f"wingspan-{what}", 0)):
            yield f"Note: {what.capitalize()} rows: {count:,}. See the column '{column}'."
    if count := int(headers.get("wingspan-new-source", 0)):
        yield f"Note: Rows with the cautious probabilities of a new source: {count:,}. {KNOWN_SOURCE}"
    if shift := headers.get("wingspan-shift"):
        yield warning(json.loads(shift))


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
