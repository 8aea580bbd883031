"""The sections in which a dialogue is altered: the same words after two histories, and what if."""

from dataclasses import replace
from itertools import chain

import streamlit as st

from drawing.language import _
from gisnn.dialogue import Turn
from pages.views import address
from pages.views.demo.showing import MAX_TYPED, Demo, answered, identity, line_of, pin_button
from pages.views.markup import component, notice
from workflows import probing
from workflows.stories import Story, unlabelled
from workflows.typed import turns_of

_INTENTS_SHOWN, _TURNS_EDITED = 4, 6


@st.fragment
def same_words(demo: Demo) -> None:
    pairs = {story.key: story for story in [*demo.offered, demo.opened()] if story and len(story.dialogues) == 2}
    # An example is there to show the effect, so one that the run gets right comes first. The others follow it.
    clear = (one for one in pairs.values() if all(demo.stage.steps(turns, 1)[0].right for turns in one.dialogues))
    story = pairs.get(st.query_params.get("story", "")) or next(chain(clear, pairs.values()), None)
    if story is None:  # then whatever is on show, beside its last turn with no history
        turns = unlabelled(answered(demo.shown("settled"))) or [Turn("")]
        story = Story("", [turns, turns[-1:]])
    key, last, scene = identity(story.dialogues), story.dialogues[0][-1], st.container()
    lines = ["\n".join(map(line_of, turns[:-1])) for turns in story.dialogues]
    left, middle, right = st.columns([3, 2, 3])
    meaning = _("The earlier turns, one a line. Begin the system's with “system:”.")
    histories = [
        column.text_area(title, text, 90, 20 * MAX_TYPED, key=f"demo-history-{key}-{at}", help=meaning)
        for at, (column, title, text) in enumerate(
            zip((left, right), (_("One history"), _("Another history")), lines, strict=True)
        )
    ]
    words = middle.text_input(_("The same words"), line_of(last), key=f"demo-words-{key}").strip()[:MAX_TYPED]
    if not words:
        with scene:
            notice(_("Type some words, and two histories for them to follow."))
        return
    dialogues = [
        turns if (typed, words) == (text, line_of(last)) else [*turns_of(typed.splitlines()), Turn(words)]
        for turns, text, typed in zip(story.dialogues, lines, histories, strict=True)
    ]
    scene.html(demo.stage.scene(dialogues))
    with middle.container(horizontal=True):
        pin_button(demo, story if dialogues == story.dialogues else Story("", dialogues))
        if len(pairs) > 1:
            following = [*pairs, *pairs][list(pairs).index(story.key) + 1]
            st.button(_("Next example"), on_click=address.put, args=("story", following))


@st.fragment
def what_if_section(demo: Demo) -> None:
    story = demo.shown("settled", "paper-table-4-1")
    if not story or not (original := answered(story)):
        notice(_("Type a dialogue under Conversation first."))
        return
    stage, headline = demo.stage, st.container()
    left, right = st.columns(2, gap="medium")
    with left.container(gap="xsmall"):
        turns = _edited(original)
    if not turns[-1].text:
        with right:
            notice(_("Type the current turn."))
        return
    own = stage.steps(turns, 1)[0]
    headline.html(stage.draw("what_if", step=own, original=None if turns == original else stage.steps(original, 1)[0]))
    sweep = probing.gate_sweep(stage, turns) if own.gate is not None else []
    highest = {name: max(step.probabilities[name] for step in [own, *sweep]) for name in own.probabilities}
    names = sorted(highest, key=highest.__getitem__, reverse=True)[:_INTENTS_SHOWN]
    with right:
        component("dial")(data=str(stage.draw("gate_dial", own=own, sweep=sweep, names=names)), key="demo-dial")
    key = f"demo-slips-{identity([turns])}"
    with left.container(horizontal=True):
        label = _("Another slip") if key in st.session_state else _("Add a sound-alike slip")
        st.button(
            label,
            icon=":material/hearing:",
            key="demo-slip",
            on_click=lambda: st.session_state.update({key: st.session_state.get(key, -1) + 1}),
        )
        pin_button(demo, replace(story, dialogues=[turns]) if turns == original else Story("", [turns]))
    if key in st.session_state:
        if slips := probing.slips_of(stage, turns, demo.remembered(probing.ear_of)):
            st.html(stage.draw("slip", slips=slips, at=st.session_state[key] % len(slips), has_history=len(turns) > 1))
        else:
            notice(_("No character of the current turn has a sound-alike in this dataset."))


def _edited(turns: list[Turn]) -> list[Turn]:
    key, first = identity([turns]), max(len(turns) - 1 - _TURNS_EDITED, 0)
    kept = turns[:first]
    if len(turns) > 1:
        notice(_("The history. Edit a turn, or switch it off."), "quiet")
    if first and not st.toggle(_("Earlier turns: {count}", count=first), True, key=f"demo-on-{key}"):
        kept = []
    for at, turn in list(enumerate(turns))[first:-1]:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            label = _("Use turn {turn}", turn=at)
            on = st.toggle(label, True, key=f"demo-on-{key}-{at}", label_visibility="collapsed")
            line = st.text_input(
                _("Turn {turn}", turn=at),
                line_of(turn),
                key=f"demo-text-{key}-{at}",
                disabled=not on,
                label_visibility="collapsed",
            )
        if on:
            kept += [turn] if line == line_of(turn) else turns_of([line[:MAX_TYPED]])
    line = st.text_input(_("Current turn"), line_of(turns[-1]), key=f"demo-text-{key}")
    kept.append(turns[-1] if line == line_of(turns[-1]) else Turn(line.strip()[:MAX_TYPED]))
    return turns if kept == turns else unlabelled(kept)
