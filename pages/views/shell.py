"""What surrounds every page: styles, the sidebar, and the reporting of bad input."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from db.datasets import MAX_NAME, SAMPLE, all_datasets
from drawing.language import _
from drawing.templating import stylesheet
from gisnn.errors import InputError
from pages.views import jobs, session
from pages.views.markup import component, notice
from workflows.models import device_in_use, warm_up
from workflows.tasks import keep_scored
from workflows.workspace import default_annotator

_LAYOUT = """
[data-testid="stMainBlockContainer"] { max-width: 105rem; padding: 3rem 2.2rem 3rem; }
[data-testid="stHeader"] { background: none; }
"""


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    threading.Thread(target=warm_up, daemon=True).start()
    yield


def begin() -> None:
    st.set_page_config(layout="wide", page_icon="💬", initial_sidebar_state=230)
    st.html(f"<style>{stylesheet()}{_LAYOUT}</style>")


def show(page: StreamlitPage) -> None:
    st.set_page_config(page_title=f"{page.title} · Gated-ISNN")
    try:
        context = session.current()
        if context.run:
            keep_scored(context.dataset, context.run)
        with st.sidebar:
            _sidebar(context)
        with st.container():  # always there, so that the page below keeps its place and its state
            for message, tone in st.session_state.pop("notices", []):
                notice(message, tone)
        page.run()
    except InputError as error:
        notice(str(error), "error")


def _sidebar(context: session.Context) -> None:
    st.session_state["dataset-choice"] = context.dataset.name
    st.selectbox(
        _("Dataset"),
        [dataset.name for dataset in all_datasets(context.dataset.store)],
        key="dataset-choice",
        on_change=lambda: session.choose_dataset(st.session_state["dataset-choice"]),
    )
    st.text_input(
        _("Your name"),
        key="annotator",
        placeholder=default_annotator(),
        max_chars=MAX_NAME,
        help=_("It is stored with your labels."),
    )
    with st.container(key="annotator-cookie"):
        component("annotator")(data={"cookie": session.NAME_COOKIE, "name": session.given_name()})
    facts = [_("Run {run}: {model}", run=context.run.id, model=context.run.title) if context.run else _("No model yet")]
    if device := device_in_use():
        facts.append(_("Running on the {device}", device=device))
    if context.dataset.name == SAMPLE:
        facts.append(_("The sample is model-written, so its scores prove nothing."))
    notice("\n".join(facts), "quiet")
    jobs.progress(context.dataset, key="sidebar")
