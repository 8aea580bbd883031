"""Lists the groups that Discover found beside the open one, and says how fresh they are."""

import streamlit as st

from drawing.language import _, translated
from drawing.templating import render
from pages.views import address
from pages.views.discover.group import group_panel
from pages.views.jobs import title
from pages.views.markup import notice, picker, reported
from pages.views.session import Context
from workflows.discovery import groups
from workflows.discovery.groups import Discovery, Group
from workflows.jobs import OPEN, Job, recent_jobs


def discover_tab(context: Context) -> None:
    dataset = context.dataset
    if groups.keep_discovered(dataset):
        st.rerun()  # The sidebar then follows the job, and redraws the page when it ends.
    job = next((job for job in recent_jobs(dataset) if job.task == "discover"), None)
    last, waiting = groups.last_discovery(dataset), groups.waiting_groups(dataset)
    _status(context, last, job)
    decided = [*groups.stored_groups(dataset, "accepted"), *groups.stored_groups(dataset, "dismissed")]
    listed, asked = [*waiting, *decided], address.number("group")
    opened = next((group for group in listed if group.id == asked), next(iter(waiting), None))
    if not listed:
        if last:
            notice(_nothing_found())
        return
    left, right = st.columns([3, 7], gap="medium")
    with left:
        typical = groups.typical_members(dataset, [group.id for group in waiting])
        shown = {"typical": typical, "open": opened and opened.id, "colours": context.colours}
        picker(render("discover/groups", sections=_sections(listed), **shown), _open, key="groups")
    with right:
        with st.container():  # It is always there, so that the group below keeps its place.
            if asked and not (opened and opened.id == asked):
                notice(_("That group is no longer listed. Its samples have been labelled, removed or regrouped."))
        if opened:
            group_panel(context, opened)
        else:
            notice(_nothing_found())


def _open(group_id: str) -> None:
    address.put("group", group_id)
    address.put("page", None)


def _nothing_found() -> str:
    return _("No group of samples stands out as a new intent. Discover looks again after the next import.")


def _sections(listed: list[Group]) -> dict[str, list[Group]]:
    titles = {
        "new": _("Unlike the labelled samples"),
        "first": _("Common requests"),
        "catch_all": _("Within the catch-all"),
        "accepted": _("Accepted"),
        "dismissed": _("Dismissed"),
    }
    sections: dict[str, list[Group]] = {}
    for group in listed:
        sections.setdefault(titles[group.kind if group.state == "open" else group.state], []).append(group)
    return sections


def _status(context: Context, last: Discovery | None, job: Job | None) -> None:
    working, outdated = job and job.status in OPEN, last and groups.why_outdated(context.dataset, last)
    stopped = job and job.status in ("failed", "cancelled") and not (last and not outdated)
    with st.container(horizontal=True, vertical_alignment="center"):
        if working:
            said = _("Looking for new intents. The groups below are from the last time.")
            notice(
                said if last else _("Looking for groups of samples that may be a new intent. They will appear here.")
            )
        elif job and stopped and job.status == "failed":
            notice(_("{job} failed: {cause}", job=title(job), cause=job.step), "error")
        elif job and stopped:
            notice(_("{job} was cancelled.", job=title(job)), "quiet")
        elif last:
            notice(" ".join([_method(last), *([translated(outdated)] if outdated else [])]), "quiet")
        else:
            notice(_("This dataset is empty."), "quiet")
        if not working and (outdated or stopped):
            again = reported(groups.start_discovery, context.dataset)
            st.button(_("Look again"), icon=":material/refresh:", on_click=again)


def _method(last: Discovery) -> str:
    said = _("Groups of samples that may be a new intent, compared by their words.")
    if name := last.source.encoder:
        said = _("Groups of samples that may be a new intent, compared with the encoder {name}.", name=name)
    if last.source.unread:
        said += " " + _("The oldest {count:,} unlabelled samples were not read.", count=last.source.unread)
    return said
