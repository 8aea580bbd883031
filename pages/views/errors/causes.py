"""Draws Fix first, which sets the plan of fixes beside the causes of error."""

import streamlit as st

from db.queries.filtering import Filter
from db.queries.kinds import CAUSES, UNEXPLAINED
from drawing.language import _
from pages.views.errors.plan import plan
from pages.views.errors.selection import Selection
from pages.views.markup import notice
from workflows.diagnosis.summary import Causes, cause_terms, causes_of, unexplained_patterns
from workflows.jobs import open_jobs

_ORDERS = {
    "needs_context": "history_effect",
    "misled_by_context": "history_effect",
    "suspect_label": "doubt",
    "unfamiliar": "unfamiliar",
}


def fix_first(selection: Selection) -> Filter | None:
    causes, picked = causes_of(*selection.scoped), selection.picked
    telling = [name for name in causes.found if causes.stage != "none" and not causes.is_weak(name)]
    listed = selection.listed(outcome="wrong", kinds=tuple(telling[:1]))
    running = any(job.task == "analyse" for job in open_jobs(selection.dataset))
    selection.draw("headline", listed, key="headline", causes=causes, running=running)
    left, right = st.container(key="fix-first").columns([11, 9], gap="medium")
    with left:
        st.markdown(_("**What to fix first**, and the points of accuracy that it buys"))
        plan(selection)
    with right:
        st.markdown(_("**Why the run is wrong** (an error can have several causes)"))
        _causes(selection, causes, listed)
    _chosen_cause(selection, causes, listed)
    if picked.fix or picked.fix_work:  # A fix's samples are never of the test split, so the scope does not apply.
        if selection.scope != Filter(scored=True):
            notice(_("A fix is listed whole, whatever split or slice is chosen. It uses no test sample."), "quiet")
        return Filter(fix=picked.fix, fix_work=picked.fix_work)
    return listed if causes.whole.wrong or listed.outcome != "wrong" else None


def order_for(filter: Filter) -> str:
    return _ORDERS.get(next(iter(filter.kinds), ""), "most_sure")


def _causes(selection: Selection, causes: Causes, listed: Filter) -> None:
    if not causes.whole.wrong:
        notice(_("Samples without an error: all {count:,}.", count=causes.whole.samples), "success")
        return
    if causes.found:
        selection.draw("causes", listed, causes=causes, in_full=False, **cause_terms())
    if causes.stage == "none":
        notice(_("The analysis finds the other causes.") if causes.found else _("The analysis finds the causes."))


def _chosen_cause(selection: Selection, causes: Causes, listed: Filter) -> None:
    """Draws what the listed samples' cause means and its remedy, or for the unexplained their patterns."""
    if len(listed.kinds) == 1 and (cause := listed.kinds[0]) in CAUSES:
        patterns = unexplained_patterns(*selection.scoped, selection.context.names) if cause == UNEXPLAINED else []
        selection.draw("cause", listed, key="cause", cause=cause, causes=causes, patterns=patterns, **cause_terms())
