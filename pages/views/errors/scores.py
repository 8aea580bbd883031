"""Shows the scores by intent and by slot, the confusions, and the confidence."""

from collections import Counter
from itertools import accumulate
from typing import Any

import streamlit as st

from analysis.scores.confusion import intent_scores, most_confused, share
from db.queries import counts
from db.queries.counts import ErrorCount, bin_span
from db.queries.filtering import Filter
from db.queries.slot_errors import SLOT_ERRORS
from drawing.language import _
from drawing.terms import slot_error_meanings, slot_error_titles
from pages.views.errors.selection import Selection
from pages.views.markup import notice
from pages.views.models.threshold import threshold_control
from workflows.models.slot_scores import slot_scores_of

MATRIX, PAIRS, BINS = 14, 30, 20


def confusions(selection: Selection) -> Filter:
    pairs, listed = counts.pairs(*selection.scoped), selection.listed(outcome="wrong")
    sizes = Counter[str]()
    for (label, _guess), count in pairs.items():
        sizes[label] += count
    errors = Counter({pair: count for pair, count in pairs.items() if pair[0] != pair[1]})
    names, every = most_confused(pairs, MATRIX), {name for pair in pairs for name in pair}
    selection.draw(
        "confusions", listed, pairs=pairs, sizes=sizes, names=names, of=len(every), top=errors.most_common(PAIRS)
    )
    return listed


def intents(selection: Selection) -> Filter:
    pairs, listed = counts.pairs(*selection.scoped), selection.listed(outcome="wrong")
    selection.draw("intents", listed, scores=intent_scores(pairs, selection.context.intents))
    return listed


def slots(selection: Selection) -> Filter | None:
    """A sample's spans count whether or not it has an intent label."""
    if not (scores := slot_scores_of(*selection.scoped)):
        notice(_("There are no slot scores here. They take annotated samples outside the training split."))
        return None
    listed = selection.listed(slot_errors=SLOT_ERRORS)
    terms: dict[str, Any] = {"titles": slot_error_titles(), "meanings": slot_error_meanings()}
    selection.draw("slots", listed, slots=scores, kinds=SLOT_ERRORS, names=tuple(scores.counts.by_slot), **terms)
    return listed


def confidence(selection: Selection) -> Filter | None:
    found, listed = (counts.by_confidence(*selection.scoped, BINS), selection.listed(outcome="wrong"))
    if not found:
        notice(_("None of these answers has a confidence."))
        return None
    with st.container():  # It is always there, so that what follows keeps its place.
        threshold_control(selection.context, selection.run)
    bins = [found.get(at, (ErrorCount(), 0.0)) for at in range(BINS)]
    kept = list(accumulate(counted for counted, _mean in reversed(bins)))[::-1]
    rows = [
        (bin_span(at, BINS), one, mean, share(one.samples - one.wrong, one.samples))
        for at, (one, mean) in enumerate(bins)
    ]
    selection.draw("confidence", listed, bins=rows, kept=kept, first=min(found, default=0))
    return listed
