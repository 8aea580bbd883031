"""Shows how intents flow from turn to turn."""

import streamlit as st

from drawing.flows import diagram
from drawing.language import _
from pages.views import address
from pages.views.demo.showing import Demo
from pages.views.markup import notice
from workflows.demo.flow_summary import summarise_flows
from workflows.models.repeats import repeats_of


def flows_section(demo: Demo) -> None:
    demo_run = demo.demo_run
    with st.spinner(_("Reading the dataset")):
        summary = demo.remembered(summarise_flows)
    if not summary:
        notice(_("No dialogue in this dataset has a second user turn, so there are no shifts to show."))
        return
    st.html(demo_run.draw("demo/flow_summary", flow_summary=summary, part="summary"))
    left, right = st.columns([3, 2], gap="medium")
    with right:
        st.html(demo_run.draw("demo/flow_summary", flow_summary=summary, part="accuracy"))
        if repeats := repeats_of(demo_run.dataset, demo_run.run):
            notice(repeats.sentence(), "warning")
    scopes = {"all": (_("All turns"), summary.flows.pairs), "shifts": (_("Shifts only"), summary.flows.shifts)}
    if demo_run.colours.has_topics:
        scopes["shifts"] = (_("Changes of intent"), summary.flows.shifts)
        scopes["topic-shifts"] = (_("Topic shifts only"), summary.flows.topic_shifts)
    with left.container(gap="xsmall"):
        scope = address.switch("flows", _("Flows"), {name: title for name, (title, _pairs) in scopes.items()})
        if pairs := scopes[scope][1]:
            st.html(demo_run.draw("demo/flows", diagram=diagram(pairs, demo_run.colours)))
        else:
            notice(_("The dataset has no such turn."), "quiet")
