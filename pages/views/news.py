"""Draws What is new on Overview: how an import differs from what came before it."""

from functools import partial
from typing import Any
from urllib.parse import parse_qs

import streamlit as st
from markupsafe import Markup

from drawing.language import _, translated
from drawing.templating import render
from gisnn.errors import InputError
from pages.views import address
from pages.views.explore.filters import encoded
from pages.views.markup import notice, once_button, picker
from pages.views.session import Context, browser_zone, link
from workflows.discovery.groups import Group, keep_discovered, waiting_groups
from workflows.news import showing
from workflows.news.showing import Batch, News, Statement
from workflows.news.wording import Share, footnote, sentence

_FILES_NAMED = 3


def card(context: Context) -> int | None:
    """Draws the batch that the address asks for, or else a fresh one that differs.

    If it draws none, it gives the id of one that could be asked for.
    """
    dataset, asked = context.dataset, address.number("news")
    batches = showing.later_batches(dataset)
    if context.run and not context.run.active:  # The statements are about the active run's answers.
        return None
    try:
        batch = showing.batch_with(dataset, asked) if asked else showing.fresh_batch(dataset, batches)
    except InputError as error:
        notice(error, "warning")
        batch = None
    if batch:
        news = showing.news_of(dataset, context.run, batch)
        working = not news.current and showing.keep_compared(dataset, batch)
        group = _new_group(context, batch)
        if asked or news.statements or working or group:
            with st.container(border=True, gap="xsmall", key="news"):
                _heading(context, batch, batches, asked=bool(asked))
                _statements(context, batch, news, working=working, bare=group is None)
                if group:
                    _point_at(group)
            return None
    return batches[-1].id if batches else None


def _heading(context: Context, batch: Batch, batches: list[Batch], *, asked: bool) -> None:
    with st.container(horizontal=True, wrap=False):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(_("What is new"), anchor=False, width="content")
            if len(batches) > 1:
                titles = {one.id: _title(one) for one in reversed(batches)}
                address.menu("news", _("Import to compare"), titles, batch.id, width=340, clears=())
            else:
                notice(_title(batch), "quiet")
        if context.may("annotator") and batch == showing.fresh_batch(context.dataset, batches):
            meaning = _("Takes it off Overview for everyone. It stays one click away, under Dataset.")
            act = partial(_dismiss, context, batch)
            once_button(_("Dismiss"), act, key=f"dismiss-news-{batch.id}", type="tertiary", help=meaning)
        elif asked:
            st.button(_("Close"), key="close-news", type="tertiary", on_click=address.put, args=("news", None))


def _title(batch: Batch) -> str:
    files = [one.file or "" for one in batch.imports]
    named = ", ".join(files[:_FILES_NAMED]) + (", …" if files[_FILES_NAMED:] else "")
    ids = str(batch.id) if len(files) == 1 else f"{batch.id}–{batch.ids[-1]}"
    return f"{_('Import {id}: {file}', id=ids, file=named)} · {batch.time.astimezone(browser_zone()):%Y-%m-%d}"


def _dismiss(context: Context, batch: Batch) -> None:
    showing.dismiss(context.dataset, batch)
    address.put("news", None)


def _statements(context: Context, batch: Batch, news: News, *, working: bool, bare: bool) -> None:
    if news.statements:
        lines = [(one, _sentence(context, one)) for one in news.statements]
        picker(render("news/statements", lines=lines), _open_later, key="news-statements")
        _open_picked()
    if working:
        notice(_("Comparing it with what came before…"), "quiet")
    elif not news.current:
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(_("It has yet to be compared as the data is now."), "quiet")
            if context.may("annotator"):
                act = partial(showing.start_comparing, context.dataset, batch)
                once_button(_("Compare now"), act, key=f"compare-news-{batch.id}")
    elif (news.statements or bare) and (
        said := footnote(news.statements, news.compared, has_run=context.run is not None)
    ):
        notice(said, "quiet")


def _sentence(context: Context, statement: Statement) -> str:
    def shown(value: Any) -> Any:
        if isinstance(value, Share):
            return Markup(render("news/share", share=value, pick=encoded(value.figure.filter)).strip())
        return value

    def chip(id: int) -> Markup:
        return Markup(render("news/intent", intent=context.names.intents.get(id, ""), colours=context.colours).strip())

    return translated(sentence(statement, chip), shown)


def _open_later(query: str) -> None:
    st.session_state["news-picked"] = query  # A callback cannot switch the page.


def _open_picked() -> None:
    if query := st.session_state.pop("news-picked", None):
        # Streamlit puts the new address on this page first, and Back returns to that. So `news` goes along.
        place = {name: st.query_params[name] for name in ("dataset", "run", "news") if name in st.query_params}
        st.switch_page("pages/explore.py", query_params=parse_qs(query) | place)


def _new_group(context: Context, batch: Batch) -> Group | None:
    """Gives Discover's likeliest open group with samples of the batch, of those that are beyond chance."""
    if not context.may("annotator"):
        return None
    keep_discovered(context.dataset)
    return next((one for one in waiting_groups(context.dataset, *batch.ids) if one.kind == "new"), None)


def _point_at(group: Group) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        notice(_("A group of {count:,} samples may be a new intent: “{name}”.", count=group.size, name=group.name))
        action = _("See it in Discover")  # wording inside an f-string would not be found for translation
        link("label", f"**{action}**", tab="discover", group=str(group.id))
