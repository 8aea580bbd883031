"""Explore: filter the samples, and see why the model decided each as it did."""

import streamlit as st

from db import samples
from drawing.language import _
from drawing.templating import render
from pages.views import address, filters, session
from pages.views.dialogue import open_sample, opened_sample, sample_panel
from pages.views.markup import notice, picker

_PAGE = 25


def order_choice() -> str:
    titles = {
        "file": _("In file order"),
        "most_sure": _("Most confident first"),
        "least_sure": _("Least confident first"),
        "gate_low": _("Lowest gate first"),
        "gate_high": _("Highest gate first"),
        "history_effect": _("Most changed by history"),
    }
    bound = address.bound("order", address.one("order", titles, "file"), "file", clears=filters.PLACE)
    return st.selectbox(_("Order"), titles, format_func=titles.__getitem__, label_visibility="collapsed", **bound)


def main() -> None:
    context = session.current()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(_("Explore"), anchor=False)
        session.link("data", _("Export these"), icon=":material/download:", tab="export", **filters.as_query())
    filter = filters.controls(context)
    total = samples.count(context.dataset, context.run, filter)
    left, right = st.columns([3, 7], gap="medium")
    with left:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(_("**{count:,}** found", count=total), width="content")
            order = order_choice()
        offset = filters.page_offset(total, _PAGE)
        found = samples.find(context.dataset, context.run, filter, order=order, offset=offset, limit=_PAGE)
        opened = opened_sample(context, found)
        if found:
            listing = render("samples", samples=found, open=opened and opened.turn_id, colours=context.colours)
            picker(listing, open_sample, key="samples")
            filters.pager(total, _PAGE)
        else:
            notice(
                _("No sample matches this filter.") if context.run else _("No sample matches. There is no model yet.")
            )
    if opened:
        with right:
            sample_panel(context, opened)


main()
