"""Asks for the intent of the ticked samples, shows what it will change, and offers the undo afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any
from uuid import uuid4

import streamlit as st

from db.queries.filtering import Filter
from drawing.language import _, ngettext
from drawing.templating import render
from gisnn.errors import InputError
from pages.views.bulk.ticking import Ticks, clear
from pages.views.explore import filters
from pages.views.markup import notice, once_button
from pages.views.session import Context, browser_zone, link
from workflows.data.intents import all_intents
from workflows.labelling import bulk
from workflows.labelling.bulk import BulkAction, Preview, Undone

_ASKED, _UNDONE = "bulk-asked", "bulk-undone"
_IN_VIEW = timedelta(minutes=15)  # for which an action stays above the list
_LISTED = 10
_IN_ADDRESS = 500  # ids, which some proxies would refuse more of


@dataclass
class _Asked:
    name: str  # of the list
    ticks: Ticks
    turn_ids: list[int]
    unlisted: int  # ticked samples that had left the list
    event: str = field(default_factory=lambda: uuid4().hex)
    refusal: InputError | None = None


def ask(name: str, ticks: Ticks, listed: Sequence[int]) -> None:
    """Has `intent_dialog` ask about the samples that are ticked in the list as it is now."""
    turn_ids = ticks.among(listed)
    st.session_state[_ASKED] = _Asked(name, ticks, turn_ids, 0 if ticks.everything else len(ticks.ids) - len(turn_ids))


def intent_dialog(context: Context, name: str) -> None:
    """Shows the dialog that was asked for on the list of that name, until it is answered or closed."""
    if (asked := st.session_state.get(_ASKED)) and asked.name == name:
        title = ngettext("Label {count:,} sample", "Label {count:,} samples", len(asked.turn_ids))
        st.dialog(title, on_dismiss=_close)(_form)(context, asked)
    else:
        _close()


def intent_choice(context: Context, *, key: str, **options: Any) -> str | None:
    """Draws the choice of an intent, in which a new name may be typed. The options are those of `st.selectbox`."""
    offered = sorted(one.name for one in all_intents(context.dataset) if not one.archived)
    shown: dict[str, Any] = {"placeholder": _("Choose an intent, or type a new one"), "label_visibility": "collapsed"}
    title = context.colours.full_title
    return st.selectbox(_("Intent"), offered, None, title, key, accept_new_options=True, **shown | options)


def _close() -> None:
    st.session_state.pop(_ASKED, None)


def _form(context: Context, asked: _Asked) -> None:
    if st.session_state.get(_ASKED) is not asked:
        st.rerun()
    if not asked.turn_ids:
        notice(_("The ticked samples are no longer in this list."))
        return
    if bulk.only_test_samples(context.dataset, asked.turn_ids):
        notice(_("These are all test samples. Scores rest on those, so they are never labelled in bulk."))
        _test_link(asked.turn_ids)
        return
    intent = intent_choice(context, key=f"bulk-intent-{asked.event}")
    if not intent:
        notice(_("You will see what changes before anything is saved."), "quiet")
        return
    try:
        seen = bulk.preview(context.dataset, asked.turn_ids, intent, annotator=context.annotator, new_intent=True)
    except InputError as error:
        notice(error, "error")
        return
    st.html(render("bulk/preview", preview=seen, colours=context.colours, unlisted=asked.unlisted))
    if asked.refusal:
        notice(asked.refusal, "error")
        asked.refusal = None
    with st.container(horizontal=True, vertical_alignment="center"):
        if seen.labelled:
            adding = _("Add the intent and label {count:,}", count=seen.labelled)
            label = adding if seen.is_new else _("Label {count:,}", count=seen.labelled)
            save = partial(_save, context, asked, seen)
            once_button(label, save, key=f"bulk-{asked.event}-{hash(seen.intent)}", type="primary")
        else:
            _test_link(seen.test_ids)


def _save(context: Context, asked: _Asked, seen: Preview) -> None:
    try:
        bulk.label_many(
            context.dataset,
            asked.turn_ids,
            seen.intent,
            annotator=context.annotator,
            event=asked.event,
            seen=seen.seen,
            new_intent=seen.is_new,
        )
    except InputError as error:
        asked.refusal = error
    else:
        clear(asked.ticks)
        _close()


def last_action(context: Context) -> None:
    """Says what the annotator has just labelled at once or undone. A reload keeps the first, and its Undo."""
    with st.container():  # It is always there, so that the list below keeps its place.
        if said := st.session_state.pop(_UNDONE, None):
            notice(said, "success")
        elif context.may("annotator"):
            for action in bulk.recent_actions(context.dataset, context.annotator, limit=1):
                if datetime.now(UTC) - action.time < _IN_VIEW:
                    _action_row(context, action, key="last")


def earlier_actions(context: Context) -> None:
    """Offers the undo of the annotator's latest bulk actions, whatever their age. It draws nothing without any."""
    if not context.may("annotator"):
        return
    if actions := bulk.recent_actions(context.dataset, context.annotator, limit=_LISTED):
        key = f"bulk-actions-{actions[0].id}-{actions[-1].id}-{len(actions)}"
        title = _("Labelled at once")
        shown = st.popover(title, icon=":material/history:", type="tertiary", key=key, on_change="rerun")
        with shown:
            for action in actions if shown.open else ():
                with st.container(width=520, gap=None):
                    _action_row(context, action, key="earlier")


