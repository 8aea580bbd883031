"""The queue of labels that may be wrong."""

from functools import partial

import streamlit as st

from db import samples
from db.evidence import evidence_for, is_standing
from db.filtering import Filter
from db.freshness import relabelled
from db.samples import Sample
from drawing.language import _
from pages.views import address, listing
from pages.views.dialogue import give_label, label_history, open_sample, shortened
from pages.views.errors.board import Board, awaiting_analysis
from pages.views.markup import notice, once_button
from pages.views.session import Context

_SUSPECTS, _CONTRADICTIONS = Filter(kinds=("suspect_label",)), Filter(twins="unreviewed")


def queues(board: Board) -> Filter | None:
    if not board.analysed:
        awaiting_analysis()
        return None
    lists, listed = (_SUSPECTS, _CONTRADICTIONS), board.listed(**_SUSPECTS.narrowing)
    sizes = [samples.count(board.dataset, board.run, board.within(**one.narrowing)) for one in lists]
    board.draw("review", listed, lists=lists, sizes=sizes, relabelled=relabelled(board.dataset, board.run))
    if "dialogue" not in st.query_params and not samples.count(board.dataset, board.run, listed):
        _last_decision(board.context)  # which is otherwise beside the open sample
    return listed


def verdicts(context: Context, sample: Sample, *, listed: Filter, order: str) -> None:
    """Shows the choice about the open sample, and under it the last decision, so that the buttons keep their place."""
    with st.container():  # always there, so that what follows keeps its place
        _choice(context, sample, listed, order)
        _last_decision(context)


def _choice(context: Context, sample: Sample, listed: Filter, order: str) -> None:
    """Offers to change or keep a doubted label. Either way the sample leaves the queue, and the next one opens."""
    if not (context.may("annotator") and context.run and sample.label):
        return
    found, title = evidence_for(context.dataset, context.run, sample), context.colours.title
    disputed = sample.suggested not in (None, sample.label)
    rival = next((twin.label for twin in found.twins if twin.label not in (None, sample.label)), None)
    if found.reviewed or not (other := sample.suggested if disputed else rival):
        return

    def decide(intent: str) -> None:
        before = samples.listed_ids(context.dataset, context.run, listed, order)
        if event := give_label(context, sample, intent):
            _decided(context).append((sample.turn_id, event))
            _open_next(context, sample, before, samples.listed_ids(context.dataset, context.run, listed, order))

    names, key = {"label": title(sample.label), "other": title(other)}, f"{sample.turn_id}-{sample.last_entry}"
    with st.container(horizontal=True, vertical_alignment="center"):
        if disputed:
            finding = _("Labelled “{label}”. The evidence says “{other}”.", **names)
        else:
            finding = _("Labelled “{label}”, as the evidence says. The same words are “{other}” elsewhere.", **names)
        notice(f"{shortened(sample.text)} · {finding}")
        change, keep = ("primary", "secondary") if disputed else ("secondary", "primary")
        once_button(_("Change it"), partial(decide, other), type=change, key=f"change-{key}")
        once_button(_("Keep it"), partial(decide, sample.label), type=keep, key=f"keep-{key}")


def _open_next(context: Context, decided: Sample, before: list[int], after: list[int]) -> None:
    """Opens the first sample that followed the decided one and still waits. After the last, the list starts again."""
    places = {turn_id: place for place, turn_id in enumerate(after)}
    followers = before[before.index(decided.turn_id) + 1 :] if decided.turn_id in before else []
    turn_id = next((one for one in (*followers, *after) if one in places), 0)
    address.put("page", places.get(turn_id, 0) // listing.PAGE + 1, 1)
    if following := samples.sample_at(context.dataset, context.run, turn_id):
        open_sample(f"{following.turn}:{following.dialogue}")
    else:
        for name in ("dialogue", "turn"):
            address.put(name, None)


def _decided(context: Context) -> list[tuple[int, str]]:
    """Gives this browser's decisions in the dataset, the oldest first, each as a turn id and its label's event."""
    return st.session_state.setdefault(f"reviewed-{context.dataset.id}", [])


def _last_decision(context: Context) -> None:
    """Shows the latest decision that still stands, so that Undo can step back through them all."""
    decided = _decided(context)
    while decided and not is_standing(context.dataset, decided[-1][1]):
        decided.pop()
    last = samples.sample_at(context.dataset, context.run, decided[-1][0]) if decided else None
    if last and (last.dialogue, last.turn) != (st.query_params.get("dialogue"), address.number("turn")):
        label_history(context, last, named=True)
