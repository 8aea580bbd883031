"""Shows the warnings about a dataset's intents and splits, as a section of the Data page."""

from typing import Any

from analysis.diagnosis.warnings import RARE_BELOW, concerns
from db.queries import counts, samples
from db.queries.filtering import Filter
from drawing.language import _
from drawing.terms import split_titles
from pages.views import session
from pages.views.errors.selection import Selection, View
from pages.views.errors.showing import selection_of, show
from pages.views.explore import filters
from pages.views.session import Context
from workflows.data.intents import all_intents


def warnings_tab(_context: Context) -> None:
    view = View(_("Warnings"), _warnings, filters.NAMES, None, lambda _listed: "text", ("labelled",))
    show(selection_of(session.viewed(), view))


def _warnings(selection: Selection) -> Filter | None:
    dataset, run = selection.dataset, selection.context.run
    sizes = counts.by_split(dataset, run)
    used = {label for _split, label, *_counts in sizes}
    found = concerns(sizes, [one.name for one in all_intents(dataset) if not one.archived or one.name in used])
    twins = {name: samples.count(dataset, run, selection.within(twins=name)) for name in ("trained", "contradicting")}
    unlike = found.unlike and samples.count(dataset, run, selection.within(splits=("test",), unlike=True))
    terms: dict[str, Any] = {"unlike": unlike, "rare_below": RARE_BELOW, "splits": split_titles()}
    selection.draw("warnings", selection.picked, found=found, twins=twins, analysed=selection.analysed, **terms)
    return None if selection.picked == selection.scope else selection.picked
