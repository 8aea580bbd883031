"""Slices, behavioural tests, the comparison of two runs, and warnings about the dataset."""

from dataclasses import replace

import streamlit as st

from analysis.confusion import share
from analysis.intervals import paired_test
from analysis.warnings import RARE_BELOW, concerns
from db import evidence, samples, tallies
from db.filtering import Filter
from db.runs import all_runs
from db.slices import delete_slice, filter_from, saved_slices
from drawing.language import _
from drawing.terms import kind_titles, test_titles
from pages.views import address, filters
from pages.views.errors.board import Board, awaiting_analysis
from pages.views.markup import notice, reported


def slices(board: Board) -> Filter:
    saved, about = saved_slices(board.dataset), board.run.about
    named = [*saved.items(), *(("", filter_from(fields)) for fields in about.get("weak_slices", ()))]
    whole, *own = tallies.of_slices(board.dataset, board.run, board.scope, [Filter(), *(one for _name, one in named)])
    rows = [
        (name, filters.in_words(one), one, tally, share(tally.wrong, tally.samples))
        for (name, one), tally in zip(named, own, strict=True)
    ]
    rows.sort(key=lambda row: (not row[0], row[3].samples * whole.error_rate - row[3].wrong))
    listed = board.listed(outcome="wrong")
    board.draw("slices", listed, rows=rows, whole=whole, tested=about.get("slices_tested"), replace=replace)
    for name, one in saved.items() if board.context.may("admin") else ():
        if replace(one, splits=listed.splits) in (listed, replace(listed, outcome=None)):
            key, icon = f"delete-slice-{name}", ":material/delete:"
            st.button(_("Delete this slice"), key=key, icon=icon, on_click=reported(delete_slice, board.dataset, name))
            break
    return listed


def behaviour(board: Board) -> Filter | None:
    if not (tried := board.run.about.get("behaviour")):
        awaiting_analysis()
        return None
    failed = evidence.failure_counts(board.dataset, board.run)
    rates = {test: share(count - failed[test], count) for test, count in tried.items()}
    listed = board.listed(failed=max(tried, key=lambda test: failed[test] / max(tried[test], 1)))
    board.draw("behaviour", listed, tried=tried, failed=failed, rates=rates, titles=test_titles())
    return listed


def comparison(board: Board) -> Filter | None:
    run = board.run
    others = {str(other.id): other for other in all_runs(board.dataset) if other.id != run.id}
    if not others:
        notice(_("There is only one run. Train another, and see here what it fixed and what it broke."))
        return None
    likeliest = max(others, key=lambda id: (others[id].model == run.model, others[id].id < run.id))
    chosen = address.one("against", others, likeliest)
    titles = {id: _("Run {run}: {model}", run=id, model=other.title) for id, other in others.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(_("**Run {run}** against", run=run.id), width="content")
        bound = address.bound("against", chosen, clears=("fixed_since", "broken_since", *filters.PLACE))
        shown = {"format_func": titles.__getitem__, "label_visibility": "collapsed", "width": 280}
        st.selectbox(_("The other run"), titles, **shown, **bound)  # type: ignore[call-overload]
    other = others[chosen]
    by_label, by_kind, gains = tallies.changes(board.dataset, run, other, board.scope)
    whole = sum(by_label.values(), tallies.Changes())
    if not whole.samples:
        notice(_("Runs are compared on the validation and test samples that both have scored. There are none here."))
        return None
    listed = board.listed(broken_since=other.id)
    board.draw(
        "comparison",
        listed,
        other=other.id,
        whole=whole,
        test=paired_test(gains, whole.samples),
        by_label=sorted(by_label.items(), key=lambda row: -row[1].fixed - row[1].broken),
        by_kind=[(kind, title, by_kind[kind]) for kind, title in kind_titles().items() if kind in by_kind],
        kindless=by_kind.get(""),
    )
    return listed


def dataset_warnings(board: Board) -> Filter | None:
    dataset, run = board.dataset, board.run
    found = concerns(tallies.by_split(dataset, run), board.context.intents)
    twins = {name: samples.count(dataset, run, Filter(twins=name)) for name in ("trained", "contradicting")}
    board.draw("warnings", board.picked, found=found, twins=twins, rare_below=RARE_BELOW, analysed=board.analysed)
    return None if board.picked == board.scope else board.picked
