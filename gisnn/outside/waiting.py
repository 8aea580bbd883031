"""Bounds the time for which somebody else's code or server is waited for."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

T = TypeVar("T")


class TooSlow(Exception):
    """The work did not end in time."""


def within(seconds: float, work: Callable[[], T]) -> T:
    """Waits that long for the work. It is done in a thread that does not keep the process alive if it hangs."""
    result: Future[T] = Future()

    def do() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    (thread := Thread(target=do, daemon=True)).start()
    thread.join(seconds)
    if not result.done():
        raise TooSlow
    return result.result()
