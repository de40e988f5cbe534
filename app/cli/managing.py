"""The commands that list, promote and delete what a running server has stored."""

import re
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli import reports
from app.cli.client import Client
from app.cli.common import DEFAULT_URL, AsJson, Key, Model, Url, show_reply
from app.cli.flags import Query, with_flags
from app.errors import InvalidInput, quote
from app.options import DEFAULT_MODEL, MODEL_NAME, MODEL_NAME_RULE, PageOptions


def models(as_json: AsJson = False, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """List the models."""
    show_reply(Client(url, key).call("GET", "/models").json(), reports.models, as_json)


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
    show_reply(response.json(), reports.versions, as_json)


def promote(
    version: Annotated[int, Argument(metavar="N", help="The version's number.")],
    model: Model = DEFAULT_MODEL,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Promote or roll back to a version."""
    response = Client(url, key).call("PUT", f"{_path(model)}/live", json={"version": version})
    show_reply(response.json(), reports.promotion, as_json)


def specimens(
    model: Model = DEFAULT_MODEL,
    version: Annotated[int | None, Option(help="Default: the live one.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write to this new file.")] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Give a version's rows as CSV."""
    if output and output.exists():
        raise InvalidInput(
            f"{output} exists, and may hold more than the stored columns. Give -o another name."
        )
    client = Client(url, key)
    if version is None:
        version = client.call("GET", f"{_path(model)}/live").json()["version"]
    content = client.call("GET", f"{_path(model)}/versions/{version}/specimens").content
    if output:
        output.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)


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
        Client(url, key).call("DELETE", _path(model))
        print(f"Model {model} is deleted, with all its versions and specimens.")
    elif version is not None and not everything:
        Client(url, key).call("DELETE", f"{_path(model or DEFAULT_MODEL)}/versions/{version}")
        print(f"Version {version} of {model or DEFAULT_MODEL} is deleted, with its specimens.")
    else:
        raise InvalidInput("Give a version's number or, to delete a whole model, --model NAME --all.")


def _path(model: str) -> str:
    if not re.fullmatch(MODEL_NAME, model):
        raise InvalidInput(f"{quote(model)} is no model name: {MODEL_NAME_RULE}.")
    return f"/models/{model}"
