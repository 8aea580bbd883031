"""Adds a stored dialogue's clips and alternatives to the dialogue view, and mends by a click or a key."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from uuid import NAMESPACE_OID, uuid5

import streamlit as st
from markupsafe import Markup

from db.data.clips import clip_addresses
from db.queries.samples import Sample
from drawing.dialogue import Speech
from drawing.language import _
from drawing.templating import render
from gisnn.data.alternatives import alternatives_to
from gisnn.dialogue import Turn
from gisnn.errors import InputError
from gisnn.formats.audio.keys import clip_path
from gisnn.messages import shortened
from pages.views.markup import component, notice, once_button
from pages.views.session import Context
from workflows.labelling import alternatives
from workflows.labelling.alternatives import Action, Answers

Change = Callable[[Callable[[], object]], None]
"""A Change makes a change to the open sample, and sees to it that a refusal is shown."""

_KEY = "listening"


def speech_of(context: Context, sample: Sample, turns: Sequence[Turn], turn_ids: Sequence[int]) -> Speech | None:
    """Gives what there is to hear and to choose from in `turns`, which end with the sample, if there is anything."""
    named = {at: turn_ids[at] for at, turn in enumerate(turns) if clip_path(turn.meta)}
    offered = alternatives_to(turns[-1].text, turns[-1].meta)
    if not named and not offered:
        return None
    stored = clip_addresses(context.dataset.store, named.values()) if named else {}
    answers: Answers = {}
    with suppress(InputError):  # `view_of` says why the model cannot be asked.
        if offered and context.model:
            [answers] = alternatives.answers_for(context.model, [turns])
    clips = {at: stored.get(id) for at, id in named.items()}
    return Speech(clips, offered, answers, learned=sample.learned, mendable=context.may("annotator"))


def listening(context: Context, sample: Sample, view: Markup, speech: Speech, change: Change) -> None:
    """Shows a dialogue view that was drawn with `speech`, with its keys, and an Undo of the annotator's last mend."""
    mending = alternatives.mending_of(context.dataset, sample.turn_id, context.annotator)

    def apply(action: Action) -> None:
        change(partial(alternatives.change, context.dataset, context.run, action))

    def take() -> None:
        if taken := st.session_state[_KEY].get("taken"):
            # The browser says which view it chose on, so a late choice reaches no other turn and a second does nothing.
            turn_id, shown, mark = taken["view"]
            event = uuid5(NAMESPACE_OID, repr(("mend", context.annotator, turn_id, shown, mark))).hex
            apply(Action("mend", context.annotator, event, turn=turn_id, text=taken["text"], shown=shown))

    data = {"html": str(render("samples/player") + view), "view": [sample.turn_id, sample.text, mending.mark]}
    component("listening", "player", "speech_keys")(data=data, key=_KEY, on_taken_change=take)
    with st.container():  # It is always there, so that what follows keeps its place.
        if speech.mendable and speech.alternatives and mending.undoable:
            with st.container(horizontal=True, vertical_alignment="center"):
                notice(_("Saved. You mended the text from “{text}”.", text=shortened(mending.before)), "success")
                undo = partial(apply, Action("undo", context.annotator, turn=sample.turn_id, text=mending.undoable))
                once_button(_("Undo the mend"), undo, icon=":material/undo:", key=f"unmend-{mending.undoable}")
