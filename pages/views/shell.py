"""Draws what surrounds every page: styles, the sidebar, and the reporting of bad input."""

import logging
import threading
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from typing import Literal

import streamlit as st

from db.data.datasets import SAMPLE, all_datasets
from db.workspace.access import Role
from db.workspace.store import Store
from drawing.language import _, current, pgettext, speaking
from drawing.templating import stylesheet
from gisnn.errors import InputError
from pages.views import address, annotator, jobs, session
from pages.views.markup import component, notice, reported
from pages.views.warming import keep_warm
from workflows.jobs import open_jobs
from workflows.models.runs import device_in_use
from workflows.standby import keep_one_ready
from workflows.tasks import keep_scored
from workflows.workspace import sign_out

_LAYOUT = """
[data-testid="stMainBlockContainer"] { max-width: 105rem; padding: 3rem 2.2rem 3rem; }
[data-testid="stHeader"] { background: none; }
"""


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    logging.getLogger("streamlit.error_util").addFilter(_is_a_fault)
    keep_one_ready()
    threading.Thread(target=keep_warm, daemon=True).start()
    yield


def begin() -> None:
    st.set_page_config(layout="wide", page_icon="💬", initial_sidebar_state=230)
    st.html(f"<style>{stylesheet()}{_LAYOUT}</style>")


def offered_to(role: Role) -> Literal["visible", "hidden"]:
    """Says whether the menu has a page that needs that role. Its address still answers, with the reason."""
    with suppress(InputError):
        if session.visited().may(role):
            return "visible"
    return "hidden"


def show(page: st.Page) -> None:
    st.set_page_config(page_title=f"{page.title} · Gated-ISNN")
    if st.session_state.pop("signed-out", False):
        component("reload")()
        return
    address.follow()
    try:
        context = session.current()
        if context.run:
            keep_scored(context.dataset, context.run)
        with st.sidebar:
            _sidebar(context)
            facts, working = st.container(), st.container()
        if busy := open_jobs(context.dataset):
            _follow_jobs(context, working)
        with st.container():  # It is always there, so that the page below keeps its place and its state.
            for message, tone in st.session_state.pop("notices", []):
                notice(message, tone)
        with speaking(current()):  # This spares each of the page's words a look in the session.
            page.run()
        if not busy:  # The page may have started one.
            _follow_jobs(context, working)
        with facts:  # This comes last, since just after a start it waits for torch.
            _facts(context)
    except InputError as error:
        notice(error, "error")
    address.follow()


def report(error: Exception) -> bool:
    """Handles what a fragment or a callback lets through. Bad input is shown as it is, and a fault never in detail."""
    if isinstance(error, InputError):
        notice(error, "error")
    return isinstance(error, InputError)


def _is_a_fault(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], InputError))


def _sidebar(context: session.Context) -> None:
    st.session_state["dataset-choice"] = context.dataset.name
    st.selectbox(
        _("Dataset"),
        [dataset.name for dataset in all_datasets(context.dataset.store)],
        key="dataset-choice",
        on_change=lambda: session.choose_dataset(st.session_state["dataset-choice"]),
    )
    if name := annotator.account_name(context.dataset.store):
        _account(context.dataset.store, name)
    else:
        annotator.own_name(context.dataset.store)


def _follow_jobs(context: session.Context, place: AbstractContextManager) -> None:
    with place:
        jobs.progress(context.dataset, key="sidebar")


def _facts(context: session.Context) -> None:
    facts = [_("Run {run}: {model}", run=context.run.id, model=context.run.title) if context.run else _("No model yet")]
    if not (context.run and context.run.about.outside):
        facts.append(_("Running on the {device}", device=device_in_use()))
    if context.dataset.name == SAMPLE:
        facts.append(_("The sample is model-written, so its scores prove nothing."))
    notice("\n".join(facts), "quiet")


def _account(store: Store, name: str) -> None:
    def leave() -> None:
        sign_out(store)
        st.session_state["signed-out"] = True

    assert store.visitor
    roles = {"viewer": _("Viewer"), "annotator": pgettext("role", "Annotator"), "admin": _("Admin")}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.text(f"{name} · {roles[store.visitor.role]}", width="stretch")
        st.button(_("Sign out"), type="tertiary", icon=":material/logout:", on_click=reported(leave))
