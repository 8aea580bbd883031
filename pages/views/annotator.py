"""The name under which a visitor's labels are stored."""

from urllib.parse import unquote

import streamlit as st

from db.datasets import MAX_NAME
from db.store import Store
from workflows.workspace import default_annotator

NAME_COOKIE = "gisnn-annotator"


def annotator_of(store: Store) -> str:
    return account_name(store) or given_name() or default_annotator()


def account_name(store: Store) -> str | None:
    return store.visitor.name if store.visitor else None


def given_name() -> str:
    """The one typed in the sidebar, or else the one that this browser remembers."""
    if "annotator" not in st.session_state:
        st.session_state["annotator"] = unquote(st.context.cookies.get(NAME_COOKIE, ""))[:MAX_NAME]
    return " ".join(st.session_state["annotator"].split())
