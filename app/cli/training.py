"""The commands that train and test a model on a running server."""

from typing import Annotated

from typer import Argument, Option

from app.cli import reports
from app.cli.common import AsJson, Format, Key, LabelsFile, Url, connect, read_table, show_reply
from app.cli.flags import Query, with_flags
from wingspan.schemas.options import DEFAULT_URL, EvaluateOptions, TrainOptions, VersionOptions


@with_flags
def train(
    file: Annotated[str, Argument(metavar="FILE", help="Labelled specimens, or - for standard input.")],
    options: Annotated[Query, TrainOptions],
    idempotency_key: Annotated[
        str | None, Option(help="A second run with it makes no second version.")
    ] = None,
    labels: LabelsFile = None,
    file_format: Format = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Train a new version on a file."""
    body = read_table(file, file_format, labels)
    with reports.progress_bar() as show:
        version = connect(url, key).train(options, body, idempotency_key, show)
    show_reply(version, reports.dry_run if options.get("dry_run") else reports.training, as_json)


@with_flags
def evaluate(
    file: Annotated[str, Argument(metavar="FILE", help="Labelled specimens, or - for standard input.")],
    options: Annotated[Query, EvaluateOptions],
    labels: LabelsFile = None,
    file_format: Format = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Test a version on specimens that are new to it, or compare two."""
    response = connect(url, key).call("POST", "/evaluate", options, read_table(file, file_format, labels))
    show_reply(response.json(), reports.assessment, as_json)


@with_flags
def loss(
    options: Annotated[Query, VersionOptions],
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Show a version's training history."""
    response = connect(url, key).call("GET", "/loss", options=options)
    show_reply(response.json(), reports.loss, as_json)
