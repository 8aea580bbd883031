"""Label: new samples, with the model's suggestion."""

from uuid import uuid4

import streamlit as st

from db import labels, samples
from db.samples import Filter, Sample
from drawing.language import _
from pages.views import session
from pages.views.dialogue import turns_of, view_of
from pages.views.markup import notice, reporting
from pages.views.session import Context


def label_form(context: Context, sample: Sample) -> None:
    key, event = f"new-label-{sample.turn_id}", uuid4().hex

    def save() -> None:
        with reporting():
            intent = st.session_state.get(key) or ""
            labels.record(
                context.dataset,
                sample.turn_id,
                intent,
                annotator=context.annotator,
                event=event,
                suggested=sample.predicted,
            )

    intents = sorted(context.intents)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        suggested = intents.index(sample.predicted) if sample.predicted else None
        st.selectbox(_("Intent"), intents, suggested, key=key, accept_new_options=True, width=300)
        st.button(_("Save"), type="primary", key=f"save-{sample.turn_id}", on_click=save)


def main() -> None:
    context, unlabelled = session.current(), Filter(outcome="unlabelled")
    st.title(_("Label"), anchor=False)
    found = samples.find(context.dataset, context.run, unlabelled, order="least_sure", limit=1)
    if not found:
        notice(_("Every sample has a label."), "success")
        return
    notice(_("Samples left: {count:,}", count=samples.count(context.dataset, context.run, unlabelled)), "quiet")
    st.html(view_of(context, turns_of(context, found[0])))
    label_form(context, found[0])


main()
