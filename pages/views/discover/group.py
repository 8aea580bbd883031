"""Shows one group: its samples to tick and name, or what was decided about it and what comes next."""

from functools import partial
from uuid import uuid4

import streamlit as st

from db.queries.filtering import Filter
from drawing.language import _, ngettext
from drawing.templating import render
from gisnn.errors import InputError
from pages.views import address
from pages.views.bulk.alike import go_to_alike
from pages.views.bulk.labelling import intent_choice, undone_sentence
from pages.views.bulk.ticking import Ticks, current_ticks, list_name, ticking
from pages.views.discover.retraining import retraining
from pages.views.explore import filters
from pages.views.markup import notice, notice_next, once_button
from pages.views.session import Context, link
from workflows.discovery import groups
from workflows.discovery.groups import Group
from workflows.discovery.rows import Row, rows_of, rows_to_label
from workflows.labelling import bulk
from workflows.labelling.alike import MAX_EXAMPLES

_PAGE, _TESTS_SHOWN = 120, 40
_TICKS = "group"


def group_panel(context: Context, group: Group) -> None:
    seen = bulk.label_mark(context.dataset)  # It is read before the samples that are shown.
    st.html(render("discover/heading", group=group, colours=context.colours))
    if group.state == "open":
        _naming(context, group, rows_to_label(context.dataset, group.id), seen)
    elif group.state == "dismissed":
        _dismissed(context, group, rows_to_label(context.dataset, group.id))
    else:
        _accepted(context, group)
        if group.tests:
            _test_samples(context, group)


def _naming(context: Context, group: Group, rows: list[Row], seen: int) -> None:
    name = list_name(context, "group", group.id)
    ticked = _ticked(rows, current_ticks(name, key=_TICKS, everything=True))
    with st.container(horizontal=True, vertical_alignment="center"):
        intent = intent_choice(context, key=f"group-intent-{group.id}", width=340)
        preview, refusal = None, None
        try:
            if intent and ticked:
                preview = bulk.preview(context.dataset, ticked, intent, annotator=context.annotator, new_intent=True)
        except InputError as error:
            refusal = error
        count = preview.labelled if preview else len(ticked)
        label = _("Label {count:,}", count=count)
        if preview and preview.is_new:
            label = _("Add the intent and label {count:,}", count=count)
        accept = partial(_accept, context, group, rows, name, intent or "", uuid4().hex, seen)
        key = f"accept-{group.id}-{hash(intent)}"
        once_button(label, accept, key=key, type="primary", disabled=not (preview and count))
        meaning = _("It is not offered again, and no label changes. You can bring it back.")
        dismiss = partial(_dismiss, context, group)
        once_button(_("Dismiss"), dismiss, key=f"dismiss-{group.id}", icon=":material/visibility_off:", help=meaning)
        link("explore", _("Explore it"), **filters.query_of(Filter(group=group.id)))
    with st.container(gap="xsmall"):  # It is always there, so that the list below keeps its place.
        if refusal:
            notice(refusal, "error")
        elif preview:
            st.html(render("bulk/preview", preview=preview, colours=context.colours, unlisted=0))
        else:
            notice(_("Untick the strays, and name the intent. You will see what changes before it is saved."), "quiet")
        if group.tests:
            notice(_test_remark(group), "quiet")
        if group.size > bulk.MAX_SAMPLES:
            said = _("One action labels the {most:,} most typical. Look again for the rest.", most=bulk.MAX_SAMPLES)
            notice(said, "warning")
        _way_to_the_edge(rows)
    total, sizes = (
        sum(len(row.turn_ids) for row in rows),
        {row.key: len(row.turn_ids) for row in rows if row.turn_ids[1:]},
    )
    with ticking(name, total, key=_TICKS, members=[row.key for row in rows], sizes=sizes, everything=True):
        _listing(context, rows, tickable=True)


