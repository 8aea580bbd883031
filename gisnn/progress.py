"""Lets long work report how far it has come."""

from collections.abc import Callable

from gisnn.messages import Message

Progress = Callable[[float, str], None]
"""A Progress is called often with the share done and the current step. It may raise to stop the work."""


def silent(share: float, step: str) -> None:
    pass


def portion(progress: Progress, start: float, end: float, title: str = "") -> Progress:
    """Gives the progress of a part of the work, which takes the whole from `start` to `end`."""
    return lambda share, step: progress(
        start + share * (end - start), Message("{title}: {step}", title=title, step=step) if title else step
    )
