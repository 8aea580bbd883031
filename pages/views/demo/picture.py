"""The big picture: how intents flow from turn to turn."""

import streamlit as st

from drawing.flows import diagram
from drawing.language import _
from pages.views import address
from pages.views.demo.showing import Demo
from pages.views.markup import notice
from workflows.picture import big_picture
from workflows.repeats import repeats_of


def picture_section(demo: Demo) -> None:
    stage = demo.stage
    with st.spinner(_("Reading the dataset")):
        picture = demo.remembered(big_picture)
    if not picture:
        notice(_("No dialogue in this dataset has a second user turn, so there are no shifts to show."))
        return
    st.html(stage.draw("picture", picture=picture, part="summary"))
    left, right = st.columns([3, 2], gap="medium")
    with right:
        st.html(stage.draw("picture", picture=picture, part="accuracy"))
        if repeats := repeats_of(stage.dataset, stage.run):
            notice(repeats.sentence(), "warning")
    scopes = {"all": (_("All turns"), picture.flows.pairs), "shifts": (_("Shifts only"), picture.flows.shifts)}
    if stage.colours.has_topics:
        scopes["shifts"] = (_("Changes of intent"), picture.flows.shifts)
        scopes["topic-shifts"] = (_("Topic shifts only"), picture.flows.topic_shifts)
    with left.container(gap="xsmall"):
        scope = address.switch("flows", _("Flows"), {name: title for name, (title, _pairs) in scopes.items()})
        if pairs := scopes[scope][1]:
            st.html(stage.draw("flows", diagram=diagram(pairs, stage.colours)))
        else:
            notice(_("The dataset has no such turn."), "quiet")
