"""The `wingspan` command: arguments in, text out."""

import gc
import sys

import typer

from app.cli import managing, remote, serving
from app.errors import WingspanError

commands = typer.Typer(
    help="Tell insects apart by their measurements.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serving.serve,
    remote.train,
    remote.predict,
    remote.evaluate,
    remote.loss,
    managing.models,
    managing.versions,
    managing.promote,
    managing.specimens,
    managing.delete,
    serving.check,
):
    commands.command()(command)


def main() -> None:
    # A terminal that cannot show a label's letters should still get the rest.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        commands(prog_name="wingspan")
    except (WingspanError, OSError) as error:
        sys.exit(f"wingspan: {' '.join(str(error).split())}")
    finally:
        gc.freeze()  # spares the exit a last collection, which takes a tenth of a short command's time
