"""Says which run the API answers with and why, and draws the buttons that change it."""

from functools import partial

import streamlit as st

from db.models.runs import Run, Verdict, serving_of
from drawing.language import _
from pages.views import address
from pages.views.markup import notice, once_button
from pages.views.session import Context
from workflows.serving.guard import serve, standing_message, why_unanswered


def serving_state(context: Context, run: Run, verdict: Verdict | None) -> None:
    """Draws where `run` stands with the API, and for an admin the way to serve it or to go back."""
    now = serving_of(context.dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        doubtful = verdict is not None and verdict.outcome in (("unproven", "held") if run.served else ("held",))
        answers = now and not why_unanswered(context.dataset)
        notice(standing_message(context.dataset, run), "quiet" if answers and not doubtful else "warning")
        if not context.may("admin"):
            return
        if now and now.way_back and run.served:
            if now.way_back < run.id:
                _serve_button(context, now.way_back, _("Go back to run {run}", run=now.way_back), ":material/undo:")
            else:
                _serve_button(context, now.way_back, _("Serve run {run} again", run=now.way_back), ":material/redo:")
        elif not run.served and run.capabilities.callable:
            title = _("Serve run {run} anyway", run=run.id) if doubtful else _("Serve run {run}", run=run.id)
            _serve_button(context, run.id, title, ":material/cloud_upload:")


def _serve_button(context: Context, run_id: int, title: str, icon: str) -> None:
    once_button(title, partial(_serve, context, run_id), key=f"serve-{run_id}", icon=icon)


def _serve(context: Context, run_id: int) -> None:
    address.put("run", serve(context.dataset, run_id).id)
