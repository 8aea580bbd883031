"""Draws a page with Streamlit's AppTest, for checks that need many clicks and nothing that only a browser does."""

import re
from html import escape
from urllib.parse import parse_qs, urlsplit

import streamlit as st
from markupsafe import Markup
from streamlit.testing.v1 import AppTest

from db.workspace.jobs import add_job
from pages.views import markup, session
from tests.browser.driving import ROOT
from workflows import jobs


class HeadlessPage:
    """A HeadlessPage is the page at an address, without the sidebar. It notes links and jobs, and starts no job."""

    def __init__(self, store, address, monkeypatch, token=None):
        self.pickers, self.links, self.jobs, self._moved = {}, [], [], None
        monkeypatch.setattr(session, "visited", lambda: store.visited_by(token))
        monkeypatch.setattr(session, "annotator_of", lambda _store: "ann")
        monkeypatch.setattr(markup, "component", {"picker": self._picker, "ticks": lambda **_options: None}.get)
        monkeypatch.setattr("pages.views.errors.map.component", lambda _name: lambda **_options: None)
        monkeypatch.setattr(st, "page_link", self._link)
        monkeypatch.setattr(st, "switch_page", self._switch)
        monkeypatch.setattr(jobs, "start", self._start)
        parts = urlsplit(address)
        self._open(f"pages{parts.path}.py", parse_qs(parts.query))

    @property
    def html(self):
        return " ".join([*self.pickers.values(), *(one.proto.body for one in self.app.get("html"))])

    @property
    def text(self):
        return Markup(self.html).striptags()

    @property
    def found(self):
        """Gives the number of samples that the page lists, or None if it has no list."""
        said = (re.fullmatch(r"\*\*([\d,]+)\*\* found", text) for text in self.app.markdown.values)
        return next((int(one[1].replace(",", "")) for one in said if one), None)

    @property
    def buttons(self):
        return [button.label for button in self.app.button if button.label != "Pick"]

    def switch(self, key):
        """Gives the choice that stands for this part of the address, or None if the page has none."""
        return next((one for one in self.app.get("button_group") if one.key == f"address-{key}"), None)

    def choose(self, key, value):
        self.switch(key).set_value(value)
        self._run()

    def press(self, label):
        next(button for button in self.app.button if button.label == label).click()
        self._run()

    def pick(self, value):
        """Picks the part that has this `data-pick`."""
        key = next(key for key, html in self.pickers.items() if f'data-pick="{escape(value)}"' in html)
        self.app.session_state[key] = {"picked": value}
        self.app.button(f"{key}-pick").click()
        self._run()

    def _picker(self, *, data, key, on_picked_change):
        """Stands in for pages/scripts/picker.js, which shows the HTML and reports a pick."""
        self.pickers[key] = data
        st.button("Pick", key=f"{key}-pick", on_click=on_picked_change)

    def _link(self, page, *, label, query_params, **_options):
        self.links.append((label, page, query_params))

    def _switch(self, page, *, query_params):
        self._moved = page, query_params
        st.stop()

    def _start(self, dataset, task, **options):
        self.jobs.append(task)
        if task in ("analyse", "refresh"):  # The Errors page is drawn again until it finds one of these open.
            add_job(dataset, task, {"run": options.get("run")}, once=True)

    def _open(self, page, query):
        self.page, self.app = page, AppTest.from_file(str(ROOT / page), default_timeout=120)
        self.app.query_params = query
        self._run()

    def _run(self):
        self.pickers, self.links, self._moved = {}, [], None
        assert not self.app.run().exception, "The page failed. Its traceback is in the captured log."
        if self._moved:
            self._open(*self._moved)
