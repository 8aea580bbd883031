"""Shows what a run does with the history: its use of it beside the paper's four models, the gate, and transitions."""

import streamlit as st

from db.causes.facts import facts_about
from db.queries import counts, samples
from db.queries.counts import ErrorCount, bin_span
from db.queries.filtering import Filter
from db.queries.kinds import HISTORY
from drawing.filters import shift_titles, topic_shift_titles
from drawing.language import _
from drawing.templating import render
from drawing.terms import history_meanings, history_titles
from gisnn.recipes import RECIPES
from pages.views.bulk.labelling import earlier_actions, last_action
from pages.views.bulk.lists import Listed, tickable
from pages.views.errors.scores import BINS, MATRIX, PAIRS
from pages.views.errors.selection import Selection, offer_job
from pages.views.explore import filters, listing
from pages.views.explore.panel import sample_panel
from pages.views.markup import notice, picker
from workflows.diagnosis.table_4 import lacks_table_4, table_4_runs, with_models

_PAGE = 6


def history(selection: Selection) -> Filter | None:
    """Shows how the run fares on the samples that depend on their history, and what it did with the history."""
    parts = [Filter(), Filter(kinds=("needs_context",)), *(Filter(history=use) for use in HISTORY)]
    whole, needing, *sizes = counts.of_slices(*selection.scoped, parts)
    uses = {use: one.samples for use, one in zip(HISTORY, sizes, strict=True) if one.samples}
    costliest = max(("ignored", "misled"), key=lambda use: uses.get(use, 0))
    if costliest in uses:
        listed = selection.listed(history=costliest)
    else:
        listed = selection.listed(kinds=("needs_context",), outcome="wrong" if needing.wrong else None)
    selection.draw(
        "history",
        listed,
        needing=needing,
        others=ErrorCount(whole.samples - needing.samples, whole.wrong - needing.wrong),
        uses=uses,
        chosen=listed.history,
        titles=history_titles(),
        meanings=history_meanings(),
        can=selection.run.capabilities,
        analysed=selection.analysed,
    )
    return listed if needing.samples or uses or selection.picked != selection.scope else None


def table_4(selection: Selection, filter: Filter, total: int, order: str) -> dict[str, str]:
    """Lists the samples as the paper's Table 4 does, over the open one."""
    context, offset = selection.context, filters.page_offset(total, _PAGE)
    found = samples.find(selection.dataset, selection.run, filter, order=order, offset=offset, limit=_PAGE)
    opened = listing.opened_among(context, found)
    last_action(context)
    if found:
        trained = table_4_runs(selection.dataset, selection.run)
        table = render(
            "errors/table_4",
            errors=with_models(selection.dataset, selection.run, found),
            facts=facts_about(selection.dataset, selection.run, found),
            models={name: RECIPES[name].title for name in trained},
            open=opened and opened.turn_id,
            colours=context.colours,
            tickable=context.may("annotator"),
            **listing.stepping(total, offset, _PAGE),
        )
        with tickable(context, Listed.by_filter(context, filter, total, order)):
            picker(table, listing.pick_sample, key="errors")
        with st.container(horizontal=True, vertical_alignment="center", gap="large"):
            filters.pager(total, _PAGE)
            if lacks_table_4(selection.dataset, selection.run):
                purpose = _("The paper's Table 4 sets the answers of four models beside these.")
                offer_job(selection, "table_4", purpose, _("Train them"))
    else:
        notice(_("No sample matches this filter."))
    earlier_actions(context)
    if opened:
        sample_panel(context, opened)
    return listing.place_of(opened, found, offset)


def gate(selection: Selection) -> Filter | None:
    found, listed = (counts.by_gate(*selection.scoped, BINS), selection.listed(outcome="wrong"))
    if not found:
        notice(_("There are no gate values here: the model has no gate, or these samples have no history."))
        return None
    bins = []
    for at in range(BINS):
        shifts, stays, unknown = (found.get((at, shifted), ErrorCount()) for shifted in (True, False, None))
        bins.append((bin_span(at, BINS), shifts.samples, stays.samples, shifts + stays + unknown))
    # Where each intent is its own topic, the two kinds of shift are the same.
    by_topic = selection.context.colours.has_topics
    field, titles = ("topic_shift", topic_shift_titles()) if by_topic else ("shift", shift_titles())
    selection.draw("gate", listed, bins=bins, field=field, titles=titles, inferred=selection.run.about.shifts_inferred)
    return listed


def transitions(selection: Selection) -> Filter | None:
    found, listed = (counts.transitions(*selection.scoped), selection.listed(outcome="wrong"))
    if not found:
        notice(_("No previous turn has a known intent here. Where they have no labels, the analysis infers them."))
        return None
    costliest = sorted(found, key=lambda pair: (-found[pair].wrong, -found[pair].samples))
    every = list(dict.fromkeys(name for pair in costliest for name in pair))
    selection.draw(
        "transitions",
        listed,
        found=found,
        moves=_by_move(selection, found),
        names=sorted(every[:MATRIX], key=lambda name: (selection.context.colours.topic(name), name)),
        of=len(every),
        top=[pair for pair in costliest[:PAIRS] if found[pair].wrong],
        inferred=selection.run.about.shifts_inferred,
    )
    return listed


def _by_move(selection: Selection, found: dict[tuple[str, str], ErrorCount]) -> list[tuple[str, Filter, ErrorCount]]:
    """Sums the transitions that keep the intent, that change it within its topic, and that change the topic."""
    styles, sums = selection.context.colours, [ErrorCount()] * 3
    if not styles.has_topics:
        return []
    for (before, label), counted in found.items():
        sums[(before != label) + (styles.topic(before) != styles.topic(label))] += counted
    titles = _("Follow-up, same intent"), _("Follow-up, another intent"), _("Topic shift")
    moves = Filter(shift="no"), Filter(shift="yes", topic_shift="no"), Filter(topic_shift="yes")
    return list(zip(titles, moves, sums, strict=True))
