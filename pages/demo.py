"""Draws the Demo page, which shows what the history and the gate do to people who have never heard of either."""

import streamlit as st

from drawing import language
from drawing.language import _, pgettext
from gisnn.messages import Message, sentences
from pages.views import address, session
from pages.views.demo import conversation, flows, stories
from pages.views.demo.showing import Demo
from pages.views.markup import download_button, notice
from workflows.data.transfer import file_stem
from workflows.demo.demo_run import DemoRun
from workflows.demo.report import report
from workflows.outside.calling import why_not_callable


def report_button(demo_run: DemoRun) -> None:
    spoken = language.current()  # the file is made outside the session
    name = f"{file_stem(demo_run.dataset)}-report.html"
    meaning = _("One offline file with the scores, the errors, what changed and the stories.")
    download_button(_("Report"), lambda: report(demo_run, spoken), name, mime="text/html", help=meaning)


def main() -> None:
    context = session.viewed()
    if not context.run:
        st.title(_("Demo"), anchor=False)
        notice(_("The demo needs a model, and there is none yet."))
        session.link("models", _("Train a model"))
        return
    if not context.run.capabilities.callable:
        st.title(_("Demo"), anchor=False)
        notice(sentences([why_not_callable(context.run), Message("The demo needs a model that answers.")]))
        with st.container(horizontal=True, vertical_alignment="center"):
            session.link("models", _("Choose another run"))
            report_button(DemoRun(context.dataset, context.run))
        return
    demo = Demo(context, DemoRun(context.dataset, context.run))
    if gone := "story" in st.query_params and not demo.opened():
        address.put("story", None)
        if st.query_params.pop("present", None):  # another slide must not pass for the one that was asked for
            address.put("view", "stories")
    if st.query_params.get("present") and stories.presenter(demo):
        return
    sections = {
        "talk": (_("Conversation"), conversation.conversation),
        "stories": (_("Stories"), stories.stories_section),
        "picture": (pgettext("section", "Flows"), flows.flows_section),
    }
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.title(_("Demo"), anchor=False, width="content")
        view = address.switch("view", _("Section"), {name: title for name, (title, _draw) in sections.items()})
        report_button(demo.demo_run)
    with st.container(key="demo"):
        with st.container():  # It is always there, so that what follows keeps its place.
            if gone:
                notice(_("That story is not in this dataset, or is no longer pinned."), "warning")
        sections[view][1](demo)


main()
