"""Keeps each visitor's language: the browser's, until they use the switch. A cookie remembers that."""

import streamlit as st

from drawing import language
from drawing.language import COOKIE, LANGUAGES, TAGS, _
from pages.views.markup import component


def begin() -> None:
    """Sets the language. Fragments and callbacks run without app.py, so `_` looks in the session each time."""
    language.follow(lambda: st.session_state.get("language", "en"))
    if "language" not in st.session_state:
        remembered = st.context.cookies.get(COOKIE)
        st.session_state["language"] = language.for_locale(remembered or st.context.locale)


def switch() -> None:
    def changed() -> None:
        st.session_state["language"] = st.session_state["language-chosen"] = st.session_state["language-switch"]

    now = st.session_state["language-switch"] = language.current()
    st.sidebar.segmented_control(
        _("Language"),
        list(LANGUAGES),
        format_func=LANGUAGES.__getitem__,
        required=True,
        key="language-switch",
        on_change=changed,
        label_visibility="collapsed",
        width="stretch",
    )
    chosen = st.session_state.get("language-chosen")
    # Streamlit's own few words cannot be translated, so styles/language.css puts these in their place.
    words = {"upload": _("Upload"), "drop": _("or drop files here")}
    with st.container(key="language"):
        component("language")(data={"tag": TAGS[now], "cookie": chosen and f"{COOKIE}={chosen}", "words": words})
