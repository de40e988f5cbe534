"""The `wingspan` command: arguments in, text out."""

import gc
import sys
from typing import Annotated

import typer

from app.cli import counting, managing, predicting, serving, training
from app.cli.flags import as_flags
from app.process import configure_process
from wingspan import __version__
from wingspan.errors import Code, Conflict, WingspanError

# What only the command line can say, for the errors of these codes.
ADVICE: dict[Code, str] = {
    "key_needed": "Set WINGSPAN_API_KEY, or WINGSPAN_READ_KEY to only read.",
    "no_server": "Or name another with --url or WINGSPAN_URL.",
    "unsupported_format": "Or give --format.",
}

commands = typer.Typer(
    help="Tell insects apart by their measurements.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serving.serve,
    training.train,
    predicting.predict,
    counting.count,
    training.evaluate,
    training.loss,
    managing.models,
    managing.versions,
    managing.promote,
    managing.specimens,
    managing.export,
    managing.import_,
    managing.delete,
    serving.check,
):
    commands.command(command.__name__.removesuffix("_"))(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"wingspan {__version__}")
        raise typer.Exit


@commands.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show Wingspan's own version.")
    ] = False,
) -> None:
    configure_process()


def main() -> None:
    # A terminal that cannot show a label's letters should still get the rest.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        commands(prog_name="wingspan")
    except WingspanError as error:
        if isinstance(error, Conflict) and error.review:
            print(f"The review stopped this change. {error.review.summary()}", file=sys.stderr)
        _fail(f"{as_flags(str(error))} {ADVICE.get(error.code, '')}")
    except OSError as error:
        _fail(str(error))
    finally:
        gc.freeze()  # spares the exit a last collection, which takes a tenth of a short command's time


def _fail(message: str) -> None:
    sys.exit(f"wingspan: {' '.join(message.split())}")
