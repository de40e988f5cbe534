"""How long work tells of its progress."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # takes the stage, and how much of all the work is done


def ignore_progress(stage: str, fraction: float) -> None:
    pass
