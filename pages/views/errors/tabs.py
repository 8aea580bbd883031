"""Names the tabs of the Errors page and the views in each, and draws the choice among them.

The address names only the view, as in `view=gate`. The view decides the tab.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from analysis.diagnosis.slices import FIELDS as WEAK_FIELDS
from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries.counts import has_history
from drawing.language import _, pgettext
from pages.views import address, session
from pages.views.errors import causes, checks, context, review, scores
from pages.views.errors.map import sample_map
from pages.views.errors.metadata import metadata_view
from pages.views.errors.selection import Selection, View
from pages.views.explore import filters
from pages.views.markup import notice

FRONT = "causes"
_MOVED = {"compare": ("models", "compare"), "dataset": ("data", "warnings")}  # each to a page, and a section of it


@dataclass(frozen=True)
class Tab:
    title: str
    views: dict[str, View]  # by their names in the address. The tab opens on the first


def tabs_for(dataset: Dataset, run: Run) -> list[Tab]:
    front = View(
        _("Fix first"),
        causes.fix_first,
        ("outcome", "kinds", "fix", "fix_work", "labels", "predicted", "confidence", *WEAK_FIELDS),
        paired=("labels", "predicted"),
        order=causes.order_for,
        gives_score=True,
    )
    labels = View(
        _("Labels"), review.queues, ("kinds", "twins"), "all", review.order_for, ("labelled",), review.with_verdicts
    )
    return [
        Tab(front.title, {FRONT: front}),
        Tab(pgettext("tab", "Context"), _context_views(run, offered=has_history(dataset, run))),
        Tab(labels.title, {"labels": labels}),
        Tab(_("Intents"), _intent_views(run)),
        Tab(_("Slices"), _slice_views(dataset, run)),
    ]


def _context_views(run: Run, *, offered: bool) -> dict[str, View]:
    shifts = ("shift", "topic_shift")
    return {
        "context": View(
            _("Use of the history"),
            context.history,
            ("outcome", "kinds", "history"),
            order=lambda _listed: "history_effect",
            lists=context.table_4,
            offered=offered,
        ),
        "transitions": View(
            _("Transitions"), context.transitions, ("outcome", "before", "labels", *shifts), offered=offered
        ),
        "gate": View(
            _("Gate"),
            context.gate,
            ("outcome", "gate", *shifts),
            needs=("scored", "gated"),
            lacking="" if run.capabilities.gate else _("This run has no gate."),
            offered=offered,
        ),
    }


def _intent_views(run: Run) -> dict[str, View]:
    pairs, spans = ("outcome", "labels", "predicted"), ("slots", "slots_judged", "slot_errors", "frame")
    return {
        "intents": View(_("Scores"), scores.intents, pairs, gives_score=True),
        "confusions": View(_("Confusions"), scores.confusions, pairs),
        "map": View(_("Map"), sample_map, ("outcome", "labels", "area")),
        "slots": View(_("Slots"), scores.slots, spans, needs=(), offered=run.capabilities.slots),
    }


def _slice_views(dataset: Dataset, run: Run) -> dict[str, View]:
    can = run.capabilities
    return {
        "slices": View(_("Weak and saved"), checks.slices, ("outcome", "slice", *WEAK_FIELDS), "all"),
        "metadata": metadata_view(dataset),
        "confidence": View(
            _("Confidence"),
            scores.confidence,
            ("outcome", "confidence"),
            lacking="" if can.confidence else _("This run gives no confidence."),
        ),
        "behaviour": View(
            _("Behaviour"),
            checks.behaviour,
            filters.NAMES,
            None,
            needs=("labelled",),
            lacking="" if can.callable else _("This run cannot be called, so it has no behavioural tests."),
        ),
    }


def follow_old_address() -> None:
    """Takes an address of release 0.4.0 to where its view is now, with the rest of the address as it was."""
    view = st.query_params.get("view", "")
    rest = {name: st.query_params.get_all(name) for name in st.query_params if name not in ("view", "by")}
    if view in _MOVED:
        page, section = _MOVED[view]
        st.switch_page(f"pages/{page}.py", query_params={**rest, "tab": section})
    if view == "intents" and st.query_params.get("by") == "slot":
        st.query_params.from_dict({**rest, "view": "slots"})


def switch(tabs: list[Tab], name: str, selection: Selection) -> None:
    """Draws the choice of tab, and of a view in the tab on show, which is that of the view with this name."""
    views = {key: view for tab in tabs for key, view in tab.views.items()}
    shown = next(tab for tab in tabs if name in tab.views)

    def go(to: str) -> None:
        """Leaving a view drops its picks, and the scope too if the next view has none."""
        filters.go_to(
            "" if to == FRONT else f"view={to}", selection.picks if views[to].split else filters.NAMES, "view"
        )

    offered = [tab for tab in tabs if tab is shown or any(view.offered for view in tab.views.values())]
    titles = {next(iter(tab.views)): tab.title for tab in offered}
    within = {key: one.title for key, one in shown.views.items() if key == name or (one.offered and not one.lacking)}
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        _choice(st.segmented_control, "view", _("Section"), titles, next(iter(shown.views)), go)
        if len(within) > 1:
            _choice(st.pills, "part", _("View"), within, name, go)
        if lacks := [view.lacking for key, view in shown.views.items() if view.lacking and key != name]:
            with st.container(width="content"):
                notice(" ".join(lacks), "quiet")
        if name == "labels":  # Only an admin has the Data page in the menu.
            session.link("data", _("The dataset's warnings"), tab="warnings")


def _choice(
    widget: Callable[..., Any], key: str, label: str, titles: Mapping[str, str], chosen: str, go: Callable[[str], None]
) -> None:
    st.session_state[key := f"address-{key}"] = chosen
    shown = {"format_func": titles.__getitem__, "required": True, "label_visibility": "collapsed"}
    widget(label, list(titles), key=key, on_change=address.changing()(lambda: go(st.session_state[key])), **shown)
