"""Draws the place where files are dropped on the Models page."""

from collections.abc import Callable

import streamlit as st

from pages.views.markup import reported


def file_drop(label: str, take: Callable[[bytes, str], None], *, name: str, several: bool = False) -> None:
    """Passes each uploaded file to `take`, and then starts empty, so that no file is taken again with a later one."""
    earlier = st.session_state.get(f"{name}-uploads", 0)
    key = f"{name}-{earlier}"

    def uploaded() -> None:
        if st.session_state.get(f"{name}-uploads", 0) != earlier:  # A redraw during a slow `take` calls back again.
            return
        st.session_state[f"{name}-uploads"] = earlier + 1
        files = st.session_state.get(key) or []
        for file in files if isinstance(files, list) else [files]:
            reported(take, file.getvalue(), file.name)()

    st.file_uploader(label, accept_multiple_files=several, key=key, on_change=uploaded, label_visibility="collapsed")
