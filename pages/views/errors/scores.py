"""Confusions, scores by intent, confidence, the gate and transitions."""

from collections import Counter
from itertools import accumulate

from analysis.confusion import intent_scores, most_confused, share
from db import tallies
from db.filtering import Filter
from db.tallies import Tally, bin_span
from drawing.language import _
from drawing.narrowing import shift_titles, topic_shift_titles
from pages.views.errors.board import Board
from pages.views.markup import notice

_MATRIX, _PAIRS, _BINS = 14, 30, 20


def confusions(board: Board) -> Filter:
    pairs, listed = tallies.pairs(board.dataset, board.run, board.scope), board.listed(outcome="wrong")
    sizes = Counter[str]()
    for (label, _guess), count in pairs.items():
        sizes[label] += count
    errors = Counter({pair: count for pair, count in pairs.items() if pair[0] != pair[1]})
    names, every = most_confused(pairs, _MATRIX), {name for pair in pairs for name in pair}
    board.draw(
        "confusions", listed, pairs=pairs, sizes=sizes, names=names, of=len(every), top=errors.most_common(_PAIRS)
    )
    return listed


def intents(board: Board) -> Filter:
    pairs, listed = tallies.pairs(board.dataset, board.run, board.scope), board.listed(outcome="wrong")
    board.draw("intents", listed, scores=intent_scores(pairs, board.context.intents))
    return listed


def confidence(board: Board) -> Filter:
    found, listed = tallies.by_confidence(board.dataset, board.run, board.scope, _BINS), board.listed(outcome="wrong")
    bins = [found.get(at, (Tally(), 0.0)) for at in range(_BINS)]
    kept = list(accumulate(tally for tally, _mean in reversed(bins)))[::-1]
    board.draw(
        "confidence",
        listed,
        bins=[
            (bin_span(at, _BINS), one, mean, share(one.samples - one.wrong, one.samples))
            for at, (one, mean) in enumerate(bins)
        ],
        kept=kept,
        first=min(found, default=0),
    )
    return listed


def gate(board: Board) -> Filter | None:
    found, listed = tallies.by_gate(board.dataset, board.run, board.scope, _BINS), board.listed(outcome="wrong")
    if not found:
        notice(_("There are no gate values here: the model has no gate, or these samples have no history."))
        return None
    bins = []
    for at in range(_BINS):
        shifts, stays, unknown = (found.get((at, shifted), Tally()) for shifted in (True, False, None))
        bins.append((bin_span(at, _BINS), shifts.samples, stays.samples, shifts + stays + unknown))
    # Where each intent is its own topic, the two kinds of shift are the same.
    field, titles = (
        ("topic_shift", topic_shift_titles()) if board.context.colours.has_topics else ("shift", shift_titles())
    )
    board.draw("gate", listed, bins=bins, field=field, titles=titles, inferred=board.run.about.get("shifts_inferred"))
    return listed


def transitions(board: Board) -> Filter | None:
    found, listed = tallies.transitions(board.dataset, board.run, board.scope), board.listed(outcome="wrong")
    if not found:
        notice(_("No previous turn has a known intent here. Where they have no labels, the analysis infers them."))
        return None
    costliest = sorted(found, key=lambda pair: (-found[pair].wrong, -found[pair].samples))
    every = list(dict.fromkeys(name for pair in costliest for name in pair))
    board.draw(
        "transitions",
        listed,
        found=found,
        moves=_by_move(board, found),
        names=sorted(every[:_MATRIX], key=lambda name: (board.context.colours.topic(name), name)),
        of=len(every),
        top=[pair for pair in costliest[:_PAIRS] if found[pair].wrong],
        inferred=board.run.about.get("shifts_inferred"),
    )
    return listed


def _by_move(board: Board, found: dict[tuple[str, str], Tally]) -> list[tuple[str, Filter, Tally]]:
    """Sums the transitions that keep the intent, that change it within its topic, and that change the topic."""
    styles, sums = board.context.colours, [Tally()] * 3
    if not styles.has_topics:
        return []
    for (before, label), tally in found.items():
        sums[(before != label) + (styles.topic(before) != styles.topic(label))] += tally
    titles = _("Follow-up, same intent"), _("Follow-up, another intent"), _("Topic shift")
    moves = Filter(shift="no"), Filter(shift="yes", topic_shift="no"), Filter(topic_shift="yes")
    return list(zip(titles, moves, sums, strict=True))
