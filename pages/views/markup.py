"""Holds the parts that every page uses: notices, buttons that act once or ask first, and HTML to pick from.

They put users' text on a page as text. Almost every Streamlit label is Markdown, so none of it may go there.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import streamlit as st
from markupsafe import Markup

from drawing.language import _
from drawing.templating import render
from gisnn.errors import InputError
from pages.views import address

Tone = Literal["info", "success", "warning", "error", "quiet"]


def notice(message: str | InputError, tone: Tone = "info") -> None:
    """Shows text as text, so it may hold a user's words. A `Message` or an error is put into the reader's language."""
    st.html(render("notice", message=message, tone=tone))


def notice_next(message: str | InputError, tone: Tone = "success") -> None:
    """Shows the notice at the top of the page that comes next. It is for a callback, or before a rerun."""
    st.session_state.setdefault("notices", []).append((message, tone))


@contextmanager
def reporting() -> Iterator[None]:
    """Turns bad input in a callback's work into a notice."""
    try:
        yield
    except InputError as error:
        notice_next(error, "error")


def reported(change: Callable[..., object], *arguments: Any, **options: Any) -> Callable[[], Any]:
    """Gives a callback that makes the change, and turns bad input into a notice."""
    return reporting()(partial(change, *arguments, **options))


def once_button(label: str, act: Callable[[], object], *, key: str, **options: Any) -> None:
    """Shows a button that calls `act` once, however often it is clicked. Bad input becomes a notice.

    `act` must be bound to the thing on screen, and `key` must name that thing. After a click, all such buttons are
    drawn anew, and a new one takes no click for a moment (see base.css), so a double click cannot reach the next thing.
    The options are those of `st.button`.
    """
    clicked: set[str] = st.session_state.setdefault("clicked-once", set())
    key = _until_next_click(f"once-{key}")

    def click() -> None:
        if key not in clicked:  # Streamlit calls back again for a click that was sent before the page changed
            clicked.add(key)
            with reporting():
                act()

    st.button(label, key=key, on_click=click, **options)


def confirm_button(
    label: str,
    question: str,
    act: Callable[[], object],
    *,
    key: str,
    confirm: str | None = None,
    icon: str | None = ":material/delete:",
    **options: Any,
) -> None:
    """Shows a button for what cannot be undone. It asks `question`, and only a second button, `confirm`, calls `act`.

    The question names the object, and may hold a user's words. The two labels are Markdown, and may not.
    `act` and `key` are as for `once_button`, and the options are those of `st.popover`.
    """
    with st.popover(label, icon=icon, key=_until_next_click(f"ask-{key}"), **options), st.container(width=320):
        notice(question, "warning")
        once_button(confirm or _("Delete for good"), act, key=key, type="primary")


def download_button(label: str, data: bytes | Callable[[], bytes], name: str, **options: Any) -> None:
    """Shows a button that saves a file without redrawing the page. The options are those of `st.download_button`."""
    options.setdefault("icon", ":material/download:")
    st.download_button(label, data, name, on_click="ignore", **options)


def _until_next_click(key: str) -> str:
    """Gives a key that changes with each click on a `once_button`, so that its widget then starts afresh."""
    return f"{key}-{len(st.session_state.get('clicked-once', ()))}"


def choice_key(key: str) -> str:
    """Gives the key for a choice whose titles are translated, and keeps what is chosen through a change of language.

    The browser holds a choice by its title. Setting the value again gives it the title of the present language.
    """
    if key in st.session_state:
        st.session_state[key] = st.session_state[key]
    return key


def picker(html: Markup, on_pick: Callable[[str], None], *, key: str) -> None:
    """Shows `html`, and calls back with the `data-pick` of the element that the user chooses.

    A double click picks once, and its second click reaches nothing else.
    """

    @address.changing()
    def picked() -> None:
        if value := st.session_state[key].get("picked"):
            on_pick(value)

    component("picker")(data=str(html), key=key, on_picked_change=picked)


@cache
def component(name: str, *shared: str) -> Callable[..., Any]:
    """Loads pages/scripts/NAME.js after the `shared` scripts and its own parts, NAME/*.js.

    It gets an empty element of class g-NAME to fill.
    """
    folder = Path(__file__).parents[1] / "scripts"
    parts = [*(folder / f"{other}.js" for other in shared), *sorted(folder.glob(f"{name}/*.js"))]
    script = "\n".join(path.read_text("utf-8") for path in [*parts, folder / f"{name}.js"])
    return st.components.v2.component(name, html=f'<div class="g-{name}">\n</div>', js=script, isolate_styles=False)
