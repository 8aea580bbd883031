"""Errors: what the run gets wrong, why, and what to fix first."""

from dataclasses import replace

import streamlit as st

from db import samples
from db.filtering import Filter
from db.jobs import open_jobs
from db.runs import Run
from drawing.language import _
from drawing.terms import split_titles
from pages.views import address, filters, listing, session
from pages.views.errors import causes, checks, review, scores
from pages.views.errors.board import Board, View
from pages.views.errors.map import sample_map
from pages.views.jobs import last_failure
from pages.views.markup import notice, reported
from pages.views.session import Context
from workflows import jobs
from workflows.errors import begin_first_analysis, has_evidence, is_analysed, outdate

_WHOLE = ("behaviour", "dataset")  # views that no split narrows


def views() -> dict[str, View]:
    return {
        "causes": View(_("Causes"), causes.causes),
        "labels": View(_("Wrong labels"), review.queues, "all", "doubt"),
        "confusions": View(_("Confusions"), scores.confusions),
        "intents": View(_("Intents"), scores.intents),
        "confidence": View(_("Confidence"), scores.confidence),
        "gate": View(_("Gate"), scores.gate),
        "transitions": View(_("Transitions"), scores.transitions),
        "map": View(_("Map"), sample_map),
        "slices": View(_("Slices"), checks.slices, "all"),
        "behaviour": View(_("Behaviour"), checks.behaviour, "all"),
        "compare": View(_("Compare"), checks.comparison),
        "dataset": View(_("Dataset"), checks.dataset_warnings, "all", "text"),
    }


def analysis_state(context: Context, run: Run) -> None:
    dataset, marks = context.dataset, run.about.get("analysed") or {}

    def start(afresh: bool) -> None:
        jobs.start(dataset, "analyse", run=(outdate(dataset, run) if afresh else run).id)

    if any(job.task == "analyse" for job in open_jobs(dataset)):
        notice(_("The analysis is running. Results appear here as they come."), "quiet")
    elif not is_analysed(dataset, run):
        last_failure(dataset)
        if (source := run.about.get("evidence_from", run.id)) != run.id:
            notice(_("The kinds come from the analysis of run {run}.", run=source), "quiet")
        meaning = _("A full analysis trains the four models of Table 4, and judges the training split out of fold.")
        if context.may("admin"):
            st.button(_("Analyse"), type="primary", help=meaning, on_click=reported(start, False))
    elif context.may("admin"):
        meaning = _("Scores and kinds already follow the labels. This lets the judging models learn from them too.")
        st.button(
            _("Analyse again"), type="tertiary", icon=":material/refresh:", help=meaning, on_click=reported(start, True)
        )
    if has_evidence(run) and marks["share"] < 1:
        notice(_("The dataset is large, so {share:.0%} of it was analysed.", share=marks["share"]), "quiet")


def scope_choice(context: Context, run: Run, default: str) -> Filter:
    """A split that the user has not chosen gives way to all of them if it has nothing to show."""
    titles = split_titles() | {"all": _("All splits")}
    split = address.one("split", titles)
    if not split:
        split = default if default == "all" or samples.any_judged(context.dataset, run, default) else "all"
    shown = {"format_func": titles.__getitem__, "label_visibility": "collapsed", "width": 150}
    st.selectbox(_("Split"), titles, **shown, **address.bound("split", split, clears=filters.PLACE))  # type: ignore[call-overload]
    return Filter(splits=() if split == "all" else (split,))


def scope_remarks(board: Board, name: str) -> bool:
    """False if there is nothing to show."""
    dataset, run, splits = board.dataset, board.run, board.scope.splits
    if not samples.any_judged(dataset, run, *splits):
        notice(_("No labelled sample here has been scored. Choose another split, or label some."))
        return False
    if name == "causes" and not splits and not samples.any_judged(dataset, run, "test"):
        notice(_("There is no labelled test sample, so these figures come from the other splits."), "warning")
    if name not in (*_WHOLE, "labels", "compare") and splits in ((), ("train",)) and not board.analysed:
        notice(_("Until the analysis has judged them out of fold, training samples flatter the run."), "warning")
    return True


def picked_samples(board: Board, name: str, view: View, filter: Filter) -> None:
    order = causes.order_for(filter) if name == "causes" else "text" if filter.twins else view.order
    total = samples.count(board.dataset, board.run, filter, order)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(_("**{count:,}** found", count=total), width="content")
        filters.chips(filter, besides=() if name in _WHOLE else ("splits",), fixed=board.picked == board.scope)
        listing.send_for_labelling(board.context, filter, order)
        session.link("explore", _("Open in Explore"), order=order, **filters.query_of(filter))
    if name == "causes":
        causes.table_4(board, filter, total)
    else:
        listing.browse(board.context, filter, total, order, above=review.verdicts if name == "labels" else None)


def main() -> None:
    context, known = session.current(), views()
    run, name = context.run, address.one("view", known, "causes")
    if not run:
        st.title(_("Errors##page"), anchor=False)
        notice(_("Errors come from a model, and there is none yet."))
        session.link("models", _("Train a model"))
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(_("Errors##page"), anchor=False)
        scope = Filter() if name in _WHOLE else scope_choice(context, run, known[name].split)
        analysis_state(context, run)
    narrowing = [*({*filters.NAMES.values()} - {"split"}), *filters.PLACE]
    clears = [*narrowing, "split"] if name == "dataset" else narrowing
    address.switch("view", _("View"), {key: view.title for key, view in known.items()}, clears=clears)
    picked = filters.in_address(context)
    board = Board(context, run, scope, picked if name == "dataset" else replace(picked, splits=scope.splits))
    with st.container():  # always there, so that the list below keeps its place
        listed = known[name].summary(board) if scope_remarks(board, name) else None
    if listed:
        picked_samples(board, name, known[name], listed)
    if begin_first_analysis(context.dataset, run):
        st.rerun()


main()
