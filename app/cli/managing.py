"""The commands that list, move, promote and delete what a running server has stored."""

import json
from typing import Annotated

from typer import Argument, Option

from app.cli import reports
from app.cli.common import (
    AsJson,
    Key,
    LiveOr,
    ModelName,
    NewFile,
    Url,
    connect,
    download,
    read_bytes,
    show_reply,
)
from app.cli.flags import Query, with_flags
from wingspan.errors import InvalidInput
from wingspan.files import Payload
from wingspan.media import JSON
from wingspan.schemas.options import DEFAULT_MODEL, DEFAULT_URL, PageOptions, StoreOptions, model_path


def models(as_json: AsJson = False, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """List the models."""
    show_reply(connect(url, key).call("GET", "/models").json(), reports.models, as_json)


@with_flags
def versions(
    page: Annotated[Query, PageOptions],
    model: ModelName = DEFAULT_MODEL,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """List a model's versions, newest first."""
    response = connect(url, key).call("GET", f"{model_path(model)}/versions", options=page)
    show_reply(response.json(), reports.versions, as_json)


def promote(
    version: Annotated[int, Argument(metavar="N", help="The version's number.")],
    model: ModelName = DEFAULT_MODEL,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Promote or roll back to a version."""
    body = Payload(json.dumps({"version": version}).encode(), JSON)
    response = connect(url, key).call("PUT", f"{model_path(model)}/live", body=body)
    show_reply(response.json(), reports.promotion, as_json)


def specimens(
    model: ModelName = DEFAULT_MODEL,
    version: LiveOr = None,
    output: NewFile = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Give a version's rows as CSV."""
    download(url, key, model, version, "specimens", output)


def export(
    model: ModelName = DEFAULT_MODEL,
    version: LiveOr = None,
    output: NewFile = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Give a version as a model file, which holds no specimens."""
    download(url, key, model, version, "export", output)


@with_flags
def import_(
    file: Annotated[str, Argument(metavar="FILE", help="A model file, or - for standard input.")],
    options: Annotated[Query, StoreOptions],
    model: ModelName = DEFAULT_MODEL,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Store a model file as the next version."""
    body = Payload(read_bytes(file), JSON)
    response = connect(url, key).call("POST", f"{model_path(model)}/versions", options, body)
    show_reply(response.json(), reports.training, as_json)


def delete(
    version: Annotated[int | None, Argument(metavar="[N]", help="The version's number.")] = None,
    model: Annotated[
        str | None, Option(help=f"The model's name. With N, the default is {DEFAULT_MODEL}.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="The whole model, in place of one version.")] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Delete a version or a whole model, with its specimens."""
    if everything and model and version is None:
        connect(url, key).call("DELETE", model_path(model))
        print(f"Model {model} is deleted, with all its versions and specimens.")
    elif version is not None and not everything:
        connect(url, key).call("DELETE", f"{model_path(model or DEFAULT_MODEL)}/versions/{version}")
        print(f"Version {version} of {model or DEFAULT_MODEL} is deleted, with its specimens.")
    else:
        raise InvalidInput("Give a version's number or, to delete a whole model, --model NAME --all.")
