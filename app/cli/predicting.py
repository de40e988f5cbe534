"""`wingspan predict`: by a running server, or by a model file."""

import json
import sys
from collections.abc import Mapping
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
    warn_of_shift,
)
from app.cli.flags import Query, with_flags
from wingspan.errors import InvalidInput
from wingspan.files import Payload
from wingspan.media import JSON
from wingspan.schemas.options import DEFAULT_URL, PredictOptions, parse_options


@with_flags
def predict(
    inputs: Annotated[
        list[str],
        Argument(metavar="FILE | NAME=VALUE...", help="A file, - for standard input, or one specimen."),
    ],
    options: Annotated[Query, PredictOptions],
    model_file: Annotated[Path | None, Option(help="Answer with this exported model, and no server.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write to this file.")] = None,
    labels: LabelsFile = None,
    file_format: Format = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Name one specimen, or give a file's rows back as CSV with the answers added."""
    from_file = len(inputs) == 1 and ("=" not in inputs[0] or Path(inputs[0]).exists())
    if labels and not from_file:
        raise InvalidInput("--labels goes with a file. For one specimen, give its categories as NAME=VALUE.")
    if output:
        check_output(output, as_json, [Path(inputs[0]) if from_file else None, labels, model_file])
    body = read_table(inputs[0], file_format, labels) if from_file else _specimen(inputs)
    as_csv = not as_json and (from_file or output is not None)

    headers: Mapping[str, str]
    if model_file:
        headers, content = _answer_here(model_file, body, options, as_csv)
    else:
        accept = {"Accept": "text/csv" if as_csv else JSON}
        response = connect(url, key).call("POST", "/predict", options, body, accept)
        headers, content = response.headers, response.content

    if output:
        output.write_bytes(content)
        warn_of_shift(json.loads(content) if as_json else {})
    elif as_csv:
        sys.stdout.buffer.write(content)
    else:
        show_reply(json.loads(content), reports.prediction, as_json)
    sys.stdout.flush()  # so that these come last, and stay in sight
    for line in reports.on_answered_file(headers):
        print(line, file=sys.stderr)


def _answer_here(
    model_file: Path, body: Payload, options: Query, as_csv: bool
) -> tuple[dict[str, str], bytes]:
    """The reply that a server would give."""
    from app.service.prediction.table_codec import TableCodec

    codec = TableCodec(body.content_type, parse_options(PredictOptions, options), as_csv)
    predictor, limits = load_model_file(model_file, options)
    request = codec.decode(body.content, predictor, limits)
    headers, chunks = request.encode(predictor.answer(request.queries, limits, request.asked, request.top))
    return headers, b"".join(chunks)


def _specimen(pairs: list[str]) -> Payload:
    specimen = {name: value for name, equals, value in (pair.partition("=") for pair in pairs) if equals}
    if len(specimen) != len(pairs):
        raise InvalidInput("Give one file, or each measurement once, as in: wing_span=5.1 weight=0.42")
    return Payload(json.dumps(specimen).encode(), JSON)
