"""Draws the rejection threshold that validation recommends, and the buttons that save it with a run."""

from functools import partial

import streamlit as st

from db.models.runs import Run
from drawing.language import _
from pages.views.markup import notice, once_button
from pages.views.session import Context
from workflows.serving.threshold import advice, save_threshold


def threshold_control(context: Context, run: Run) -> None:
    """Draws the recommendation and the run's saved threshold. No filter on the page bears on either."""
    if not run.capabilities.confidence:
        return
    (threshold, said), saved = advice(context.dataset, run), run.about.threshold
    save = partial(save_threshold, context.dataset, run)
    with st.container(horizontal=True, vertical_alignment="center"):
        notice(said, "info" if threshold else "quiet")
        if threshold and threshold != saved and context.may("admin"):
            title = _("Save {threshold:g} with run {run}", threshold=threshold, run=run.id)
            once_button(title, partial(save, threshold), key=f"threshold-{run.id}-{threshold}", icon=":material/save:")
    if saved:
        with st.container(horizontal=True, vertical_alignment="center"):
            state = _(
                "Run {run} has the threshold {threshold:g}. Its answers say whether they are under it.",
                run=run.id,
                threshold=saved,
            )
            notice(state, "success")
            if context.may("admin"):
                once_button(_("Remove the threshold"), partial(save, None), key=f"no-threshold-{run.id}-{saved}")
