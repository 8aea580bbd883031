"""Draws the dialogue view on a page, with its switch, and for a stored sample its evidence and its label."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from uuid import NAMESPACE_OID, uuid5

import streamlit as st
from markupsafe import Markup

from db.data.datasets import MAX_NAME
from db.data.dialogues import dialogue_named
from db.labelling.browsers import name_of
from db.models.about import About
from db.models.runs import Run
from db.queries import samples
from db.queries.evidence import evidence_for
from db.queries.samples import Sample
from drawing.dialogue import Fact, Speech, dialogue_html
from drawing.language import _, pgettext
from drawing.templating import render
from drawing.terms import cause_titles, split_titles
from gisnn.data.metadata import shown_metadata
from gisnn.dialogue import Turn
from gisnn.errors import InputError
from gisnn.messages import shortened
from pages.views import address
from pages.views.bulk.alike import alike_link
from pages.views.explore.speech import listening, speech_of
from pages.views.markup import notice, once_button, picker
from pages.views.metadata import linked
from pages.views.models.cases import sample_button
from pages.views.session import Context, link
from workflows.data.intents import all_intents
from workflows.labelling import annotation
from workflows.models.what_if import WhatIf, what_ifs
from workflows.outside.calling import why_not_callable

_REFUSAL = "label-refusal"


def sample_turns(context: Context, sample: Sample) -> list[Turn]:
    """Gives the sample's turn, after those of its history."""
    return dialogue_named(context.dataset, sample.dialogue).dialogue.turns[: sample.turn + 1]


def view_of(
    context: Context,
    turns: Sequence[Turn],
    *,
    attribution: bool = False,
    verdict: Markup | None = None,
    training: bool = False,
    stored: Sample | None = None,
    speech: Speech | None = None,
    metadata: Sequence[Fact] = (),
) -> Markup:
    """Draws the dialogue view, by attribution if the model has no attention. The rest is as for `dialogue_html`.

    Where the model cannot be asked, it shows the answer in `stored`, and says why there is no more.
    """
    run, explanation, trouble = context.run, None, None
    try:
        if context.model and turns[-1].text.strip():
            explanation = context.model.explain(turns, attribution=attribution)
            if not attribution and explanation.turns[-1].attention is None:
                explanation = context.model.explain(turns)
    except InputError as error:  # The model is out of reach, and what is stored can still be shown.
        trouble = render("notice", message=error, tone="warning")
    if run and not run.capabilities.callable:
        trouble = render("notice", message=why_not_callable(run), tone="quiet")
    elif run and run.about.outside and explanation and stored and stored.answer not in (None, explanation.intent):
        said = _("The model's answer has changed. The scores count the stored one, {intent}.", intent=stored.answer)
        trouble = render("notice", message=said, tone="warning")
    if run and stored and not (explanation or verdict):
        verdict = render("samples/stored_answer", sample=stored, colours=context.colours)
    about = run.about if run else About()
    return dialogue_html(
        turns,
        explanation,
        colours=context.colours,
        gate_spread=about.gate_spread,
        shifts_inferred=bool(about.shifts_inferred),
        verdict=verdict,
        training=training,
        confidence=not run or run.capabilities.confidence,
        speech=speech,
        metadata=metadata,
    ) + (trouble or Markup())


def shading_switch(run: Run | None) -> bool:
    """Draws the choice of shading, if the run has attention to choose, and says whether it is attribution."""
    if not run or run.about.outside:
        return bool(run)
    titles = {"attention": _("Attention"), "attribution": _("Attribution")}
    return address.switch("shading", _("Shading"), titles) == "attribution"


def opened_sample(context: Context, listed: Sequence[Sample]) -> Sample | None:
    """Gives the sample in the address, or else the first listed."""
    if name := st.query_params.get("dialogue"):
        try:
            turn_ids = dialogue_named(context.dataset, name).turn_ids
        except InputError as error:
            notice(error, "warning")
        else:
            turn = min(address.number("turn", len(turn_ids)), len(turn_ids) - 1)
            if sample := samples.sample_at(context.dataset, context.run, turn_ids[turn]):
                return sample
    return next(iter(listed), None)


def open_sample(picked: str) -> None:
    """Puts the sample `picked`, which is "TURN:DIALOGUE", in the address."""
    turn, _colon, dialogue = picked.partition(":")
    st.query_params.update(dialogue=dialogue, turn=turn)


