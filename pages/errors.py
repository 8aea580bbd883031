"""Draws the Errors page, which shows what the run gets wrong, why, and what to fix first."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from analysis.diagnosis.slices import FIELDS as WEAK_FIELDS
from db.models.runs import Run
from db.queries import samples
from db.queries.filtering import Filter
from drawing.language import _, pgettext
from drawing.terms import split_titles
from gisnn.dialogue import Split
from pages.views import address, session
from pages.views.errors import causes, checks, review, scores
from pages.views.errors.map import sample_map
from pages.views.errors.selection import Selection, View
from pages.views.explore import filters, listing
from pages.views.jobs import last_failure
from pages.views.markup import notice, once_button
from pages.views.remarks import freshness, repeats_remark
from pages.views.session import Context
from workflows import jobs
from workflows.diagnosis.analysis import begin_first_analysis, is_complete, outdate
from workflows.jobs import open_jobs


def views(run: Run | None) -> dict[str, View]:
    intents = _("Intents and slots") if run and run.capabilities.slots else _("Intents")
    labelled, moves = ("labelled",), ("outcome", "before", "labels", "shift", "topic_shift")
    return {
        "causes": View(_("Causes"), causes.causes, ("outcome", "kinds", "confidence", *WEAK_FIELDS)),
        "labels": View(_("Wrong labels"), review.queues, ("kinds", "twins"), "all", "doubt", needs=labelled),
        "confusions": View(_("Confusions"), scores.confusions, ("outcome", "labels", "predicted")),
        "intents": View(intents, scores.intents, ("outcome", "labels", "predicted", *scores.SLOT_PICKS)),
        "confidence": View(_("Confidence"), scores.confidence, ("outcome", "confidence")),
        "gate": View(_("Gate"), scores.gate, ("outcome", "gate", "shift", "topic_shift"), needs=("scored", "gated")),
        "transitions": View(_("Transitions"), scores.transitions, moves),
        "map": View(_("Map"), sample_map, ("outcome", "labels", "area")),
        "slices": View(_("Slices"), checks.slices, ("outcome", "slice", *WEAK_FIELDS), "all"),
        "behaviour": View(_("Behaviour"), checks.behaviour, filters.NAMES, None, needs=labelled),
        "compare": View(_("Compare"), checks.comparison, ("fixed_since", "broken_since", "kinds", "labels")),
        "dataset": View(_("Dataset"), checks.dataset_warnings, filters.NAMES, None, "text", needs=labelled),
    }


def analysis_state(context: Context, run: Run) -> None:
    dataset = context.dataset

    def start(afresh: bool) -> None:
        jobs.start(dataset, "analyse", run=(outdate(dataset, run) if afresh else run).id)

    if any(job.task == "analyse" for job in open_jobs(dataset)):
        notice(_("The analysis is running. Results appear here as they come."), "quiet")
    elif not is_complete(dataset, run):
        last_failure(dataset)
        meaning = _("A full analysis trains the four models of Table 4, and judges the training split out of fold.")
        if context.may("admin"):
            once_button(_("Analyse"), partial(start, False), key=f"analyse-{run.id}", type="primary", help=meaning)
    elif context.may("admin"):
        meaning = _("Scores and kinds already follow the labels. This lets the judging models learn from them too.")
        shown = {"type": "tertiary", "icon": ":material/refresh:", "help": meaning}
        once_button(_("Analyse again"), partial(start, True), key=f"analyse-again-{run.id}", **shown)


def slice_choice(context: Context, chosen: int | None) -> None:
    titles = {0: _("All samples")} | {one.id: one.name for one in context.slices}
    if chosen and chosen not in titles:
        titles[chosen] = context.names.slice(chosen)
    if len(titles) > 1:
        address.menu("slice", _("Slice"), titles, chosen or 0, 0, width=190, clears=filters.PLACE)


def split_choice(context: Context, run: Run, default: str, asked: Filter) -> tuple[Split, ...]:
    """Draws the choice of split. By default a saved slice is shown whole, as is a dataset whose split is empty."""
    splits = asked.splits
    if not splits and not asked.slice and "all" not in (default, st.query_params.get("split")):
        splits = (default,) if samples.any_judged(context.dataset, run, default) else ()  # type: ignore[assignment]
    titles = split_titles() | {"all": _("All splits")}
    chosen = "+".join(splits) or "all"
    titles.setdefault(chosen, " / ".join(titles[split] for split in splits))
    address.menu("split", _("Split"), titles, chosen, width=150, clears=filters.PLACE)
    return splits


def selection_of(context: Context, run: Run, view: View) -> Selection:
    """Draws the choices of the scope, and parts the address's filter into the scope and what is picked."""
    asked = filters.in_address(context)
    picked = {field: value for field, value in asked.narrowing.items() if field in view.picks}
    scope = Filter(**{field: value for field, value in asked.narrowing.items() if field not in picked})
    if view.split:
        if "slice" not in view.picks:
            slice_choice(context, scope.slice)
        scope = replace(scope, splits=split_choice(context, run, view.split, scope))
    needed: dict[str, Any] = dict.fromkeys(view.needs, True)
    scope = replace(scope, **needed)
    return Selection(context, run, view, scope, replace(scope, **picked))


