"""`wingspan count`: by a running server, or by a model file."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli import reports
from app.cli.common import (
    AsJson,
    Format,
    Key,
    LabelsFile,
    Url,
    check_output,
    connect,
    load_model_file,
    read_table,
    show_reply,
)
from app.cli.flags import Query, with_flags
from wingspan.files import Payload
from wingspan.schemas.catch import Count
from wingspan.schemas.options import DEFAULT_URL, CountOptions, parse_options


@with_flags
def count(
    file: Annotated[str, Argument(metavar="FILE", help="A catch, or - for standard input.")],
    options: Annotated[Query, CountOptions],
    model_file: Annotated[Path | None, Option(help="Count with this exported model, and no server.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the counts to this file too.")
    ] = None,
    labels: LabelsFile = None,
    file_format: Format = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Estimate how many of each class a catch holds."""
    if output:
        check_output(output, as_json, [Path(file), labels, model_file])
    body = read_table(file, file_format, labels)
    if model_file:
        content = _count_here(model_file, body, options).model_dump_json().encode()
    else:
        content = connect(url, key).call("POST", "/count", options, body).content
    if output:
        from wingspan.tables.writers.csv_counts import counts_as_csv

        output.write_bytes(content if as_json else counts_as_csv(Count.model_validate_json(content)))
    show_reply(json.loads(content), reports.count, as_json)


def _count_here(model_file: Path, body: Payload, options: Query) -> Count:
    from wingspan.operations import counting
    from wingspan.tables import open_upload

    parsed = parse_options(CountOptions, options)
    return counting.count(open_upload(*body, parsed), parsed, *load_model_file(model_file, options))
