"""The commands that train, use and test a model on a running server."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli import reports
from app.cli.client import Client, file_request
from app.cli.common import DEFAULT_URL, AsJson, Format, Key, Url, show_reply
from app.cli.flags import Query, with_flags
from app.errors import InvalidInput
from app.media import MEDIA_TYPES
from app.options import (
    EvaluateOptions,
    PredictOptions,
    TrainOptions,
    VersionOptions,
)


@with_flags
def train(
    file: Annotated[str, Argument(metavar="FILE", help="Labelled specimens, or - for standard input.")],
    options: Annotated[Query, TrainOptions],
    idempotency_key: Annotated[
        str | None, Option(help="A second run with it makes no second version.")
    ] = None,
    file_format: Format = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Train a new version on a file."""
    request = file_request(file, file_format)
    if idempotency_key is not None:
        request["headers"]["Idempotency-Key"] = idempotency_key.encode()
    with reports.progress_bar() as show:
        for event, data in Client(url, key).events("/train", options=options, **request):
            if event == "progress":
                show(data["stage"], data["fraction"])
    show_reply(data, reports.training, as_json)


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
    for line in reports.on_answered_file(response.headers):
        print(line, file=sys.stderr)
    if output:
        output.write_bytes(response.content)
    elif as_csv:
        sys.stdout.buffer.write(response.content)
    else:
        show_reply(response.json(), reports.prediction, as_json)


@with_flags
def evaluate(
    file: Annotated[str, Argument(metavar="FILE", help="Labelled specimens, or - for standard input.")],
    options: Annotated[Query, EvaluateOptions],
    file_format: Format = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Test a version on specimens that are new to it, or compare two."""
    response = Client(url, key).call("POST", "/evaluate", options=options, **file_request(file, file_format))
    show_reply(response.json(), reports.assessment, as_json)


@with_flags
def loss(
    options: Annotated[Query, VersionOptions],
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Show a version's training history."""
    response = Client(url, key).call("GET", "/loss", options=options)
    show_reply(response.json(), reports.loss, as_json)


def _specimen(pairs: list[str]) -> dict[str, str]:
    specimen = {name: value for name, equals, value in (pair.partition("=") for pair in pairs) if equals}
    if len(specimen) != len(pairs):
        raise InvalidInput("Give one file, or each measurement once, as in: wing_span=5.1 weight=0.42")
    return specimen
