"""How long work reports on itself."""

from collections.abc import Callable

from gisnn.messages import Message

Progress = Callable[[float, str], None]
"""Called often with the share done and the step in hand. It may raise to stop the work."""


def silent(share: float, step: str) -> None:
    pass


def portion(progress: Progress, start: float, end: float, title: str = "") -> Progress:
    """The progress of a part of the work, which takes the whole from `start` to `end`."""
    return lambda share, step: progress(
        start + share * (end - start), Message("{title}: {step}", title=title, step=step) if title else step
    )
