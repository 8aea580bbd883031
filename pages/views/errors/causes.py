"""Shows the causes of error, the costliest first, and their samples as in the paper's Table 4."""

from dataclasses import replace
from typing import Any

from db.queries import samples
from db.queries.counts import by_cause, of_slices
from db.queries.filtering import Filter, filter_from
from db.queries.kinds import FROM_SCORING
from drawing.language import _
from drawing.templating import render
from drawing.terms import cause_titles, kind_meanings, kind_remedies
from gisnn.recipes import RECIPES, TABLE_4
from pages.views.errors.selection import Selection
from pages.views.explore import filters, listing
from pages.views.explore.panel import sample_panel
from pages.views.markup import notice, picker
from workflows.diagnosis.analysis import with_models

_PAGE = 6
_CLOSE_CALL = 0.65
_ORDERS = {"suspect_label": "doubt", "unfamiliar": "unfamiliar"}


def causes(selection: Selection) -> Filter | None:
    whole, found = by_cause(*selection.scoped)
    if not whole.wrong:
        remark = _("Samples without an error: all {count:,}. Look under Behaviour and Dataset.", count=whole.samples)
        notice(remark, "success")
    known = [name for name in found if selection.analysed or name in FROM_SCORING]
    first = next((name for name in known if name != "unexplained" and found[name].wrong), None)
    listed = selection.listed(outcome="wrong", kinds=(first,) if first else ())
    terms = {"titles": cause_titles(), "meanings": kind_meanings(), "remedies": kind_remedies()}
    leads = _leads(selection) if listed.kinds == ("unexplained",) else []
    selection.draw(
        "causes", listed, leads=leads, whole=whole, error_counts=found, known=known, chosen=listed.kinds, **terms
    )
    return listed if whole.wrong or listed.outcome != "wrong" else None


def _leads(selection: Selection) -> list[tuple[Filter, str, int]]:
    """Finds where the unexplained errors gather: among the close calls, and in the weak slices."""
    places = [Filter(confidence=(0.0, _CLOSE_CALL)), *map(filter_from, selection.run.slices.weak_slices or ())]
    own: dict[str, Any] = {"outcome": "wrong", "kinds": ("unexplained",)}
    sizes = of_slices(selection.dataset, selection.run, selection.within(**own), places)
    found = [
        (replace(one, **own), filters.in_words(selection.context, one), size.wrong)
        for one, size in zip(places, sizes, strict=True)
    ]
    return sorted((lead for lead in found if lead[2]), key=lambda lead: -lead[2])[:4]


def order_for(filter: Filter) -> str:
    kind = next(iter(filter.kinds), "")
    return "history_effect" if kind in FROM_SCORING else _ORDERS.get(kind, "most_sure")


def table_4(selection: Selection, filter: Filter, total: int) -> dict[str, str]:
    """Draws the table and the open sample, and gives that sample's place in Explore."""
    context, offset = selection.context, filters.page_offset(total, _PAGE)
    found = samples.find(selection.dataset, selection.run, filter, order=order_for(filter), offset=offset, limit=_PAGE)
    opened = listing.opened_among(context, found)
    if found:
        table = render(
            "errors/table_4",
            errors=with_models(selection.dataset, selection.run, found),
            models={name: RECIPES[name].title for name in TABLE_4},
            open=opened and opened.turn_id,
            colours=context.colours,
            **listing.stepping(total, offset, _PAGE),
        )
        picker(table, listing.pick_sample, key="errors")
        filters.pager(total, _PAGE)
    else:
        notice(_("No sample matches this filter."))
    if opened:
        sample_panel(context, opened)
    return listing.place_of(opened, found, offset)
