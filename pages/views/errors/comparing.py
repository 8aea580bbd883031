"""Shows what one run gets right and another wrong, as a section of the Models page."""

from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

import streamlit as st

from db.models.runs import Run, previous_run
from db.queries.filtering import Filter
from drawing.language import _, translated
from drawing.terms import kind_titles
from pages.views import address
from pages.views.errors.selection import Selection, View
from pages.views.errors.showing import selection_of, show
from pages.views.explore import filters
from pages.views.markup import notice
from pages.views.session import Context
from workflows.models.comparison import compare
from workflows.tasks import keep_scored

_SIDES = ("fixed_since", "broken_since", "by_history")


def compare_tab(context: Context, known: list[Run], heading: AbstractContextManager) -> None:
    """Compares the two runs in the address. The choices of split and slice go into `heading`."""
    if len(known) < 2:
        notice(_("There is only one run. Train another, and see here what it fixed and what it broke."))
        return
    run, other = _chosen_pair(context, known)
    keep_scored(context.dataset, run, other)
    picks = (*_SIDES, "kinds", "labels")
    view = View(_("Compare"), partial(_comparison, other=other), picks, gives_score=True)
    with heading:
        st.space("stretch")
        selection = selection_of(replace(context, run=run), view)
    show(selection)


def _chosen_pair(context: Context, known: list[Run]) -> tuple[Run, Run]:
    """Draws the choice of the two runs. Both go into the address, so a link shows the same pair after later runs."""
    by_id, asked = {one.id: one for one in known}, address.number("run")
    run = by_id.get(asked, context.run or known[0])
    others = {id: one for id, one in by_id.items() if id != run.id}
    since = address.number("fixed_since") or address.number("broken_since")
    if since and since not in others:  # that run has been deleted, or is now the one on show
        filters.go_to("", _SIDES)
    likeliest = previous_run(context.dataset, run) or next(iter(others.values()))
    against = address.number("against")
    other = others.get(since) or others.get(against, likeliest)
    with st.container():  # It is always there, so that what follows keeps its place.
        for wanted, shown in ((asked, run), (against, other)):
            if wanted is not None and wanted not in by_id:
                missing = _(
                    "This dataset has no run {run}, so the page shows run {active}.", run=wanted, active=shown.id
                )
                notice(missing, "warning")
    if (asked, against) != (run.id, other.id):
        st.query_params.update(run=str(run.id), against=str(other.id))
    titles = {id: _("Run {run}: {model}", run=id, model=translated(one.title)) for id, one in by_id.items()}
    clears = (*_SIDES, *filters.PLACE)
    with st.container(horizontal=True, vertical_alignment="center"):
        address.menu("run", _("This run"), titles, run.id, width=260, clears=clears)
        st.markdown(_("against"), width="content")
        address.menu(
            "against", _("The other run"), {id: titles[id] for id in others}, other.id, width=260, clears=clears
        )
    return run, other


def _comparison(selection: Selection, *, other: Run) -> Filter | None:
    found = compare(selection.dataset, selection.run, other, selection.scope)
    if not found.whole.samples:
        notice(_("Runs are compared on the validation and test samples that both have scored. There are none here."))
        return None
    listed = selection.listed(**{"broken_since" if found.whole.broken else "fixed_since": other.id})
    selection.draw("comparison", listed, found=found, titles=kind_titles())
    return listed if found.by_label else None
