"""A filter's samples, a page at a time, beside the open one."""

from collections.abc import Callable

import streamlit as st

from db import samples
from db.evidence import failures_at
from db.filtering import Filter
from db.samples import Sample
from drawing.language import _
from drawing.templating import render
from drawing.terms import kind_titles
from pages.views import address, filters
from pages.views.dialogue import open_sample, opened_sample, sample_panel
from pages.views.markup import notice, picker
from pages.views.session import Context, link

_PAGE = 25


def send_for_labelling(context: Context, filter: Filter, order: str) -> None:
    if context.may("annotator"):
        query = filters.query_of(filter)
        link("label", _("Label these"), icon=":material/label:", queue="filter", order=order, **query)


def stepping(total: int, offset: int, size: int) -> dict[str, str]:
    """What the next and previous keys pick at a page's ends."""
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
) -> None:
    """`above` draws over the open sample."""
    dataset, run, offset = context.dataset, context.run, filters.page_offset(total, _PAGE)
    found = samples.find(dataset, run, filter, order=order, offset=offset, limit=_PAGE)
    opened = opened_among(context, found)
    left, right = st.columns([3, 7], gap="medium")
    with left:
        if found:
            ids = [sample.turn_id for sample in found]
            listing = render(
                "samples",
                samples=found,
                open=opened and opened.turn_id,
                colours=context.colours,
                titles=kind_titles(),
                doubts=order == "doubt",
                failures=failures_at(dataset, run, filter.failed, ids) if run and filter.failed else {},
                test=filter.failed,
                **stepping(total, offset, _PAGE),
            )
            picker(listing, pick_sample, key="samples")
            filters.pager(total, _PAGE)
            notice(_("Next and previous: → and ←, or J and K."), "quiet")
        else:
            notice(_("No sample matches this filter.") if run else _("No sample matches. There is no model yet."))
    if opened:
        with right:
            if above:
                above(context, opened)
            sample_panel(context, opened)
