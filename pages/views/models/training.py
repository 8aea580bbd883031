"""Draws the controls that start a training, and its progress."""

import streamlit as st

from db.models import runs
from drawing.language import _, translated
from gisnn.recipes import RECIPES, recipe_named
from pages.views.jobs import last_failure, progress
from pages.views.markup import (
    choice_key,
    notice,
    reported,
)
from pages.views.models import encoders
from pages.views.session import Context
from workflows import jobs
from workflows.data.name_lists import lists_changed_since


def training_card(context: Context) -> None:
    def train(choice: encoders.Chosen | None) -> None:
        # The settings are read now, since one may have been typed just before the click.
        settings = {name: st.session_state[name] for name in ("model", "seed", "epochs", "from_scratch")}
        recipe_named(settings["model"])  # A click that crossed a change of language brings a title, not a name.
        if settings["model"] == "default":
            settings |= encoders.options_now(choice)
        jobs.start(context.dataset, "train", **settings)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        model = st.selectbox(
            _("Model"),
            RECIPES,
            format_func=lambda name: translated(RECIPES[name].title),
            key=choice_key("model"),
            width=180,
        )
        choice = encoders.controls(context) if model == "default" else None
        with st.popover(_("Settings"), icon=":material/tune:"):
            st.number_input(_("Seed"), 0, 2**31, None, placeholder=_("automatic"), key="seed")
            st.number_input(_("Epochs"), 1, 1000, None, placeholder=_("automatic"), key="epochs")
            st.checkbox(
                _("From scratch"),
                help=_("Otherwise, after a few changed labels, the default model continues from the active run."),
                key="from_scratch",
            )
        title = _("Retrain") if context.run and not context.run.about.outside else _("Train")
        st.button(
            _("Download and train") if choice and choice.downloads else title,
            type="primary",
            icon=":material/play_arrow:",
            key="train",
            disabled=bool(choice and not choice.ready),
            on_click=reported(train, choice),
        )
    for remark, tone in choice.remarks if choice else ():
        notice(remark, tone)


def training_state(context: Context) -> None:
    dataset, run = context.dataset, context.run
    if run and not run.about.imported:
        changed = len(runs.changed_since(dataset, run))
        notice(
            _("Labels changed since run {run}: {count:,}.", run=run.id, count=changed), "info" if changed else "quiet"
        )
    if run and lists_changed_since(dataset, run):
        notice(_("The name lists have changed since run {run} was trained. Retrain to use them.", run=run.id))
    last_failure(dataset)
    progress(dataset, key="models")
