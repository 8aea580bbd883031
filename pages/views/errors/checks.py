"""Shows slices, behavioural tests, the comparison of two runs, and warnings about the dataset."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from analysis.diagnosis.warnings import RARE_BELOW, concerns
from analysis.scores.confusion import share
from analysis.scores.intervals import paired_test
from db.models.runs import all_runs, previous_run
from db.queries import counts, samples
from db.queries.counts import ErrorCount
from db.queries.filtering import Filter, conditions, filter_from
from drawing.language import _, translated
from drawing.terms import kind_titles, split_titles, test_titles
from gisnn.errors import InputError
from pages.views import address, session
from pages.views.errors.selection import Selection, awaiting_analysis
from pages.views.explore import filters
from pages.views.markup import confirm_button, notice, notice_next
from workflows.data.editing import Slice, delete_slice
from workflows.tasks import keep_scored


@dataclass(frozen=True)
class Row:
    """A Row is a saved slice, or without a name a weak one."""

    name: str
    words: str
    filter: Filter
    fault: str = ""  # why it cannot be counted


def slices(selection: Selection) -> Filter:
    context, about = selection.context, selection.run.slices
    rows = [_saved_row(selection, one) for one in context.slices]
    rows += [Row("", filters.in_words(context, one), one) for one in map(filter_from, about.weak_slices or ())]
    counted = [Filter(), *(row.filter for row in rows if not row.fault)]
    sizes = dict(zip(counted, counts.of_slices(*selection.scoped, counted), strict=True))
    whole, table = sizes[Filter()], [(row, sizes.get(row.filter, ErrorCount())) for row in rows]
    table.sort(key=lambda one: (not one[0].name, one[1].samples * whole.error_rate - one[1].wrong))
    listed = selection.listed(outcome="wrong")
    selection.draw("slices", listed, rows=table, whole=whole, tested=about.slices_tested, share=share)
    if chosen := next((one for one in context.slices if one.id == listed.slice), None):
        _slice_actions(selection, chosen)
    return listed


def _saved_row(selection: Selection, saved: Slice) -> Row:
    """Gives a slice's row. A regular expression that has become too wide for the dataset spoils no other row."""
    row = partial(Row, saved.name, filters.in_words(selection.context, saved.filter), Filter(slice=saved.id))
    try:
        conditions(selection.dataset, saved.filter)
    except InputError as error:
        return row(translated(error))
    return row()


def _slice_actions(selection: Selection, saved: Slice) -> None:
    def delete() -> None:
        delete_slice(selection.dataset, saved.id)
        selection.go_to("")
        notice_next(_("The slice “{name}” has been deleted.", name=saved.name))

    with st.container(horizontal=True, vertical_alignment="center"):
        session.link("errors", _("Causes in this slice"), slice=str(saved.id))
        session.link("errors", _("Compare runs on this slice"), view="compare", slice=str(saved.id))
        if selection.context.may("admin"):
            question = _("Delete the slice “{name}”? Its samples stay.", name=saved.name)
            confirm_button(_("Delete this slice"), question, delete, key=f"slice-{saved.id}", type="tertiary")


def behaviour(selection: Selection) -> Filter | None:
    if not (tried := selection.run.about.behaviour):
        awaiting_analysis()
        return None
    sizes = counts.of_slices(*selection.scoped, [Filter(failed=test) for test in tried])
    failed = {test: size.samples for test, size in zip(tried, sizes, strict=True)}
    rates = {test: share(count - failed[test], count) for test, count in tried.items()}
    listed = selection.listed(failed=max(tried, key=lambda test: failed[test] / max(tried[test], 1)))
    selection.draw("behaviour", listed, tried=tried, failed=failed, rates=rates, titles=test_titles())
    return listed


def comparison(selection: Selection) -> Filter | None:
    run = selection.run
    others = {str(other.id): other for other in all_runs(selection.dataset) if other.id != run.id}
    if not others:
        notice(_("There is only one run. Train another, and see here what it fixed and what it broke."))
        return None
    likeliest = str((previous_run(selection.dataset, run) or next(iter(others.values()))).id)
    since = selection.picked.fixed_since or selection.picked.broken_since
    if since and str(since) not in others:  # that run has been deleted, or is now the one on show
        selection.go_to("")
        st.rerun()
    chosen = str(since) if since else address.one("against", others, likeliest)
    if st.query_params.get("against") != chosen:  # A link then shows the same pair after later runs.
        address.put("against", chosen)
    titles = {id: _("Run {run}: {model}", run=id, model=other.title) for id, other in others.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(_("**Run {run}** against", run=run.id), width="content")
        clears = ("fixed_since", "broken_since", *filters.PLACE)
        address.menu("against", _("The other run"), titles, chosen, width=280, clears=clears)
    other = others[chosen]
    keep_scored(selection.dataset, run, other)
    by_label, by_kind, gains = counts.changes(selection.dataset, run, other, selection.scope)
    whole = sum(by_label.values(), counts.Changes())
    if not whole.samples:
        notice(_("Runs are compared on the validation and test samples that both have scored. There are none here."))
        return None
    listed = selection.listed(broken_since=other.id)
    selection.draw(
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


def dataset_warnings(selection: Selection) -> Filter | None:
    dataset, run = selection.dataset, selection.run
    found = concerns(counts.by_split(dataset, run), selection.context.intents)
    twins = {name: samples.count(dataset, run, selection.within(twins=name)) for name in ("trained", "contradicting")}
    unlike = found.unlike and samples.count(dataset, run, selection.within(splits=("test",), unlike=True))
    terms = {"unlike": unlike, "rare_below": RARE_BELOW, "splits": split_titles()}
    selection.draw("warnings", selection.picked, found=found, twins=twins, analysed=selection.analysed, **terms)
    return None if selection.picked == selection.scope else selection.picked
