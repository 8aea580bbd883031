"""Demo: type a dialogue, and watch the view change."""

import streamlit as st

from drawing.language import _
from gisnn.dialogue import Turn
from pages.views import session
from pages.views.dialogue import shading_switch, view_of
from pages.views.markup import notice


def main() -> None:
    context = session.current()
    st.title(_("Demo"), anchor=False)
    if not context.run:
        notice(_("The demo needs a model, and there is none yet."))
        return
    said = st.session_state.setdefault("demo-turns", [])
    if (text := st.chat_input(_("Say something"))) and text.strip():
        said.append(Turn(text))
    if not said:
        notice(_("Type a turn below, then another."))
        return
    with st.container(horizontal=True):
        attribution = shading_switch()
        st.button(_("Start again"), on_click=said.clear)
    st.html(view_of(context, said, attribution=attribution))


main()