def sample_panel(context: Context, sample: Sample) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        attribution = shading_switch(context.run)
        st.space("stretch")
        if context.may("annotator"):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content", wrap=False):
                _correction(context, sample)
                _new_intent(context, sample)
        alike_link(sample)
        if not context.run or context.run.capabilities.callable:
            link("demo", _("Show in the demo"), icon=None, story=f"{sample.turn}:{sample.dialogue}")
    stored = dialogue_named(context.dataset, sample.dialogue)
    turns = stored.dialogue.turns[: sample.turn + 1]
    found = context.run and evidence_for(context.dataset, context.run, sample)
    facts = {"sample": sample, "evidence": found, "colours": context.colours}
    reasons = render("samples/reasons", titles=cause_titles(), **facts) if context.run else Markup()
    verdict = render("samples/out_of_fold", **facts) if sample.learned and sample.label else None
    if refusal := st.session_state.pop(_REFUSAL, None):
        reasons = render("notice", message=refusal, tone="error") + reasons
    training, speech = sample.split == "train", speech_of(context, sample, turns, stored.turn_ids)
    metadata = linked(context.dataset, shown_metadata(stored.dialogue.meta, turns[-1].meta), address.number("run"))
    view = reasons + view_of(
        context,
        turns,
        attribution=attribution,
        verdict=verdict,
        training=training,
        stored=sample,
        speech=speech,
        metadata=metadata,
    )
    with st.container():  # It is always there, so that what follows keeps its place.
        if speech:
            listening(context, sample, view, speech, partial(_change, sample))
        else:
            st.html(view)
    with st.container():  # It is always there, so that what follows keeps its place.
        with st.container(horizontal=True, vertical_alignment="center"):
            place = {"split": split_titles()[sample.split], "name": sample.dialogue, "turn": sample.turn}
            notice(_("{split} · dialogue {name} · turn {turn}", **place), "quiet")
            sample_button(context, sample)
        label_history(context, sample)
    if context.run and sample.text.strip():
        tried = _what_ifs(context, turns, sample)
        picker(render("samples/evidence", what_ifs=tried, splits=split_titles(), **facts), open_sample, key="evidence")


def _what_ifs(context: Context, turns: Sequence[Turn], sample: Sample) -> list[WhatIf]:
    with suppress(InputError):  # `view_of` has said why the model cannot be asked.
        if context.model:
            return what_ifs(context.model, turns, sample.mended)
    return []


def label_event(context: Context, sample: Sample, intent: str) -> str:
    """Names a person's choice on one view of a sample, so that making it twice stores it once."""
    return uuid5(NAMESPACE_OID, repr((context.annotator, sample.turn_id, sample.last_entry, intent))).hex


def give_label(context: Context, sample: Sample, intent: str, *, new_intent: bool = False) -> None:
    """Labels the sample as it was on screen."""
    _change(
        sample,
        lambda: annotation.record(
            context.dataset,
            sample.turn_id,
            intent,
            annotator=context.annotator,
            event=label_event(context, sample, intent),
            suggested=sample.predicted,
            new_intent=new_intent,
            seen=sample.last_entry,
        ),
    )


def _change(sample: Sample, change: Callable[[], object]) -> None:
    """Makes a change to the sample, and keeps it open though it may leave the list.

    A refusal, as when a colleague has decided otherwise, is shown in the panel: the page's top may be out of sight.
    """
    try:
        change()
    except InputError as error:
        st.session_state[_REFUSAL] = error
    open_sample(f"{sample.turn}:{sample.dialogue}")


def _correction(context: Context, sample: Sample) -> None:
    # The key names the turn and the label on screen, so a late change can reach no other.
    key = f"label-{sample.turn_id}-{sample.label}"

    def save() -> None:
        if intent := st.session_state.get(key):
            give_label(context, sample, intent)

    offered = [one.name for one in all_intents(context.dataset) if not one.archived or one.name == sample.label]
    st.session_state[key] = sample.label
    st.selectbox(
        _("Correct the label"),
        sorted(offered),
        index=None if sample.label is None else 0,
        format_func=context.colours.full_title,
        key=key,
        on_change=save,
        placeholder=_("Give a label"),
        label_visibility="collapsed",
        icon=":material/edit:",
        width=230,
    )


def _new_intent(context: Context, sample: Sample) -> None:
    """Offers the one way to make an intent here, so that a typo in the list of intents cannot make one."""
    key = f"new-intent-{sample.turn_id}-{sample.last_entry}"

    def save() -> None:
        give_label(context, sample, st.session_state[f"{key}-name"], new_intent=True)

    with st.popover(pgettext("intent", "New"), type="tertiary", key=key), st.form(f"{key}-form", border=False):
        st.text_input(_("Name of the new intent"), key=f"{key}-name", max_chars=MAX_NAME)
        st.form_submit_button(_("Add it, and give it to this turn"), on_click=save)


def label_history(context: Context, sample: Sample, *, named: bool = False) -> None:
    """Shows the labels so far, if any was not imported, with an Undo of the annotator's last. `named` adds the text."""
    entries = [entry for entry in annotation.log(context.dataset, sample.turn_id) if entry.stands and entry.intent]
    if all(entry.source == "import" for entry in entries):
        return

    def undo(label_id: int) -> None:
        annotation.undo(context.dataset, label_id, annotator=context.annotator)
        open_sample(f"{sample.turn}:{sample.dialogue}")

    nameless = {"fix": _("a fix"), "import": _("imported")}
    steps = " → ".join(
        f"{context.colours.title(entry.intent or '')} ({entry.annotator or nameless.get(entry.source)})"
        for entry in entries
    )
    me = name_of(context.dataset.store, context.annotator)
    own = [entry.id for entry in entries if (entry.source, entry.annotator) == ("person", me)]
    said = _("Saved. Labels so far: {steps}", steps=steps) if own else _("Labels so far: {steps}", steps=steps)
    with st.container(horizontal=True, vertical_alignment="center"):
        notice(f"{shortened(sample.text)} · {said}" if named else said, "success" if own else "quiet")
        if own and context.may("annotator"):
            once_button(_("Undo"), partial(undo, own[-1]), icon=":material/undo:", key=f"undo-{own[-1]}-{named}")
