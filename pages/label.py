"""Draws the Label page, with its sections for samples, Discover, intents, annotators, learning and typed dialogues."""

import streamlit as st

from db.labelling.queues import ORDERS, SPANS, Queue
from db.queries import samples
from db.queries.filtering import Filter
from db.queries.spans import slot_names
from drawing.language import _, pgettext
from drawing.terms import split_titles
from pages.views import address, session
from pages.views.discover.section import discover_tab
from pages.views.errors.plan import reminder
from pages.views.explore import filters
from pages.views.label.annotators import team_tab
from pages.views.label.intents import intents_tab
from pages.views.label.learning import learning_tab, what_it_bought
from pages.views.label.samples import labelling
from pages.views.session import Context
from workflows.data.typed import add_dialogue


def chosen_queue(context: Context) -> Queue:
    titles = {
        "informative": _("Most informative"),
        "order": _("In order"),
        "random": _("Random"),
        "shifts": _("Likely shifts"),
        "test": _("Test split"),
        "flagged": _("Flagged"),
        "disagreements": _("Disagreements"),
    }
    if slot_names(context.dataset):
        titles[SPANS] = pgettext("queue", "Spans")
    filter, dialogue = filters.in_address(context), st.query_params.get("dialogue")
    if filter != Filter() or st.query_params.get("queue") == "filter":
        titles["filter"] = _("Filtered list")
    if dialogue:
        titles["dialogue"] = _("One dialogue")
    with st.container(horizontal=True, vertical_alignment="center"):
        name = address.switch("queue", _("Queue"), titles)
        if name in ORDERS:
            bound = address.bound("labelled", st.query_params.get("labelled") == "True", False)
            return Queue(name, st.checkbox(_("Labelled too"), **bound), chosen_import(context, filter))
        if name == "filter":
            session.link("explore", _("See the list"), **filters.as_query())
            filters.chips(context, filter, fixed=True)
            return Queue(name, filter=filter, order=address.one("order", samples.ORDERS, "file"))
    return Queue(name, dialogue=dialogue if name == "dialogue" else None)


def chosen_import(context: Context, filter: Filter) -> Filter:
    """Gives the filter that keeps a queue to one import. A dataset from one file is offered no choice."""
    chosen = filter.imports[:1]
    if chosen or len(context.names.imports) > 1:
        st.selectbox(
            pgettext("noun", "Import"),
            dict.fromkeys([*reversed(context.names.imports), *chosen]),
            index=None,
            format_func=context.names.brought,
            placeholder=_("All imports"),
            label_visibility="collapsed",
            width=200,
            **address.bound("import", next(iter(chosen), None)),
        )
    return Filter(imports=chosen)


def label_tab(context: Context) -> None:
    labelling(queue := chosen_queue(context))
    what_it_bought(context, retraining=queue.retrains)


def add_tab(context: Context) -> None:
    with st.form("typed", border=False, width=720):
        lines = st.text_area(
            _("A turn a line. Begin the system's with “system:”."),
            height=200,
            placeholder="点一首筷子兄弟的歌\nsystem: 哪一首？\n父亲",
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox(
                _("Into the dataset"),
                session.own_datasets(context),
                accept_new_options=context.may("admin"),
                help=_("Type a name to start a new one.") if context.may("admin") else None,
            )
            titles = split_titles()
            split = st.selectbox(_("Split"), list(titles), format_func=titles.__getitem__)
            chosen = st.form_submit_button(_("Add and label it"), type="primary", disabled=not name)
    if chosen and name:
        dialogue = add_dialogue(context.dataset.store, name, lines.splitlines(), split)  # type: ignore[arg-type]
        st.query_params.from_dict({"dataset": name, "queue": "dialogue", "dialogue": dialogue})
        st.rerun()


def _of_discover(tab: str) -> tuple[str, ...]:
    """Names what a change of section drops from the address. On the way to Samples, a group would become a filter."""
    return () if tab == "discover" or st.query_params.get("queue") == "filter" else ("group", "page")


def main() -> None:
    context = session.current()
    if not context.may("annotator"):
        st.title(pgettext("page", "Label"), anchor=False)
    context.dataset.store.require("annotator")
    tabs = {
        "label": (_("Samples"), label_tab),
        "discover": (_("Discover"), discover_tab),
        "intents": (_("Intents"), intents_tab),
        "team": (_("Annotators"), team_tab),
        "learning": (_("Learning"), learning_tab),
        "add": (_("Add a dialogue"), add_tab),
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(pgettext("page", "Label"), anchor=False)
        titles = {name: title for name, (title, _show) in tabs.items()}
        tab = address.switch("tab", _("Section"), titles, clears=_of_discover)
    with st.container():  # It is always there, so that what follows keeps its place.
        reminder(context)
    tabs[tab][1](context)


main()
