"""Says who a visitor's labels are stored under: their account or, without accounts, their browser."""

from contextlib import suppress
from urllib.parse import unquote

import streamlit as st

from db.data.datasets import MAX_NAME
from db.labelling.browsers import KEY, keys_named, name_of, new_key
from db.workspace.store import Store
from drawing.language import _
from gisnn.errors import InputError
from pages.views.markup import component, notice, reported
from workflows.labelling.annotation import name_browsers
from workflows.workspace import plain_name

KEYS_COOKIE, NAME_COOKIE = "gisnn-browser", "gisnn-annotator"


def annotator_of(store: Store) -> str:
    """Gives what to pass as `annotator`. It may be a browser's key, so show `name_of` it instead."""
    return account_name(store) or _keys(store)[-1]


def account_name(store: Store) -> str | None:
    return store.visitor.name if store.visitor else None


def own_name(store: Store) -> None:
    """Draws the sidebar's field for the name of a visitor who has no account."""
    keys = _keys(store)
    name = _given_name(store, keys[-1])
    if st.session_state.get("annotator") != name:
        st.session_state["annotator"] = name
    st.text_input(
        _("Your name"),
        key="annotator",
        placeholder=keys[-1],
        max_chars=MAX_NAME,
        help=_("All that you label in this browser goes under it, earlier labels too."),
        on_change=reported(_rename, store),
    )
    with st.container():  # It is always there, so that what follows keeps its place.
        if st.session_state.pop("name-shared", False):
            notice(_("Another browser has this name too, so the two count as one annotator."), "quiet")
        if former := st.session_state.get("former-name"):
            notice(
                _("What this browser labelled as “{former}” now goes under “{name}”.", former=former, name=name),
                "quiet",
            )
            st.button(_("No, I am somebody else"), on_click=reported(_give_back, store, former))
    with st.container(key="annotator-cookie"):
        component("annotator")(data={KEYS_COOKIE: ".".join(keys), NAME_COOKIE: name})


def _keys(store: Store) -> list[str]:
    """Gives this browser's keys, of which the last is in use.

    A browser also remembers its name, which is all that version 0.2.0 stored. A workspace that has no name for it
    takes that one.
    """
    if "browser-keys" not in st.session_state:
        keys = KEY.findall(st.context.cookies.get(KEYS_COOKIE, "")) or [new_key()]
        remembered = unquote(st.context.cookies.get(NAME_COOKIE, ""))
        if remembered and not _given_name(store, keys[-1]):
            with suppress(InputError):
                name_browsers(store, keys, remembered)
        st.session_state["browser-keys"] = keys
    return st.session_state["browser-keys"]


def _given_name(store: Store, key: str) -> str:
    return "" if (name := name_of(store, key)) == key else name


def _rename(store: Store) -> None:
    """Names this browser. A second name gets a new key, so that `_give_back` can tell earlier work from later."""
    keys, name = _keys(store), plain_name(st.session_state["annotator"])
    former = _given_name(store, keys[-1])
    if name and name != former:
        keys = [*keys, new_key()] if former else keys
        labelled = name_browsers(store, keys, name)
        st.session_state["browser-keys"] = keys
        st.session_state["former-name"] = former if labelled else None
        st.session_state["name-shared"] = bool(keys_named(store, name) - set(keys))


def _give_back(store: Store, former: str) -> None:
    """Gives the work from before the last change of name back to the person who had this browser then."""
    if st.session_state.pop("former-name", None):
        *theirs, own = _keys(store)
        name_browsers(store, theirs, former)
        st.session_state["browser-keys"] = [own]
