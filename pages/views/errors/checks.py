"""Shows the slices and the behavioural tests."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from analysis.scores.confusion import share
from db.queries import counts
from db.queries.counts import ErrorCount
from db.queries.filtering import Filter, conditions, filter_from
from drawing.language import _, translated
from drawing.terms import test_titles
from gisnn.errors import InputError
from pages.views import session
from pages.views.errors.selection import Selection, awaiting_analysis, offer_job
from pages.views.explore import filters
from pages.views.markup import confirm_button, notice_next
from workflows.data.editing import Slice, delete_slice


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
        session.link(
            "models", _("Compare runs on this slice"), tab="compare", run=str(selection.run.id), slice=str(saved.id)
        )
        if selection.context.may("admin"):
            question = _("Delete the slice “{name}”? Its samples stay.", name=saved.name)
            confirm_button(_("Delete this slice"), question, delete, key=f"slice-{saved.id}", type="tertiary")


def behaviour(selection: Selection) -> Filter | None:
    if not (tried := selection.run.about.behaviour):
        if selection.run.about.outside or selection.run.about.encoder:
            _offer_tests(selection)
        else:
            awaiting_analysis()
        return None
    sizes = counts.of_slices(*selection.scoped, [Filter(failed=test) for test in tried])
    failed = {test: size.samples for test, size in zip(tried, sizes, strict=True)}
    rates = {test: share(count - failed[test], count) for test, count in tried.items()}
    listed = selection.listed(failed=max(tried, key=lambda test: failed[test] / max(tried[test], 1)))
    selection.draw("behaviour", listed, tried=tried, failed=failed, rates=rates, titles=test_titles())
    return listed


def _offer_tests(selection: Selection) -> None:
    """An outside model may cost money and an encoder takes long, so they are tested only when somebody asks."""
    said = _("The behavioural tests call this model on many changed samples, so they wait to be asked for.")
    offer_job(selection, "behaviour", said, _("Run the tests"))
