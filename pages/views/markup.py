"""Puts users' text on a page as text. Almost every Streamlit label is Markdown, so none of it may go there."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal

import streamlit as st
from markupsafe import Markup

from drawing.language import translated
from drawing.templating import render
from gisnn.errors import InputError

Tone = Literal["info", "success", "warning", "error", "quiet"]


def notice(message: str, tone: Tone = "info") -> None:
    """English from a lower layer, such as an InputError's, is shown in the reader's language."""
    st.html(render("notice", message=translated(message), tone=tone))


def notice_next(message: str, tone: Tone = "success") -> None:
    """From a callback, or before a rerun: shows the notice at the top of the page that comes next."""
    st.session_state.setdefault("notices", []).append((message, tone))


@contextmanager
def reporting() -> Iterator[None]:
    """Round a callback's work: bad input becomes a notice."""
    try:
        yield
    except InputError as error:
        notice_next(str(error), "error")


def reported(change: Callable[..., object], *arguments: Any, **options: Any) -> Callable[[], None]:
    """A callback that makes the change."""

    def callback() -> None:
        with reporting():
            change(*arguments, **options)

    return callback


def picker(html: Markup, on_pick: Callable[[str], None], *, key: str) -> None:
    """Shows `html`, and calls back with the `data-pick` of the element that the user chooses."""

    def picked() -> None:
        if value := st.session_state[key].get("picked"):
            on_pick(value)

    component("picker")(data=str(html), key=key, on_picked_change=picked)


@cache
def component(name: str) -> Callable[..., Any]:
    """The script of that name in pages/scripts, which gets an empty element of class g-NAME to fill."""
    script = (Path(__file__).parents[1] / "scripts" / f"{name}.js").read_text("utf-8")
    return st.components.v2.component(name, html=f'<div class="g-{name}">\n</div>', js=script, isolate_styles=False)
