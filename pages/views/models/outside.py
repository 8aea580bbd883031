"""Draws what an outside run's answers cover, and lets an admin map its names for intents."""

from functools import partial

import streamlit as st

from db.models.runs import Run
from db.queries.coverage import OutputName, coverage_of
from drawing.language import _, translated
from drawing.templating import render
from pages.views.markup import choice_key, notice, notice_next, once_button
from pages.views.session import Context
from workflows.data.intents import all_intents
from workflows.outside import names
from workflows.outside.remarks import all_remarks, origin_sentence

_NAMES_SHOWN = 30


def outside_panel(context: Context, run: Run) -> None:
    coverage = coverage_of(context.dataset, run)
    st.html(render("models/outside", run=run, coverage=coverage, origin=origin_sentence(run)))
    if remarks := all_remarks(context.dataset, run):
        notice("\n".join(map(translated, remarks)), "warning")
    differing = [one for one in coverage.names if one.unknown or one.name != one.intent]
    if context.may("admin") and differing:
        with st.expander(_("Map its names to intents"), expanded=bool(coverage.unknown)):
            _mapping(context, run, sorted(differing, key=lambda one: not one.unknown))


def _mapping(context: Context, run: Run, shown: list[OutputName]) -> None:
    dataset, likely = context.dataset, names.suggestions(context.dataset, run)
    offered = sorted((one.name for one in all_intents(dataset) if not one.archived), key=str.casefold)
    if likely:
        notice(_("Likely intents are filled in, by spelling or by the labels outside the test split."), "quiet")
    chosen = {}
    for one in shown[:_NAMES_SHOWN]:
        titles = {name: name for name in offered} | ({} if one.unknown else {one.intent: one.intent})
        titles.setdefault(one.name, _("A new intent of this name"))
        if not one.unknown and one.name not in offered:
            titles[""] = _("Unknown: counts as wrong")
        first = likely.get(one.name) if one.unknown else one.intent
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(_("{name} · answers: {count:,}", name=one.name, count=one.answers), width=280)
            intent = st.selectbox(
                _("Intent"),
                titles,
                list(titles).index(first) if first in titles else None,
                titles.__getitem__,
                key=choice_key(f"map-{run.id}-{run.about.outputs.index(one.name)}-{one.intent}"),
                placeholder=_("Unknown: counts as wrong"),
                label_visibility="collapsed",
                width=280,
            )
        if intent is not None and (one.unknown or intent != one.intent):
            chosen[one.name] = intent
    if len(shown) > _NAMES_SHOWN:
        notice(
            _("Further names, which follow once these are mapped: {count:,}.", count=len(shown) - _NAMES_SHOWN), "quiet"
        )
    save = partial(_save, context, run, chosen)
    once_button(_("Map the names"), save, key=f"map-{run.id}", type="primary", disabled=not chosen)


def _save(context: Context, run: Run, chosen: dict[str, str]) -> None:
    names.map_names(context.dataset, run, chosen)
    notice_next(_("Names mapped in run {run}: {count:,}.", run=run.id, count=len(chosen)))
