"""Keeps widgets' values in the page's address, so that it can be shared, reloaded and gone back to.

Streamlit's own binding stores the words that a widget shows. These store its values, which no language changes.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import streamlit as st

Clears = Iterable[str] | Callable[[Any], Iterable[str]]
"""These are the parts of the address that a change drops, or a function that gives them for the new value."""

_STEPS, _MOST_STEPS = "steps-of-the-address", 20


@contextmanager
def changing() -> Iterator[None]:
    """Surrounds a callback that may change the address, so that it builds on the change before it.

    The browser sends its address with each action. If it has not yet had the answer to the last, that is an old one.
    """
    steps = st.session_state.get(_STEPS, [])
    if (sent := _whole()) not in steps:
        steps = [sent]
    elif sent != steps[-1]:
        st.query_params.from_dict(steps[-1])
    yield
    st.session_state[_STEPS] = [*steps[-_MOST_STEPS:], _whole()]


def follow() -> None:
    """Forgets the callbacks' changes once something else has changed the address, as the Back button does."""
    if st.session_state.get(_STEPS, [None])[-1] != _whole():
        st.session_state.pop(_STEPS, None)


def _whole() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def put(name: str, value: Any, default: Any = None) -> None:
    if value == default or value in (None, "", []):
        st.query_params.pop(name, None)
    else:
        st.query_params[name] = [str(item) for item in value] if isinstance(value, list | tuple) else str(value)


def one(name: str, choices: Collection[str], default: str | None = None) -> Any:
    value = st.query_params.get(name)
    return value if value in choices else default


def many(name: str, choices: Collection[str]) -> list[Any]:
    return [value for value in dict.fromkeys(st.query_params.get_all(name)) if value in choices]


def number(name: str, default: int | None = None) -> Any:
    return next(reversed(numbers(name)), default)


def numbers(name: str) -> tuple[int, ...]:
    """Gives the whole numbers under that name, each once."""
    given = st.query_params.get_all(name)
    return tuple(dict.fromkeys(int(value) for value in given if value.isdecimal() and len(value) < 10))


def span(name: str) -> tuple[float, float]:
    """Gives the range under that name, which lies within 0 to 1."""
    try:
        low, high = map(float, st.query_params.get_all(name))
    except ValueError:
        return (0.0, 1.0)
    return (low, high) if 0 <= low <= high <= 1 else (0.0, 1.0)


def bound(name: str, value: Any, default: Any = None, *, clears: Clears = ()) -> dict[str, Any]:
    """Gives arguments that make a widget show `value` and write its changes to the address, dropping `clears` there."""
    key = f"address-{name}"
    st.session_state[key] = value

    @changing()
    def changed() -> None:
        put(name, st.session_state[key], default)
        for other in clears(st.session_state[key]) if callable(clears) else clears:
            put(other, None)

    return {"key": key, "on_change": changed}


def menu(
    name: str, label: str, titles: Mapping[Any, str], value: Any, default: Any = None, *, width: int, clears: Clears
) -> Any:
    """Shows a select box without its label, `bound` to the address, and gives the choice."""
    shown: dict[str, Any] = {"format_func": titles.__getitem__, "label_visibility": "collapsed", "width": width}
    return st.selectbox(label, titles, **shown, **bound(name, value, default, clears=clears))


def switch(name: str, label: str, titles: dict[str, str], *, clears: Clears = ()) -> str:
    """Shows a choice of one among a few, and gives what is chosen. The first is the default."""
    default = next(iter(titles))
    value: str = one(name, titles, default)
    shown: dict[str, Any] = {"format_func": titles.__getitem__, "required": True, "label_visibility": "collapsed"}
    st.segmented_control(label, list(titles), **shown, **bound(name, value, default, clears=clears))
    return value
