"""Shows confusions, scores by intent and by slot, confidence, the gate and transitions."""

from collections import Counter
from dataclasses import replace
from itertools import accumulate

from analysis.scores.confusion import intent_scores, most_confused, share
from db.models.runs import Run
from db.queries import counts
from db.queries.counts import ErrorCount, bin_span
from db.queries.filtering import Filter
from db.queries.slot_errors import SLOT_ERRORS
from drawing.filters import shift_titles, topic_shift_titles
from drawing.language import _
from drawing.terms import slot_error_meanings, slot_error_titles
from pages.views import address
from pages.views.errors.selection import Selection
from pages.views.explore import filters
from pages.views.markup import notice
from workflows.models.slot_scores import slot_scores_of

_MATRIX, _PAIRS, _BINS = 14, 30, 20
SLOT_PICKS = ("slots", "slots_judged", "slot_errors", "frame")


def confusions(selection: Selection) -> Filter:
    pairs, listed = counts.pairs(*selection.scoped), selection.listed(outcome="wrong")
    sizes = Counter[str]()
    for (label, _guess), count in pairs.items():
        sizes[label] += count
    errors = Counter({pair: count for pair, count in pairs.items() if pair[0] != pair[1]})
    names, every = most_confused(pairs, _MATRIX), {name for pair in pairs for name in pair}
    selection.draw(
        "confusions", listed, pairs=pairs, sizes=sizes, names=names, of=len(every), top=errors.most_common(_PAIRS)
    )
    return listed


def by_slot(run: Run) -> bool:
    """Says whether the view of intents shows the slots instead."""
    return run.capabilities.slots and address.one("by", ["slot"]) is not None


def intents(selection: Selection) -> Filter | None:
    """Draws the scores by intent or, for a run with slots, those or the scores by slot."""
    if selection.run.capabilities.slots:
        titles = {"intent": _("By intent"), "slot": _("By slot")}
        clears = [*(filters.NAMES[field] for field in selection.view.picks), *filters.PLACE]
        address.switch("by", _("Scores"), titles, clears=clears)
    if by_slot(selection.run):
        return _slots(selection)
    pairs, listed = counts.pairs(*selection.scoped), selection.listed(outcome="wrong")
    selection.draw("intents", listed, scores=intent_scores(pairs, selection.context.intents))
    return listed


def _slots(selection: Selection) -> Filter | None:
    """A sample's spans count whether or not it has an intent label, so `scored` is taken off the scope."""
    scores = slot_scores_of(selection.dataset, selection.run, replace(selection.scope, scored=False))
    if not scores:
        notice(_("There are no slot scores here. They take annotated samples outside the training split."))
        return None
    listed, terms = (
        selection.listed(slot_errors=SLOT_ERRORS),
        {"titles": slot_error_titles(), "meanings": slot_error_meanings()},
    )
    selection.draw("slots", listed, slots=scores, kinds=SLOT_ERRORS, names=tuple(scores.counts.by_slot), **terms)
    return replace(listed, scored=False)


def confidence(selection: Selection) -> Filter:
    found, listed = (counts.by_confidence(*selection.scoped, _BINS), selection.listed(outcome="wrong"))
    bins = [found.get(at, (ErrorCount(), 0.0)) for at in range(_BINS)]
    kept = list(accumulate(counted for counted, _mean in reversed(bins)))[::-1]
    rows = [
        (bin_span(at, _BINS), one, mean, share(one.samples - one.wrong, one.samples))
        for at, (one, mean) in enumerate(bins)
    ]
    selection.draw("confidence", listed, bins=rows, kept=kept, first=min(found, default=0))
    return listed


def gate(selection: Selection) -> Filter | None:
    found, listed = (counts.by_gate(*selection.scoped, _BINS), selection.listed(outcome="wrong"))
    if not found:
        notice(_("There are no gate values here: the model has no gate, or these samples have no history."))
        return None
    bins = []
    for at in range(_BINS):
        shifts, stays, unknown = (found.get((at, shifted), ErrorCount()) for shifted in (True, False, None))
        bins.append((bin_span(at, _BINS), shifts.samples, stays.samples, shifts + stays + unknown))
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
        names=sorted(every[:_MATRIX], key=lambda name: (selection.context.colours.topic(name), name)),
        of=len(every),
        top=[pair for pair in costliest[:_PAIRS] if found[pair].wrong],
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
