"""What all the commands that talk to a server share."""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from app.cli import reports
from app.cli.flags import Query
from wingspan.errors import InvalidInput
from wingspan.files import Payload, payload_of_file, with_labels, write_new
from wingspan.media import MEDIA_TYPES

if TYPE_CHECKING:
    from wingspan.operations.prediction import Predictor
    from wingspan.schemas.limits import Limits
    from wingspan.transport import Transport

Url = Annotated[str, Option(envvar="WINGSPAN_URL", help="The server.")]
Key = Annotated[str | None, Option(envvar=["WINGSPAN_API_KEY", "WINGSPAN_READ_KEY"], help="Its key.")]
ModelName = Annotated[str, Option(help="The model's name.")]
Format = Annotated[str | None, Option("--format", help="Such as csv or xlsx. Default: by name.")]
LabelsFile = Annotated[
    Path | None, Option("--labels", help="A second table with the labels or categories, as for a TPS file.")
]
LiveOr = Annotated[int | None, Option(help="Default: the live one.")]
NewFile = Annotated[Path | None, Option("--output", "-o", help="Write to this new file.")]
AsJson = Annotated[bool, Option("--json", help="Print the server's reply, for scripts.")]


def show_reply(reply: Any, report: Callable[[Any], Iterable[str]], as_json: bool) -> None:
    print(json.dumps(reply) if as_json else "\n".join(report(reply)), flush=True)
    warn_of_shift(reply)


def warn_of_shift(reply: Any) -> None:
    """Last, and on standard error, so that it is seen whatever becomes of the output."""
    if shift := reply.get("shift"):
        print(reports.warning(shift["detail"]), file=sys.stderr)


def connect(url: str, key: str | None) -> "Transport":
    from wingspan.transport import Transport  # here, so that `serve` starts without httpx

    return Transport(url, key)


def read_bytes(file: str) -> bytes:
    """Of a file, or of standard input where `file` is "-"."""
    return sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()


def read_table(file: str, file_format: str | None, labels: Path | None) -> Payload:
    ending = f".{file_format.lstrip('.')}" if file_format else Path(file).suffix
    table = payload_of_file(read_bytes(file), ending)
    return with_labels(table, read_table(str(labels), None, None)) if labels else table


def check_output(output: Path, as_json: bool, sources: list[Path | None]) -> None:
    for source in sources:
        if source and source.exists() and output.exists() and output.samefile(source):
            raise InvalidInput(f"The answers would overwrite {source}. Give -o another name.")
    suffix = ".json" if as_json else ".csv"
    if output.suffix.lower() in MEDIA_TYPES.keys() - {suffix}:
        raise InvalidInput(
            f"Answers are CSV, or JSON with --json, so name the output {output.with_suffix(suffix)}."
        )


def load_model_file(path: Path, options: Query) -> "tuple[Predictor, Limits]":
    """It imports only now, so that other commands start sooner."""
    from wingspan.operations.model_file import read_version
    from wingspan.operations.prediction import Predictor
    from wingspan.schemas.limits import Limits

    if options.keys() & {"model", "version"}:
        raise InvalidInput("A model file holds one version of one model. Leave out --model and --version.")
    limits = Limits()
    return Predictor(read_version(path, limits)), limits


def download(
    url: str, key: str | None, model: str, version: int | None, part: str, output: Path | None
) -> None:
    """A part of a version, to a new file or to standard output."""
    server = connect(url, key)
    content = server.call("GET", f"{server.version_path(model, version)}/{part}").content
    if output:
        write_new(output, content)
    else:
        sys.stdout.buffer.write(content)
