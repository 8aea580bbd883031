"""Draws the Explore page, which filters the samples and shows why the model decided each as it did."""

import streamlit as st

from db.queries import samples
from db.queries.filtering import Filter
from drawing.language import _
from pages.views import address, session
from pages.views.bulk.alike import example_chips, examples_in_address, search_remark
from pages.views.explore import filters, listing
from pages.views.markup import notice, notice_next, reporting
from pages.views.remarks import freshness
from pages.views.session import Context
from workflows.data.editing import save_slice, saved_slices
from workflows.labelling.alike import most_alike


def order_choice(context: Context) -> str:
    """Draws the choice of order, without those that go by what the run does not give."""
    titles = {
        "file": _("In file order"),
        "most_sure": _("Most confident first"),
        "least_sure": _("Least confident first"),
        "gate_low": _("Lowest gate first"),
        "gate_high": _("Highest gate first"),
        "history_effect": _("Most changed by history"),
        "doubt": _("Most doubtful label first"),
        "unfamiliar": _("Least familiar first"),
        "text": _("By text"),
    }
    chosen = address.one("order", titles, "file")
    if context.run:
        can = context.run.capabilities
        given = dict.fromkeys(["most_sure", "least_sure"], can.confidence) | {"history_effect": bool(can.history)}
        given |= dict.fromkeys(["gate_low", "gate_high"], can.gate)
        titles = {name: title for name, title in titles.items() if given.get(name, True) or name == chosen}
    return address.menu("order", _("Order"), titles, chosen, "file", width=230, clears=filters.PLACE)


def slice_menu(context: Context, filter: Filter) -> None:
    saved = {one.id: one for one in context.slices}

    def save() -> None:
        name = st.session_state["slice-name"]
        if any(one.filter == filter and name.strip() in ("", one.name) for one in saved_slices(context.dataset)):
            return  # This is the second click of a double click.
        with reporting():
            save_slice(context.dataset, name, filter)
            notice_next(_("Saved. “{name}” is now scored under Errors, Slices.", name=name.strip()))

    def restore() -> None:
        if chosen := saved.get(st.session_state["slice-choice"]):
            filters.go_to(filters.encoded(chosen.filter))

    if not saved and not context.may("admin"):
        return
    with st.popover(_("Slices"), icon=":material/bookmark:", type="tertiary", key="slices"):
        if saved:
            st.session_state["slice-choice"] = next((id for id, one in saved.items() if one.filter == filter), None)
            st.selectbox(
                _("Open a saved slice"),
                saved,
                index=None,
                format_func=lambda id: saved[id].name,
                placeholder=_("Choose one"),
                key="slice-choice",
                on_change=restore,
            )
        if context.may("admin"):
            with st.form("slice", border=False, clear_on_submit=True):
                st.text_input(_("Save this filter as"), key="slice-name")
                st.form_submit_button(_("Save"), on_click=save)


def alike_samples(context: Context, filter: Filter, examples: tuple[int, ...]) -> None:
    """Lists the filter's samples that are most like the examples. No filter names that list, so none is passed on."""
    alike = most_alike(context.dataset, context.run, examples, filter)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(_("**{count:,}** found", count=len(alike.likeness)), width="content")
        example_chips(alike)
    with st.container():  # It is always there, so that the list below keeps its place.
        search_remark(alike)
    listing.browse(context, filter, len(alike.likeness), "file", alike=alike)


def main() -> None:
    context = session.viewed()
    st.title(_("Explore"), anchor=False)
    filter = filters.controls(context)
    if examples := examples_in_address():
        alike_samples(context, filter, examples)
        return
    total = samples.count(context.dataset, context.run, filter, address.one("order", samples.ORDERS, "file"))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(_("**{count:,}** found", count=total), width="content")
        order = order_choice(context)
        st.space("stretch")
        slice_menu(context, filter)
        listing.send_for_labelling(context, filter, order)
        if context.may("admin"):
            session.link("data", _("Export these"), icon=":material/download:", tab="export", **filters.as_query())
    with st.container():  # It is always there, so that the list below keeps its place.
        all_judged = filter.judges_slots or filter.outcome == "unlabelled"  # The run learned none of these.
        freshness(context, ("test",) if all_judged else filter.splits, order=order)
        if filter.judges_slots and "train" in (filter.splits or ["train"]):
            notice(_("The spans of a training sample count as neither right nor wrong."), "quiet")
    listing.browse(context, filter, total, order)


main()
