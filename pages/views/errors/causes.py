"""Shows the causes of error, the costliest first."""

from dataclasses import replace
from typing import Any

from db.queries.counts import by_cause, of_slices
from db.queries.filtering import Filter, filter_from
from db.queries.kinds import FROM_SCORING
from drawing.language import _
from drawing.terms import cause_titles, kind_meanings, kind_remedies
from pages.views.errors.selection import Selection
from pages.views.explore import filters
from pages.views.markup import notice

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
