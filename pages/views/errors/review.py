"""Draws the queue of labels that may be wrong."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from db.queries import samples
from db.queries.evidence import evidence_for, is_standing
from db.queries.filtering import Filter
from db.queries.freshness import relabelled
from db.queries.samples import Sample
from drawing.language import _
from pages.views import address
from pages.views.errors.selection import Selection, awaiting_analysis
from pages.views.explore import listing
from pages.views.explore.panel import give_label, label_event, label_history, shortened
from pages.views.markup import notice, once_button
from pages.views.session import Context

_SUSPECTS, _CONTRADICTIONS = Filter(kinds=("suspect_label",)), Filter(twins="unreviewed")
_FOLLOWERS = 200


@dataclass(frozen=True)
class _Decision:
    sample: Sample
    event: str  # of its label
    order: str  # of the list that it was made in
    followers: list[int]  # the turn ids that came after it there


def queues(selection: Selection) -> Filter | None:
    if not selection.analysed:
        awaiting_analysis()
        return None
    lists, listed = (_SUSPECTS, _CONTRADICTIONS), selection.listed(**_SUSPECTS.narrowing)
    sizes = [_size(selection, selection.within(**one.narrowing)) for one in lists]
    shown = [bool(size) or selection.within(**one.narrowing) == listed for one, size in zip(lists, sizes, strict=True)]
    changed = relabelled(selection.dataset, selection.run)
    selection.draw("review", listed, lists=lists, sizes=sizes, shown=shown, relabelled=changed)
    _move_on(selection.context, listed)
    if "dialogue" not in st.query_params and not _size(selection, listed):
        _last_decision(selection.context)  # It is otherwise beside the open sample.
    return listed


def _size(selection: Selection, filter: Filter) -> int:
    """Counts a queue in the order in which it is listed, so that one reading serves both."""
    return samples.count(selection.dataset, selection.run, filter, order_for(filter))


def order_for(filter: Filter) -> str:
    return "text" if filter.twins else "doubt"


def with_verdicts(selection: Selection, filter: Filter, total: int, order: str) -> dict[str, str]:
    """Lists the samples, with the choice about the open one's label over it."""
    return listing.browse(selection.context, filter, total, order, above=partial(_verdicts, listed=filter, order=order))


def _verdicts(context: Context, sample: Sample, *, listed: Filter, order: str) -> None:
    """Shows the choice about the open sample, and under it the last decision, so that the buttons keep their place."""
    with st.container():  # It is always there, so that what follows keeps its place.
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

    decided = _decided(context)

    def decide(intent: str) -> None:
        # A second click stops this where it first touches the page, so that comes last.
        ids = samples.listed_ids(context.dataset, context.run, listed, order)
        followers = ids[ids.index(sample.turn_id) + 1 :][:_FOLLOWERS] if sample.turn_id in ids else []
        decided.append(_Decision(sample, label_event(context, sample, intent), order, followers))
        give_label(context, sample, intent)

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


def _move_on(context: Context, listed: Filter) -> None:
    """Opens the first sample that followed the last decided one and still waits. After the last, it starts again.

    This is done as the page is drawn, and noted in the address, because the second click of a double click brings the
    address back as it was before the first.
    """
    last = _latest(context)
    if not (last and _is_open(last.sample)) or st.query_params.get("after") == last.event[:6]:
        return
    waiting = samples.listed_ids(context.dataset, context.run, listed, last.order)
    places = {turn_id: place for place, turn_id in enumerate(waiting)}
    turn_id = next((one for one in (*last.followers, *waiting) if one in places), 0)
    following = samples.sample_at(context.dataset, context.run, turn_id)
    address.put("page", places.get(turn_id, 0) // listing.PAGE + 1, 1)
    address.put("dialogue", following and following.dialogue)
    address.put("turn", following and following.turn)
    address.put("after", last.event[:6])


def _decided(context: Context) -> list[_Decision]:
    """Gives this browser's decisions in the dataset, the oldest first."""
    return st.session_state.setdefault(f"reviewed-{context.dataset.id}", [])


def _latest(context: Context) -> _Decision | None:
    """Gives the last decision that was neither refused nor undone."""
    return next((one for one in reversed(_decided(context)) if is_standing(context.dataset, one.event)), None)


def _is_open(sample: Sample) -> bool:
    return (sample.dialogue, sample.turn) == (st.query_params.get("dialogue"), address.number("turn"))


def _last_decision(context: Context) -> None:
    """Shows the latest decision that still stands, so that Undo can step back through them all."""
    if (last := _latest(context)) and not _is_open(last.sample):
        label_history(context, last.sample, named=True)