def view_switch(known: dict[str, View], view: View) -> None:
    """Draws the choice of view. Leaving a view drops its picks, and the scope too if the next view has none."""

    def cleared(name: str) -> list[str]:
        fields = view.picks if known[name].split else filters.NAMES
        return [*(filters.NAMES[field] for field in fields), *filters.PLACE]

    address.switch("view", _("View"), {name: one.title for name, one in known.items()}, clears=cleared)


def scope_remarks(selection: Selection, name: str) -> bool:
    """Draws the remarks on the scope, and says whether there is anything to show."""
    dataset, run, splits = selection.dataset, selection.run, selection.scope.splits
    usual, judging = ("splits", *selection.view.needs), "scored" in selection.view.needs
    by_slot = name == "intents" and scores.by_slot(run)  # which has its own remark on the training split
    # The views that judge nothing leave no training sample out.
    freshness(selection.context, splits if judging and not by_slot else ("test",))
    filters.chips(selection.context, selection.scope, besides=(*usual, "slice"), key="scope")
    if judging and not by_slot and not samples.any_judged(dataset, run, *splits):
        notice(_("No sample here can be judged yet. That takes a label, and for a training sample an analysis."))
        return False
    if not by_slot and selection.scope.narrowing.keys() - usual and not samples.count(dataset, run, selection.scope):
        notice(_("No sample that this view can count matches the filter. Choose another slice or split."))
        return False
    if name == "causes" and not splits and not samples.any_judged(dataset, run, "test"):
        notice(_("There is no labelled test sample, so these figures come from the other splits."), "warning")
    if name in ("causes", "intents", "compare") and selection.scope == Filter(scored=True, splits=("test",)):
        repeats_remark(selection.context)  # these views give the test score
    return True


def picked_samples(selection: Selection, name: str, filter: Filter) -> None:
    context = selection.context
    order = causes.order_for(filter) if name == "causes" else "text" if filter.twins else selection.view.order
    total = samples.count(selection.dataset, selection.run, filter, order)
    # A sample that is right or wrong is labelled and scored, so the other pages need no chip to say so.
    shared = replace(filter, scored=False, labelled=False) if filter.outcome in ("right", "wrong") else filter
    with (heading := st.container(horizontal=True, vertical_alignment="center")):
        st.markdown(_("**{count:,}** found", count=total), width="content")
        filters.chips(context, filter, besides=selection.scope.narrowing, fixed=selection.picked == selection.scope)
        listing.send_for_labelling(context, shared, order)
    if name == "causes":
        place = causes.table_4(selection, filter, total)
    else:
        verdicts = partial(review.verdicts, listed=filter, order=order) if name == "labels" else None
        place = listing.browse(context, filter, total, order, above=verdicts)
    with heading:
        session.link("explore", _("Open in Explore"), order=order, **filters.query_of(shared), **place)


def main() -> None:
    context = session.viewed()
    known = views(context.run)
    run, name = context.run, address.one("view", known, "causes")
    if not run:
        st.title(pgettext("page", "Errors"), anchor=False)
        notice(_("Errors come from a model, and there is none yet."))
        if context.may("admin"):
            session.link("models", _("Train a model"))
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(pgettext("page", "Errors"), anchor=False)
        selection = selection_of(context, run, known[name])
        analysis_state(context, run)
    view_switch(known, selection.view)
    with st.container():  # It is always there, so that the list below keeps its place.
        listed = selection.view.summary(selection) if scope_remarks(selection, name) else None
    if listed:
        picked_samples(selection, name, listed)
    if run.active and begin_first_analysis(context.dataset, run):
        st.rerun()


main()
