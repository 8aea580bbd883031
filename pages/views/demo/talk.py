"""The sections in which turns are typed: the conversation, and the four models."""

import streamlit as st

from db.jobs import open_jobs
from drawing.language import _
from gisnn.recipes import RECIPES, TABLE_4
from pages.views.demo.showing import Demo, actions, answered, source_line, typing_box
from pages.views.dialogue import shading_switch, view_of
from pages.views.jobs import last_failure
from pages.views.markup import notice
from workflows import jobs
from workflows.errors import table_4_runs
from workflows.scenes import Stage


@st.fragment
def conversation(demo: Demo) -> None:
    story = demo.shown("set_aside")
    turns = answered(story)
    with st.container(gap="xsmall"):
        source_line(demo, story)
        if turns:
            st.html(demo.stage.scene([turns]))
    typing_box(demo)
    if story:
        actions(demo, story)
    if turns:
        closer = st.expander(_("Look closer: which words counted"), key="demo-closer", on_change="rerun")
        if closer.open:
            with closer.container(horizontal=True, vertical_alignment="center"):
                attribution = shading_switch()
                notice(_("Attention is where the model looks. Attribution is what moved its answer."), "quiet")
            closer.html(view_of(demo.context, turns, attribution=attribution))


@st.fragment
def four_models(demo: Demo) -> None:
    dataset, story = demo.stage.dataset, demo.shown("paper-table-4-1", "settled")
    turns, runs = answered(story), table_4_runs(dataset, demo.stage.run)
    with st.container(gap="xsmall"):
        source_line(demo, story)
        if turns:
            answers = {
                name: Stage(dataset, runs[name]).steps(turns, 1)[0] if name in runs else None for name in TABLE_4
            }
            titles = {name: RECIPES[name].title for name in TABLE_4}
            st.html(demo.stage.draw("four_models", turns=turns, answers=answers, titles=titles))
        if len(runs) < len(TABLE_4):
            _offer_training(demo)
    typing_box(demo)
    if story:
        actions(demo, story)


def _offer_training(demo: Demo) -> None:
    dataset = demo.stage.dataset
    last_failure(dataset)
    if any(job.task == "analyse" for job in open_jobs(dataset)):
        notice(_("The models are training. Each appears here when it is ready."))
    elif demo.context.may("admin") and st.button(_("Train the missing models"), type="primary"):
        jobs.start(dataset, "analyse", run=demo.stage.run.id)
        st.rerun()
