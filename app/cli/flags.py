"""A flag for each of a call's options, made from the schema that the server checks them with."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, get_args, get_origin

from pydantic.fields import FieldInfo
from typer import Option

from wingspan.schemas.options import MENTION

Query = dict[str, Any]

SHORT_FLAGS = {"features": "-f", "categories": "-c"}


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Turns the parameter `Annotated[Query, SomeOptions]` into flags, and passes it those that were given."""
    parameters = list(inspect.signature(command).parameters.values())
    (query,) = (each for each in parameters if get_args(each.annotation)[:1] == (Query,))
    fields: dict[str, FieldInfo] = get_args(query.annotation)[1].model_fields

    @wraps(command)
    def run(**given: Any) -> None:
        options = {name: value for name in fields if (value := given.pop(name)) is not None}
        command(**given, **{query.name: options})

    position = parameters.index(query)
    parameters[position : position + 1] = [_flag(name, field) for name, field in fields.items()]
    # This is where typer looks.
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def as_flags(message: str) -> str:
    """A server's error or note, with each option that it names as a flag."""

    def restated(mention: re.Match[str]) -> str:
        name, value = mention.groups()
        if not name:
            return mention[0]
        flag = name.replace("_", "-")
        return {"true": f"--{flag}", "false": f"--no-{flag}", None: f"--{flag}"}.get(
            value, f"--{flag} {value}"
        )

    return MENTION.sub(restated, message)


def _flag(name: str, field: FieldInfo) -> inspect.Parameter:
    """Unset unless it is given, so that the server's default holds."""
    text, default = (field.description or "").replace("`", ""), field.default
    if default not in (None, []):
        text += f" Default: {', '.join(default) if isinstance(default, list) else str(default).lower()}."
    names = (f"--{name}", SHORT_FLAGS[name]) if name in SHORT_FLAGS else ()
    kind: Any = field.annotation
    if get_origin(kind) is list:  # typer takes no constraints on the items, and the server checks them
        kind = list[str]
    annotation = Annotated[kind | None, Option(*names, help=text)]
    return inspect.Parameter(
        name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=annotation
    )
