"""Lists a filter's samples, a page at a time, beside the open one."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from db.queries import samples
from db.queries.evidence import failures_at
from db.queries.filtering import Filter
from db.queries.samples import Sample
from db.queries.spans import spans_at
from db.search.hits import hits_in
from drawing.language import _
from drawing.templating import render
from drawing.terms import kind_titles
from gisnn.spans import Spans
from pages.views import address
from pages.views.bulk.labelling import earlier_actions, last_action
from pages.views.bulk.lists import Listed, tickable
from pages.views.explore import filters
from pages.views.explore.panel import open_sample, opened_sample, sample_panel
from pages.views.markup import notice, picker
from pages.views.session import Context, link
from workflows.labelling.alike import Alike

PAGE = 25


def send_for_labelling(context: Context, filter: Filter, order: str) -> None:
    """Links to the Label page. That uses the active run, so another run's list, which would change, is not offered."""
    if not context.may("annotator"):
        return
    if context.run and not context.run.active:
        reason = _("Labelling uses the active run. Show that run first.")
        st.button(_("Label these"), type="tertiary", icon=":material/label:", disabled=True, help=reason)
    else:
        query = filters.query_of(filter)
        link("label", _("Label these"), icon=":material/label:", queue="filter", order=order, **query)


def place_of(opened: Sample | None, found: list[Sample], offset: int) -> dict[str, str]:
    """Gives the part of Explore's address that opens the same sample, on the page of the list that has it."""
    if opened is None:
        return {}
    at = offset + next((at for at, sample in enumerate(found) if sample.turn_id == opened.turn_id), 0)
    return {"page": str(at // PAGE + 1), "dialogue": opened.dialogue, "turn": str(opened.turn)}


def stepping(total: int, offset: int, size: int) -> dict[str, str]:
    """Says what the next and previous keys pick at a page's ends."""
    page = offset // size + 1
    return {
        "earlier": f"last:{page - 1}" if page > 1 else "",
        "later": f"first:{page + 1}" if offset + size < total else "",
    }


def pick_sample(picked: str) -> None:
    end, _colon, page = picked.partition(":")
    if end not in ("first", "last"):
        open_sample(picked)
        return
    for name in filters.PLACE:
        address.put(name, page if name == "page" else None)
    st.session_state["open-last"] = end == "last"


def opened_among(context: Context, found: list[Sample]) -> Sample | None:
    if st.session_state.pop("open-last", False) and found:
        open_sample(f"{found[-1].turn}:{found[-1].dialogue}")
    return opened_sample(context, found)


def browse(
    context: Context,
    filter: Filter,
    total: int,
    order: str,
    *,
    above: Callable[[Context, Sample], None] | None = None,
    alike: Alike | None = None,
) -> dict[str, str]:
    """Draws the list and the open sample, over which `above` draws. Gives the open sample's `place_of`.

    With `alike`, the list is of those among the filter's samples that it has, in its order.
    """
    dataset, run, offset = context.dataset, context.run, filters.page_offset(total, PAGE)
    if alike:
        listed = Listed.by_likeness(context, filter, alike)
        found = samples.at_ids(dataset, run, listed.ids()[offset:][:PAGE])
    else:
        listed = Listed.by_filter(context, filter, total, order)
        found = samples.find(dataset, run, filter, order=order, offset=offset, limit=PAGE)
    opened = opened_among(context, found)
    last_action(context)
    left, right = st.columns([3, 7], gap="medium")
    with left:
        if found:
            with tickable(context, listed) as ticks:
                listing = render(
                    "samples/list",
                    samples=found,
                    open=opened and opened.turn_id,
                    tickable=ticks,
                    doubts=order == "doubt",
                    examples=alike.examples if alike else {},
                    likeness=alike.likeness if alike else {},
                    **_details(context, filter, found),
                    **stepping(total, offset, PAGE),
                )
                picker(listing, pick_sample, key="samples")
            filters.pager(total, PAGE)
            keys = [_("Next and previous: → and ←, or J and K."), *[_("X ticks, and Shift makes it a range.")] * ticks]
            notice(" ".join(keys), "quiet")
        elif alike and alike.matching:
            notice(_("No sample here has anything in common with the examples."))
        else:
            notice(_why_empty(context, filter))
        earlier_actions(context)
    if opened:
        with right:
            if above:
                above(context, opened)
            sample_panel(context, opened)
    return place_of(opened, found, offset)


def _details(context: Context, filter: Filter, found: list[Sample]) -> dict[str, Any]:
    """Gives the template what the rows show of the things that the filter asks about."""
    run, ids = context.run, [sample.turn_id for sample in found]
    return {
        "colours": context.colours,
        "titles": kind_titles(),
        "failures": failures_at(context.dataset, run, filter.failed, ids) if run and filter.failed else {},
        "hits": hits_in(context.dataset, filter, found),
        "test": filter.failed,
        "spans": _spans_of(context, found) if filter.judges_slots or filter.slots or filter.annotated else {},
    }


def _why_empty(context: Context, filter: Filter) -> str:
    if not context.run:
        return _("No sample matches. There is no model yet.")
    if filter.judges_slots and not context.run.capabilities.slots:
        return _("No sample matches, since this run has no slots.")
    return _("No sample matches this filter.")


def _spans_of(context: Context, found: list[Sample]) -> dict[int, tuple[Spans | None, Spans | None]]:
    """Gives the spans that each sample's row shows, and those that they are judged by, if any."""
    run = context.run if context.run and context.run.capabilities.slots else None
    labelled, predicted = spans_at(context.dataset, run.id if run else 0, [sample.turn_id for sample in found])
    shown: dict[int, tuple[Spans | None, Spans | None]] = {}
    for sample in found:
        given, own = labelled.get(sample.turn_id), predicted.get(sample.turn_id, ())
        if not (run and sample.answer) or (sample.split == "train" and given is not None):
            shown[sample.turn_id] = given, None
        else:
            shown[sample.turn_id] = own, given
    return shown