def _action_row(context: Context, action: BulkAction, *, key: str) -> None:
    intent, left = context.colours.title(action.intent), action.left_out
    said = [
        ngettext(
            "Labelled {count:,} sample as “{intent}”.",
            "Labelled {count:,} samples as “{intent}”.",
            action.labelled,
            intent=intent,
        )
    ]
    if left.changed:
        said.append(_("Left as they were, since their labels had just changed: {count:,}.", count=left.changed))
    with st.container(horizontal=True, vertical_alignment="center"):
        if key == "last":
            notice(" ".join(said), "success")
        else:
            notice(f"{action.time.astimezone(browser_zone()):%Y-%m-%d %H:%M} · {' '.join(said)}", "quiet")
        _test_link(action.test_ids)
        once_button(_("Undo"), partial(_undo, context, action), icon=":material/undo:", key=f"bulk-{key}-{action.id}")


def _undo(context: Context, action: BulkAction) -> None:
    undone = bulk.undo_many(context.dataset, action.id, annotator=context.annotator)
    st.session_state[_UNDONE] = undone_sentence(undone, action.intent)


def undone_sentence(undone: Undone, intent: str) -> str:
    said = [ngettext("Took back {count:,} label.", "Took back {count:,} labels.", undone.labels)]
    if undone.kept:
        said.append(_("Samples that keep a label given since: {count:,}.", count=undone.kept))
    if undone.withdrew_intent:
        said.append(_("The intent “{intent}” has gone too.", intent=intent))
    if undone.archived_intent:
        said.append(_("The intent “{intent}” has been archived.", intent=intent))
    if undone.stopped_training:
        said.append(_("The training that they started has been cancelled."))
    if undone.learned_by:
        said.append(_("Run {run} has learned them. Train again to be rid of that.", run=undone.learned_by))
    return " ".join(said)


def _test_link(test_ids: Sequence[int]) -> None:
    """Links to a queue of the test samples that were left out."""
    if not test_ids:
        return
    text = ngettext("Label {count:,} test sample by itself", "Label {count:,} test samples one by one", len(test_ids))
    if len(test_ids) > _IN_ADDRESS:
        text = _("Label the first {count:,} test samples one by one", count=_IN_ADDRESS)
    link("label", text, queue="filter", **filters.query_of(Filter(ids=tuple(test_ids[:_IN_ADDRESS]))))
