"""The dialogue view on a page, with its switch, and for a stored sample its evidence and its label."""

from collections.abc import Sequence
from uuid import uuid4

import streamlit as st
from markupsafe import Markup

from db import labels, samples
from db.dialogues import dialogue_named
from db.evidence import evidence_for
from db.samples import Sample
from drawing.dialogue import dialogue_html
from drawing.language import _
from drawing.templating import render
from drawing.terms import cause_titles, split_titles
from gisnn.dialogue import Turn
from gisnn.errors import InputError
from pages.views import address
from pages.views.markup import notice, picker, reported, reporting
from pages.views.session import Context, link
from workflows.what_if import what_ifs


def turns_of(context: Context, sample: Sample) -> list[Turn]:
    """The sample, after its history."""
    return dialogue_named(context.dataset, sample.dialogue).dialogue.turns[: sample.turn + 1]


def view_of(context: Context, turns: Sequence[Turn], *, attribution: bool = False) -> Markup:
    """A model without attention is shown by attribution."""
    model, explanation = context.model, None
    if model and turns[-1].text.strip():
        explanation = model.explain(turns, attribution=attribution)
        if not attribution and explanation.turns[-1].attention is None:
            explanation = model.explain(turns)
    about = context.run.about if context.run else {}
    return dialogue_html(
        turns,
        explanation,
        colours=context.colours,
        gate_spread=about.get("gate_spread", ()),
        shifts_inferred=about.get("shifts_inferred", False),
    )


def shading_switch() -> bool:
    """Whether attribution is chosen."""
    titles = {"attention": _("Attention"), "attribution": _("Attribution")}
    return address.switch("shading", _("Shading"), titles) == "attribution"


def opened_sample(context: Context, listed: Sequence[Sample]) -> Sample | None:
    """The one in the address, or else the first listed."""
    if name := st.query_params.get("dialogue"):
        try:
            turn_ids = dialogue_named(context.dataset, name).turn_ids
        except InputError as error:
            notice(str(error), "warning")
        else:
            turn = min(address.number("turn", len(turn_ids)), len(turn_ids) - 1)
            if sample := samples.sample_at(context.dataset, context.run, turn_ids[turn]):
                return sample
    return next(iter(listed), None)


def open_sample(picked: str) -> None:
    """`picked` is "TURN:DIALOGUE"."""
    turn, _colon, dialogue = picked.partition(":")
    st.query_params.update(dialogue=dialogue, turn=turn)


def sample_panel(context: Context, sample: Sample) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        attribution = shading_switch() if context.run else False
        place = _(
            "{split} · dialogue {name} · turn {turn}",
            split=split_titles()[sample.split],
            name=sample.dialogue,
            turn=sample.turn,
        )
        notice(place, "quiet")
        if context.may("annotator"):
            _correction(context, sample)
        link("demo", _("Show in the demo"), icon=None, story=f"{sample.turn}:{sample.dialogue}")
    turns, found = turns_of(context, sample), context.run and evidence_for(context.dataset, context.run, sample)
    facts = {"sample": sample, "evidence": found, "colours": context.colours}
    reasons = Markup()
    if context.run:
        trained = sample.split == "train" and bool(sample.label) and not context.run.about.get("imported")
        reasons = render("reasons", trained=trained, titles=cause_titles(), **facts)
    st.html(reasons + view_of(context, turns, attribution=attribution))
    with st.container():  # always there, so that what follows keeps its place
        label_history(context, sample)
    if context.model and sample.text.strip():
        tried = what_ifs(context.model, turns, sample.mended)
        picker(render("evidence", what_ifs=tried, splits=split_titles(), **facts), open_sample, key="evidence")


def give_label(context: Context, sample: Sample, intent: str, event: str) -> None:
    with reporting():
        labels.record(
            context.dataset,
            sample.turn_id,
            intent,
            annotator=context.annotator,
            event=event,
            suggested=sample.predicted,
        )


def _correction(context: Context, sample: Sample) -> None:
    # The key names the turn and the label on screen, so a late change can reach no other.
    key, event = f"label-{sample.turn_id}-{sample.label}", uuid4().hex

    def save() -> None:
        open_sample(f"{sample.turn}:{sample.dialogue}")  # it stays open though it may leave the list
        if intent := st.session_state.get(key):
            give_label(context, sample, intent, event)

    st.session_state[key] = sample.label
    st.selectbox(
        _("Correct the label"),
        sorted(context.intents),
        index=None if sample.label is None else 0,
        key=key,
        on_change=save,
        accept_new_options=True,
        placeholder=_("Give a label"),
        label_visibility="collapsed",
        icon=":material/edit:",
        width=230,
    )


def label_history(context: Context, sample: Sample, *, about: str = "") -> None:
    entries = [entry for entry in labels.log(context.dataset, sample.turn_id) if entry.stands]
    if not any(entry.source == "person" for entry in entries):
        return
    steps = " → ".join(f"{entry.intent} ({entry.annotator or _('imported')})" for entry in entries)
    with st.container(horizontal=True, vertical_alignment="center"):
        notice(" · ".join(filter(None, [about, _("Saved. Labels so far: {steps}", steps=steps)])), "success")
        own = [entry.id for entry in entries if (entry.source, entry.annotator) == ("person", context.annotator)]
        if own and context.may("annotator"):
            st.button(
                _("Undo"),
                icon=":material/undo:",
                key=f"undo-{own[-1]}-{bool(about)}",
                on_click=reported(labels.undo, context.dataset, own[-1], annotator=context.annotator),
            )
