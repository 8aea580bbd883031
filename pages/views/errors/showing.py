"""Draws a view: the choice of its scope, the remarks on that, its summary, and the samples that are picked in it."""

from dataclasses import replace
from typing import Any

import streamlit as st

from db.models.runs import Run
from db.queries import samples
from db.queries.filtering import Filter
from drawing.language import _
from drawing.terms import split_titles
from gisnn.dialogue import Split
from pages.views import address, session
from pages.views.errors.selection import Selection, View
from pages.views.explore import filters, listing
from pages.views.markup import notice
from pages.views.remarks import coverage_remark, freshness, repeats_remark
from pages.views.session import Context


def selection_of(context: Context, view: View) -> Selection:
    """Draws the choices of the scope, and parts the address's filter into the scope and what is picked."""
    asked = filters.in_address(context)
    picks = set(view.picks) if asked.narrowing.keys() >= set(view.paired) else set(view.picks) - set(view.paired)
    picked = {field: value for field, value in asked.narrowing.items() if field in picks}
    scope = Filter(**{field: value for field, value in asked.narrowing.items() if field not in picked})
    if view.split and context.run:
        if "slice" not in view.picks:
            _slice_choice(context, scope.slice)
        scope = replace(scope, splits=_split_choice(context, context.run, view.split, scope))
    needed: dict[str, Any] = dict.fromkeys(view.needs, True)
    scope = replace(scope, **needed)
    return Selection(context, view, scope, replace(scope, **picked))


def show(selection: Selection) -> None:
    """Draws the view's summary, and under it the samples that the summary says to list."""
    with st.container():  # It is always there, so that the list below keeps its place.
        listed = selection.view.summary(selection) if _scope_remarks(selection) else None
    if listed:
        _picked_samples(selection, listed)


def _slice_choice(context: Context, chosen: int | None) -> None:
    titles = {0: _("All samples")} | {one.id: one.name for one in context.slices}
    if chosen and chosen not in titles:
        titles[chosen] = context.names.slice(chosen)
    if len(titles) > 1:
        address.menu("slice", _("Slice"), titles, chosen or 0, 0, width=190, clears=filters.PLACE)


def _split_choice(context: Context, run: Run, default: str, asked: Filter) -> tuple[Split, ...]:
    """Draws the choice of split. By default a saved slice is shown whole, as is a dataset whose split is empty."""
    splits = asked.splits
    if not splits and not asked.slice and "all" not in (default, st.query_params.get("split")):
        splits = (default,) if samples.any_judged(context.dataset, run, default) else ()  # type: ignore[assignment]
    titles = split_titles() | {"all": _("All splits")}
    chosen = "+".join(splits) or "all"
    titles.setdefault(chosen, " / ".join(titles[split] for split in splits))
    address.menu("split", _("Split"), titles, chosen, width=150, clears=filters.PLACE)
    return splits


def _scope_remarks(selection: Selection) -> bool:
    """Draws the remarks on the scope, and says whether there is anything to show."""
    context, view, scope = selection.context, selection.view, selection.scope
    if view.lacking:
        notice(view.lacking)
        return False
    usual, judging = ("splits", *view.needs), "scored" in view.needs
    freshness(context, scope.splits if judging else ("test",))  # A view that judges nothing leaves no sample out.
    if judging:
        coverage_remark(context, scope.splits)
    filters.chips(context, scope, besides=(*usual, "slice"), key="scope")
    if judging and not samples.any_judged(selection.dataset, selection.run, *scope.splits):
        notice(_("No sample here can be judged yet. That takes a label, and for a training sample an analysis."))
        return False
    if scope.narrowing.keys() - usual and not samples.count(selection.dataset, context.run, scope):
        notice(_("No sample that this view can count matches the filter. Choose another slice or split."))
        return False
    if view.gives_score and not scope.splits and not samples.any_judged(selection.dataset, selection.run, "test"):
        notice(_("There is no labelled test sample, so these figures come from the other splits."), "warning")
    if view.gives_score and scope == Filter(scored=True, splits=("test",)):
        repeats_remark(context)
    return True


def _picked_samples(selection: Selection, filter: Filter) -> None:
    context, view = selection.context, selection.view
    order = view.order(filter)
    total = samples.count(selection.dataset, context.run, filter, order)
    # A sample that is right or wrong is labelled and scored, so the other pages need no chip to say so.
    shared = replace(filter, scored=False, labelled=False) if filter.outcome in ("right", "wrong") else filter
    with (heading := st.container(horizontal=True, vertical_alignment="center")):
        st.markdown(_("**{count:,}** found", count=total), width="content")
        filters.chips(context, filter, besides=selection.scope.narrowing, fixed=selection.picked == selection.scope)
        listing.send_for_labelling(context, shared, order)
    place = view.lists(selection, filter, total, order) if view.lists else listing.browse(context, filter, total, order)
    with heading:
        session.link("explore", _("Open in Explore"), order=order, **filters.query_of(shared), **place)
