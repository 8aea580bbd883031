"""Demo: what the history and the gate do, shown live to people who have never heard of either."""

import streamlit as st

from drawing import language
from drawing.language import _
from pages.views import address, session
from pages.views.demo import picture, shelf, talk
from pages.views.demo.showing import Demo
from pages.views.markup import notice
from workflows.report import report
from workflows.scenes import Stage
from workflows.transfer import file_stem


def report_button(stage: Stage) -> None:
    spoken = language.current()  # the file is made outside the session
    st.download_button(
        _("Report"),
        lambda: report(stage, spoken),
        f"{file_stem(stage.dataset)}-report.html",
        "text/html",
        icon=":material/download:",
        on_click="ignore",
        help=_("One offline file with the scores, the errors, what changed and the stories."),
    )


def main() -> None:
    context = session.viewed()
    if not context.run:
        st.title(_("Demo"), anchor=False)
        notice(_("The demo needs a model, and there is none yet."))
        session.link("models", _("Train a model"))
        return
    demo = Demo(context, Stage(context.dataset, context.run))
    if gone := "story" in st.query_params and not demo.opened():
        address.put("story", None)
        if st.query_params.pop("present", None):  # another slide must not pass for the one that was asked for
            address.put("view", "stories")
    if st.query_params.get("present") and shelf.presenter(demo):
        return
    sections = {
        "talk": (_("Conversation"), talk.conversation),
        "stories": (_("Stories"), shelf.story_shelf),
        "picture": (_("Big picture"), picture.picture_section),
    }
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.title(_("Demo"), anchor=False, width="content")
        view = address.switch("view", _("Section"), {name: title for name, (title, _draw) in sections.items()})
        report_button(demo.stage)
    with st.container(key="demo"):
        with st.container():  # always there, so that what follows keeps its place
            if gone:
                notice(_("That story is not in this dataset, or is no longer pinned."), "warning")
        sections[view][1](demo)


main()
