"""Draws a page with Streamlit's AppTest, for checks that need many clicks and nothing that only a browser does."""

from urllib.parse import parse_qs, urlsplit

import streamlit as st
from streamlit.testing.v1 import AppTest

from pages.views import markup, session
from tests.browser.driving import ROOT


def _picker(*, data, key, on_picked_change):
    """Stands in for pages/scripts/picker.js, which shows the HTML and reports a pick."""
    st.session_state[f"{key}-html"] = data
    st.button("Pick", key=f"{key}-pick", on_click=on_picked_change)


class HeadlessPage:
    """A HeadlessPage is the page at an address, without the sidebar or links to other pages."""

    def __init__(self, store, address, monkeypatch):
        monkeypatch.setattr(session, "visited", lambda: store.visited_by(None))
        monkeypatch.setattr(session, "annotator_of", lambda _store: "ann")
        monkeypatch.setattr(markup, "component", {"picker": _picker}.get)
        monkeypatch.setattr(st, "page_link", lambda *_page, **_options: None)
        parts = urlsplit(address)
        self.app = AppTest.from_file(str(ROOT / f"pages{parts.path}.py"), default_timeout=120)
        self.app.query_params = parse_qs(parts.query)
        self._run()

    def pick(self, key, value):
        """Picks from the picker with that key, and gives the HTML that it then shows."""
        self.app.session_state[key] = {"picked": value}
        self.app.button(f"{key}-pick").click()
        self._run()
        return self.app.session_state[f"{key}-html"]

    def _run(self):
        assert not self.app.run().exception, "The page failed. Its traceback is in the captured log."