def _way_to_the_edge(rows: list[Row]) -> None:
    """Points at the rows that are least like the others, where those begin on a later page."""
    edge = [at for at, row in enumerate(rows) if row.first.edge]
    if edge and edge[0] >= _PAGE:
        count = sum(len(rows[at].turn_ids) for at in edge)
        text = ngettext(
            "Look at the {count:,} least typical sample", "Look at the {count:,} least typical samples", count
        )
        st.button(
            text,
            type="tertiary",
            icon=":material/last_page:",
            on_click=address.put,
            args=("page", edge[0] // _PAGE + 1),
        )


def _listing(context: Context, rows: list[Row], *, tickable: bool) -> None:
    offset = filters.page_offset(len(rows), _PAGE)
    st.html(render("discover/samples", rows=rows[offset : offset + _PAGE], tickable=tickable, colours=context.colours))
    filters.pager(len(rows), _PAGE)


def _ticked(rows: list[Row], ticks: Ticks) -> list[int]:
    keys = set(ticks.among(row.key for row in rows))
    return [id for row in rows if row.key in keys for id in row.turn_ids]


def _accept(context: Context, group: Group, rows: list[Row], name: str, intent: str, event: str, seen: int) -> None:
    """Goes by the ticks as they are now, since the last may have come with the click."""
    if not (ticked := _ticked(rows, current_ticks(name, key=_TICKS, everything=True))):
        raise InputError("No sample is ticked, so nothing was labelled.")
    done = groups.accept(context.dataset, group.id, ticked, intent, annotator=context.annotator, event=event, seen=seen)
    address.put("group", group.id)
    address.put("page", None)
    if changed := done.left_out.changed:
        notice_next(_("Left as they were, since their labels had just changed: {count:,}.", count=changed), "warning")


def _dismiss(context: Context, group: Group) -> None:
    waiting = [one.id for one in groups.waiting_groups(context.dataset)]
    groups.dismiss(context.dataset, group.id, annotator=context.annotator)
    later = waiting[waiting.index(group.id) + 1 :] if group.id in waiting else []
    address.put("group", next(iter(later), None))
    address.put("page", None)
    notice_next(_("Dismissed “{name}”. It is at the end of the list, if you want it back.", name=group.name))


def _dismissed(context: Context, group: Group, rows: list[Row]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        notice(_("{who} dismissed this group, so Discover does not offer its like again.", who=group.decided_by))
        bring_back = partial(groups.bring_back, context.dataset, group.id)
        once_button(_("Bring it back"), bring_back, key=f"bring-back-{group.id}", icon=":material/visibility:")
    if rows:
        _listing(context, rows, tickable=False)


def _accepted(context: Context, group: Group) -> None:
    def undo() -> None:
        undone = groups.undo_accepting(context.dataset, group.id, annotator=context.annotator)
        notice_next(undone_sentence(undone, group.intent or ""))

    with st.container(horizontal=True, vertical_alignment="center"):
        said = ngettext(
            "{who} labelled {count:,} sample as “{intent}”.",
            "{who} labelled {count:,} samples as “{intent}”.",
            group.labelled,
            who=group.decided_by,
            intent=context.colours.title(group.intent) if group.intent else "",
        )
        notice(said, "success")
        if group.id in groups.accepted_by(context.dataset, context.annotator):
            once_button(_("Undo"), undo, key=f"undo-group-{group.id}", icon=":material/undo:")
    retraining(context, group)
    with st.container(horizontal=True, vertical_alignment="center"):
        link("explore", _("Explore it"), **filters.query_of(Filter(group=group.id)))
        if st.button(_("More like these"), type="tertiary", icon=":material/search:"):
            intent_id = context.intent_ids.get(group.intent or "", 0)
            go_to_alike(groups.examples_of(context.dataset, group.id, intent_id, MAX_EXAMPLES))


def _test_remark(group: Group) -> str:
    return ngettext(
        "{count:,} test sample is like these. Scores rest on test samples, so they are never labelled in bulk.",
        "{count:,} test samples are like these. Scores rest on test samples, so they are never labelled in bulk.",
        group.tests,
    )


def _test_samples(context: Context, group: Group) -> None:
    tests = rows_of(groups.members_of(context.dataset, group.id, test=True, limit=_TESTS_SHOWN))
    notice(_test_remark(group), "quiet")
    queue = filters.query_of(Filter(group=group.id, splits=("test",), outcome="unlabelled"))
    link("label", _("Label them one by one, to score the intent"), queue="filter", **queue)
    st.html(render("discover/samples", rows=tests, tickable=False, colours=context.colours))
