"""The queue of labels that may be wrong."""

from uuid import uuid4

import streamlit as st

from db import samples, tallies
from db.filtering import Filter
from db.samples import Sample
from drawing.language import _
from pages.views import address
from pages.views.dialogue import give_label, label_history
from pages.views.errors.board import Board, awaiting_analysis
from pages.views.markup import notice
from pages.views.session import Context


def queues(board: Board) -> Filter | None:
    if not board.analysed:
        awaiting_analysis()
        return None
    lists = (Filter(kinds=("suspect_label",)), Filter(twins="contradicting"))
    listed = board.listed(kinds=("suspect_label",))
    board.draw("review", listed, lists=lists, sizes=tallies.of_slices(board.dataset, board.run, board.scope, lists))
    last = samples.sample_at(board.dataset, board.run, st.session_state.get("last-reviewed", 0))
    with st.container():
        if last and last.dialogue != st.query_params.get("dialogue") and "suspect_label" not in last.kinds:
            label_history(board.context, last, about=last.text)
    return listed


def verdicts(context: Context, sample: Sample) -> None:
    """Either answer is a label, so the sample leaves the queue, and the next one opens."""
    event = uuid4().hex

    def decide(intent: str) -> None:
        give_label(context, sample, intent, event)
        st.session_state["last-reviewed"] = sample.turn_id
        for name in ("dialogue", "turn"):
            address.put(name, None)

    if context.may("annotator") and sample.label and sample.suggested and sample.suggested != sample.label:
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(_("Labelled “{label}”. The evidence says “{other}”.", label=sample.label, other=sample.suggested))
            key = f"{sample.turn_id}-{sample.label}"
            st.button(_("Change it"), type="primary", key=f"change-{key}", on_click=decide, args=(sample.suggested,))
            st.button(_("Keep it"), key=f"keep-{key}", on_click=decide, args=(sample.label,))
