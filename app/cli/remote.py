"""The commands that talk to a running server."""

import json
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from app.cli import reports
from app.cli.client import Client, file_request
from app.cli.flags import Query, with_flags
from app.errors import InvalidInput, quote
from app.options import (
    DEFAULT_MODEL,
    MODEL_NAME,
    MODEL_NAME_RULE,
    PageOptions,
    PredictOptions,
    TrainOptions,
    VersionOptions,
)
from app.tables import MEDIA_TYPES

DEFAULT_URL = "http://127.0.0.1:8000"

Url = Annotated[str, Option(envvar="WINGSPAN_URL", help="The server.")]
Key = Annotated[str | None, Option(envvar=["WINGSPAN_API_KEY", "WINGSPAN_READ_KEY"], help="Its key.")]
Model = Annotated[str, Option(help="The model's name.")]
Format = Annotated[str | None, Option("--format", help="Such as csv or xlsx. Default: by name.")]
AsJson = Annotated[bool, Option("--json", help="Print the server's reply, for scripts.")]


@with_flags
def train(
    file: Annotated[str, Argument(metavar="FILE", help="Labelled specimens, or - for standard input.")],
    options: Annotated[Query, TrainOptions],
    file_format: Format = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Train a new version on a file."""
    with reports.progress_bar() as show:
        for event, data in Client(url, key).events(
            "/train", options=options, **file_request(file, file_format)
        ):
            if event == "progress":
                show(data["stage"], data["fraction"])
    _print(data, reports.training, as_json)


@with_flags
def predict(
    inputs: Annotated[
        list[str],
        Argument(metavar="FILE | NAME=VALUE...", help="A file, - for standard input, or one specimen."),
    ],
    options: Annotated[Query, PredictOptions],
    output: Annotated[Path | None, Option("--output", "-o", help="Write to this file.")] = None,
    file_format: Format = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Name one specimen, or give a file's rows back as CSV with the answers added."""
    from_file = len(inputs) == 1 and ("=" not in inputs[0] or Path(inputs[0]).exists())
    if output and from_file and output.exists() and inputs[0] != "-" and output.samefile(inputs[0]):
        raise InvalidInput("The answers would overwrite the file of specimens. Give -o another name.")
    suffix = ".json" if as_json else ".csv"
    if output and output.suffix.lower() in MEDIA_TYPES.keys() - {suffix}:
        raise InvalidInput(
            f"Answers are CSV, or JSON with --json, so name the output {output.with_suffix(suffix)}."
        )

    request = (
        file_request(inputs[0], file_format) if from_file else {"json": _specimen(inputs), "headers": {}}
    )
    as_csv = not as_json and (from_file or output is not None)
    if as_csv:
        request["headers"]["Accept"] = "text/csv"
    response = Client(url, key).call("POST", "/predict", options=options, **request)
    for note in json.loads(response.headers.get("wingspan-notes", "[]")):
        print(f"Note: {note}", file=sys.stderr)
    if output:
        output.write_bytes(response.content)
    elif as_csv:
        sys.stdout.buffer.write(response.content)
    else:
        _print(response.json(), reports.prediction, as_json)


@with_flags
def loss(
    options: Annotated[Query, VersionOptions],
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Show a version's training history."""
    response = Client(url, key).call("GET", "/loss", options=options)
    _print(response.json(), reports.loss, as_json)


@with_flags
def versions(
    page: Annotated[Query, PageOptions],
    model: Model = DEFAULT_MODEL,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """List a model's versions, newest first."""
    response = Client(url, key).call("GET", f"{_path(model)}/versions", options=page)
    _print(response.json(), reports.versions, as_json)


def promote(
    version: Annotated[int, Argument(metavar="N", help="The version's number.")],
    model: Model = DEFAULT_MODEL,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Promote or roll back to a version."""
    response = Client(url, key).call("PUT", f"{_path(model)}/live", json={"version": version})
    _print(response.json(), reports.promotion, as_json)


def _path(model: str) -> str:
    if not re.fullmatch(MODEL_NAME, model):
        raise InvalidInput(f"{quote(model)} is no model name: {MODEL_NAME_RULE}.")
    return f"/models/{model}"


def _specimen(pairs: list[str]) -> dict[str, str]:
    specimen = {name: value for name, equals, value in (pair.partition("=") for pair in pairs) if equals}
    if len(specimen) != len(pairs):
        raise InvalidInput("Give one file, or each measurement once, as in: wing_span=5.1 weight=0.42")
    return specimen


def _print(reply: Any, report: Callable[[Any], Iterable[str]], as_json: bool) -> None:
    print(json.dumps(reply) if as_json else "\n".join(report(reply)))
