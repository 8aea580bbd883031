"""Draws the tools that change the dialogue on screen, give its words another history, and ask other models.

None of them alters that dialogue. What is entered in one is kept for it until the page is reloaded.
"""

from typing import Any

import streamlit as st

from drawing.language import _
from gisnn.dialogue import Turn
from gisnn.recipes import RECIPES, TABLE_4
from pages.views.demo.showing import MAX_TYPED, Demo, identity, line_of
from pages.views.jobs import last_failure
from pages.views.markup import component, notice
from workflows import jobs
from workflows.data.typed import typed_turns
from workflows.demo import experiments
from workflows.demo.demo_run import DemoRun
from workflows.demo.stories import Story
from workflows.diagnosis.table_4 import table_4_runs
from workflows.jobs import open_jobs
from workflows.models.what_if import Change, changed, history_read, relabelled

_INTENTS_SHOWN = 3
_KEPT: dict[str, Any] = {"persist_state": "session"}


def as_shown(story: Story, dialogues: list[list[Turn]]) -> Story:
    """Gives the story itself if these are its dialogues, and otherwise one without its address and title."""
    return story if dialogues == story.dialogues else Story("", dialogues)


def what_if(demo: Demo, story: Story) -> Story:
    demo_run, original, result = demo.demo_run, story.dialogues[0], st.container()
    resets = f"demo-resets-{demo_run.dataset.id}"
    buttons, misheard = st.container(horizontal=True, vertical_alignment="center"), st.container()
    with st.container(gap="xsmall", width=640):
        change = _entered_change(demo_run, original, st.session_state.get(resets, 0))
    turns = changed(demo_run.model, original, change)
    before, own = demo_run.answers(original, [Change(), change])
    held = experiments.gate_sweep(demo_run, turns) if own.gate is not None else []
    highest = {name: max(step.probabilities[name] for step in [own, *held]) for name in own.probabilities}
    drawn = demo_run.draw(
        "demo/what_if",
        timeline=demo_run.timeline(turns, held=held),
        own=own,
        held=held,
        original=before,
        altered=turns != original,
        names=sorted(highest, key=highest.__getitem__, reverse=True)[:_INTENTS_SHOWN],
    )
    with result:
        component("dial")(data={"html": str(drawn), "key": f"gisnn-gate-{identity(turns)}"}, key="demo-dial")
    presses_key = f"demo-misheard-{identity(turns)}"
    presses = st.session_state.get(presses_key, 0)
    with buttons:
        label = _("Another recognition error") if presses else _("Add a recognition error")
        st.button(label, "demo-mishear", icon=":material/hearing:", on_click=_count, args=(presses_key,))
        if turns != original:
            st.button(_("Undo the changes"), icon=":material/restart_alt:", on_click=_count, args=(resets,))
        if history_read(demo_run.model, original):
            notice(_("Below, edit a turn or switch it off."), "quiet")
    with misheard:
        used = demo.remembered(experiments.ear_of) if presses else None
        if used and (errors := experiments.recognition_errors_of(demo_run, turns, used)):
            at = (presses - 1) % len(errors)
            st.html(demo_run.draw("demo/recognition_error", errors=errors, at=at, has_history=len(turns) > 1))
        elif presses:
            notice(_("No character of the current turn has a sound-alike in this dataset."))
    return as_shown(story, [turns])


def same_words(demo: Demo, story: Story) -> Story:
    demo_run, own, result = demo.demo_run, story.dialogues[0], st.container()
    offered = [turns for one in demo.offered for turns in one.dialogues]
    others = experiments.other_histories(demo_run, own, offered)
    others = [*story.dialogues[1:], *(turns for turns in others if turns not in story.dialogues)] or [own]
    tries = f"demo-tries-{identity(*story.dialogues)}"
    other = others[st.session_state.get(tries, 0) % len(others)]
    left, middle, right = st.columns([3, 2, 3])
    line = middle.text_input(_("The same words"), line_of(own[-1]), key=f"demo-words-{identity(own)}", **_KEPT)
    last = _reworded(own[-1], line, current=True) or own[-1]
    meaning = _("The earlier turns, one a line. Begin the system's with “system:”.")
    dialogues = []
    sides = [(left, _("One history"), own), (right, _("Another history"), other)]
    for side, (column, title, turns) in enumerate(sides):
        lines, key = "\n".join(map(line_of, turns[:-1])), f"demo-history-{side}-{identity(turns)}"
        height = min(44 + 22 * max(len(turns) - 1, 2), 200)
        typed = column.text_area(title, lines, height, key=key, help=meaning, **_KEPT)
        history = turns[:-1] if typed == lines else typed_turns(typed[:MAX_TYPED].splitlines())
        dialogues.append(relabelled(turns, [*history, last]))
    if len(others) > 1:
        middle.button(_("Try another history"), icon=":material/swap_horiz:", on_click=_count, args=(tries,))
    result.html(demo_run.scene(dialogues))
    return as_shown(story, dialogues)


def four_models(demo: Demo, story: Story) -> Story:
    dataset, turns = demo.demo_run.dataset, story.dialogues[0]
    runs = table_4_runs(dataset, demo.demo_run.run)
    answers = {name: DemoRun(dataset, runs[name]).steps(turns, 1)[0] if name in runs else None for name in TABLE_4}
    titles = {name: RECIPES[name].title for name in TABLE_4}
    st.html(demo.demo_run.draw("demo/four_models", turns=turns, answers=answers, titles=titles))
    if len(runs) < len(TABLE_4):
        last_failure(dataset)
        if any(job.task == "table_4" for job in open_jobs(dataset)):
            notice(_("The models are training. Each appears here when it is ready."))
        elif demo.context.may("admin") and st.button(_("Train the missing models"), type="primary"):
            jobs.start(dataset, "table_4", run=demo.demo_run.run.id)
            st.rerun()
    return as_shown(story, [turns])


def _entered_change(demo_run: DemoRun, turns: list[Turn], resets: int) -> Change:
    """Shows a box for each turn that the model reads. Its key names the turns so far, so typing more keeps it."""
    history, left_out, reworded = history_read(demo_run.model, turns), [], {}
    for at in [*history, len(turns) - 1]:
        key, current = f"{resets}-{identity(turns[: at + 1])}", at not in history
        options: dict[str, Any] = _KEPT | {"label_visibility": "collapsed"}
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            on = current or st.toggle(_("Use turn {turn}", turn=at), True, f"demo-on-{key}", **options)
            label = _("Current turn") if current else _("Turn {turn}", turn=at)
            line = st.text_input(label, line_of(turns[at]), key=f"demo-text-{key}", disabled=not on, **options)
        if on and (turn := _reworded(turns[at], line, current=current)):
            reworded[at] = turn
        elif not current:
            left_out.append(at)
    return Change(left_out, reworded)


def _reworded(turn: Turn, line: str, *, current: bool) -> Turn | None:
    """Gives the turn as its box now has it, or None if the box is empty. The current turn is always the user's."""
    if line == line_of(turn):
        return turn
    typed = next(iter(typed_turns([line[:MAX_TYPED]])), None)
    return Turn(typed.text) if typed and current else typed


def _count(key: str) -> None:
    st.session_state[key] = st.session_state.get(key, 0) + 1
