"""What all the commands that talk to a server share."""

import json
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from typer import Option

DEFAULT_URL = "http://127.0.0.1:8000"

Url = Annotated[str, Option(envvar="WINGSPAN_URL", help="The server.")]
Key = Annotated[str | None, Option(envvar=["WINGSPAN_API_KEY", "WINGSPAN_READ_KEY"], help="Its key.")]
Model = Annotated[str, Option(help="The model's name.")]
Format = Annotated[str | None, Option("--format", help="Such as csv or xlsx. Default: by name.")]
AsJson = Annotated[bool, Option("--json", help="Print the server's reply, for scripts.")]


def show_reply(reply: Any, report: Callable[[Any], Iterable[str]], as_json: bool) -> None:
    print(json.dumps(reply) if as_json else "\n".join(report(reply)))
